/* Runs chunks of random loads and stores, of every size and alignment, first one after another and
 * then as speculative threads, and compares the memory and what each chunk read.
 * Usage: random_chunks SEED BYTES ACCESSES */
#include "threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 16, ROUNDS = 12 };

static unsigned char sequential[MOST_BYTES + 8], speculative[MOST_BYTES + 8];
static uint64_t round_seed, bytes, accesses;

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 24;
}

/* What a chunk reads steers what it writes, and where. Small values make many stores silent. */
static long run_chunk(unsigned char *memory, long chunk)
{
    uint64_t state = round_seed * MOST_CORES + chunk;
    uint64_t digest = 0;
    for (uint64_t i = 0; i < accesses; i++) {
        uint64_t choice = next_random(&state);
        unsigned char *at = memory + ((choice >> 8) + (digest & 1)) % bytes;
        uint64_t value = choice & 0x80 ? digest : digest & 1;
#define LOAD(instruction)                                                                          \
    __asm__ volatile("" instruction "" : "=r"(value) : "r"(at) : "memory", "ft0")
#define STORE(instruction)                                                                         \
    __asm__ volatile(instruction " %0, 0(%1)" ::"r"(value), "r"(at) : "memory")
        // clang-format off
        switch (choice % 9) {
        case 0: LOAD("lb %0, 0(%1)"); break;
        case 1: LOAD("lh %0, 0(%1)"); break;
        case 2: LOAD("lw %0, 0(%1)"); break;
        case 3: LOAD("ld %0, 0(%1)"); break;
        case 4: LOAD("fld ft0, 0(%1)\n fmv.x.d %0, ft0"); break;
        case 5: STORE("sb"); break;
        case 6: STORE("sh"); break;
        case 7: STORE("sw"); break;
        default: STORE("sd"); break;
        }
        // clang-format on
        digest = digest * 31 + value;
    }
    return (long)digest;
}

static long chunk_thread(void)
{
    enter(this_core());
    long digest = run_chunk(speculative, this_core());
    commit();
    if (this_core() + 1 < core_count())
        pass_token(this_core() + 1);
    return digest;
}

static int round_agrees(void)
{
    long digests[MOST_CORES];
    long cores = core_count();
    for (long core = 1; core < cores; core++)
        start(core, chunk_thread);
    digests[0] = run_chunk(speculative, 0);
    /* A resteer in mid-flight, which its consumers must notice. */
    if (round_seed % 3 == 0)
        start(1 + (long)(round_seed % (cores - 1)), chunk_thread);
    pass_token(1);
    for (long core = 1; core < cores; core++)
        digests[core] = receive(core);

    int agrees = 1;
    for (long core = 0; core < cores; core++)
        agrees &= digests[core] == run_chunk(sequential, core);
    return agrees && memcmp(sequential, speculative, bytes + 8) == 0;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    uint64_t state = strtoull(argv[1], NULL, 10);
    bytes = strtoull(argv[2], NULL, 10);
    accesses = strtoull(argv[3], NULL, 10);
    for (int round = 0; round < ROUNDS; round++) {
        round_seed = next_random(&state);
        if (!round_agrees()) {
            printf("round %d differs\n", round);
            return 1;
        }
    }
    return 0;
}
