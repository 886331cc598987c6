/* Two kernels that gain. If the input begins with 'l', one call of the second is much longer than
 * the rest. The program adds a line to the file that its argument names. */
#include <stdio.h>

enum { ROUNDS = 40, COUNT = 1024 };

unsigned samples[10 * COUNT], mixed[COUNT];

static inline unsigned scramble(unsigned x)
{
    unsigned a = x ^ x >> 3, b = x + (x << 5), c = x | x >> 7, d = x - (x << 9);
    return ((a + b) ^ (c - d)) + ((a & c) | (b ^ d));
}

__attribute__((noinline)) void mix(void)
{
    for (int i = 0; i < COUNT; i++)
        mixed[i] += scramble(samples[i]);
}

__attribute__((noinline)) void slide(unsigned *to, const unsigned *from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = scramble(scramble(from[i] + i));
}

int main(int argc, char **argv)
{
    int longest = getchar() == 'l' ? 5 * COUNT : COUNT;
    for (int round = 0; round < ROUNDS; round++) {
        mix();
        fflush(stdout); /* keeps the kernels apart */
        slide(samples, samples + 5 * COUNT, round == ROUNDS / 2 ? longest : COUNT);
    }
    FILE *log = argc > 1 ? fopen(argv[1], "a") : NULL;
    return !log || fprintf(log, "%u\n", mixed[COUNT / 2]) < 0 || fclose(log);
}
