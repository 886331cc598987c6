/* Counts how often each of many motifs occurs in a genome, by Knuth, Morris and Pratt's method.
 * Every search builds its table in the same global. */
#include "support.h"

enum { SHORTEST_MOTIF = 4, LONGEST_MOTIF = 16 };

/* For each length of a partial match, that of the longest shorter one which ends the same way. */
static int borders[LONGEST_MOTIF + 1];

static int extend(const char *motif, int matched, char letter)
{
    while (matched >= 0 && motif[matched] != letter)
        matched = borders[matched];
    return matched + 1;
}

static long count_matches(const char *genome, const char *motif)
{
    int length = (int)strlen(motif);
    borders[0] = -1;
    for (int i = 0; i < length; i++)
        borders[i + 1] = extend(motif, borders[i], motif[i]);

    long matches = 0;
    for (int matched = 0; *genome; genome++) {
        matched = extend(motif, matched, *genome);
        if (matched == length) {
            matches++;
            matched = borders[length];
        }
    }
    return matches;
}

static char *random_bases(struct random *random, long length)
{
    char *bases = allocate(length + 1, 1);
    for (long i = 0; i < length; i++)
        bases[i] = "ACGT"[random_below(random, 4)];
    return bases;
}

int main(int argc, char **argv)
{
    long length = argument(argc, argv, 1, (struct parameter){"bases", 5000, 1, 100000000});
    long count = argument(argc, argv, 2, (struct parameter){"motifs", 50, 1, 10000000});
    struct random random = seed_argument(argc, argv, 3);
    char *genome = random_bases(&random, length);
    char **motifs = allocate(count, sizeof *motifs);
    for (long i = 0; i < count; i++)
        motifs[i] = random_bases(
            &random, SHORTEST_MOTIF + random_below(&random, LONGEST_MOTIF - SHORTEST_MOTIF + 1));

    long total = 0, most = -1, commonest = 0;
    for (long i = 0; i < count; i++) {
        long matches = count_matches(genome, motifs[i]);
        total += matches;
        if (matches > most) {
            most = matches;
            commonest = i;
        }
    }
    printf("%ld matches; %s has the most, %ld\n", total, motifs[commonest], most);
    for (long i = 0; i < count; i++)
        free(motifs[i]);
    free(motifs);
    free(genome);
    return 0;
}
