/* Ranks the entries of a contest by a stable merge sort, with insertion sort for short runs. */
#include "support.h"

enum { SHORT_RUN = 12 };

struct entry {
    int32_t score, seconds;
    uint32_t number;
};

/* A higher score goes first, and then a shorter time. */
static int goes_before(const struct entry *a, const struct entry *b)
{
    return a->score != b->score ? a->score > b->score : a->seconds < b->seconds;
}

static void insertion_sort(struct entry *entries, long count)
{
    for (long i = 1; i < count; i++) {
        struct entry moving = entries[i];
        long at = i;
        for (; at > 0 && goes_before(&moving, &entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = moving;
    }
}

static void merge_sort(struct entry *entries, struct entry *spare, long count)
{
    if (count <= SHORT_RUN) {
        insertion_sort(entries, count);
        return;
    }
    long half = count / 2;
    merge_sort(entries, spare, half);
    merge_sort(entries + half, spare + half, count - half);

    memcpy(spare, entries, half * sizeof *entries);
    long left = 0, right = half, to = 0;
    while (left < half && right < count)
        entries[to++] =
            goes_before(&entries[right], &spare[left]) ? entries[right++] : spare[left++];
    while (left < half)
        entries[to++] = spare[left++];
}

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 1, (struct parameter){"entries", 20000, 1, 100000000});
    struct random random = seed_argument(argc, argv, 2);
    struct entry *entries = allocate(count, sizeof *entries);
    struct entry *spare = allocate(count, sizeof *spare);
    for (long i = 0; i < count; i++) {
        uint32_t draw = random_next(&random);
        entries[i] = (struct entry){(int32_t)(draw >> 22), (int32_t)(draw >> 8 & 0x3fff), i};
    }

    merge_sort(entries, spare, count);

    uint64_t checksum = 0;
    for (long i = 0; i < count; i++)
        checksum += (uint64_t)(i + 1) * entries[i].number;
    printf("winner %" PRIu32 ", checksum %" PRIu64 "\n", entries[0].number, checksum);
    free(entries);
    free(spare);
    return 0;
}
