/* One call in eight looks up a large table, and the rest a small one. A table's first byte gives
 * its size, so only the branch in `pick` foretells how much a call will read. */
#include <stdio.h>
#include <stdlib.h>

enum { SMALL = 64, LARGE = 16384, LOOK_UPS = 600 };

unsigned char small_table[SMALL], large_table[LARGE];
const unsigned char *volatile table;
volatile int picks;

__attribute__((noinline)) unsigned look_up(const unsigned char *entries, unsigned seed)
{
    unsigned sum = 0, mixed = 0;
    for (unsigned i = 0; i < LOOK_UPS; i++) {
        unsigned x = (seed + i) * 2654435761U;
        sum += entries[x >> entries[0]] ^ x >> 3;
        mixed += (x << 2) ^ (x >> 5) ^ (x << 7);
    }
    return sum ^ mixed;
}

__attribute__((noinline)) void pick(int round)
{
    if (round % 8) {
        table = small_table;
        picks++;
    } else {
        picks--;
        table = large_table;
    }
}

int main(int argc, char **argv)
{
    for (int i = 0; i < LARGE; i++)
        small_table[i % SMALL] = large_table[i] = i * 7 + i / 256;
    small_table[0] = 32 - __builtin_ctz(SMALL);
    large_table[0] = 32 - __builtin_ctz(LARGE);
    unsigned total = 0;
    for (int round = 0; argc > 1 && round < atoi(argv[1]); round++) {
        pick(round);
        total += look_up(table, round);
    }
    printf("%u\n", total);
    return 0;
}
