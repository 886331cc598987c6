/* What every workload needs: arguments, memory, seeded random numbers and a checksum. */
#pragma once

#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline _Noreturn void fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

struct parameter {
    const char *name;
    long usual, least, greatest;
};

/* Arguments may be left off from the right. */
static inline long argument(int argc, char **argv, int position, struct parameter parameter)
{
    if (position >= argc)
        return parameter.usual;
    char *end;
    long value = strtol(argv[position], &end, 10);
    if (end == argv[position] || *end || value < parameter.least || value > parameter.greatest) {
        fprintf(stderr, "argument %d (%s) must be a number from %ld to %ld\n", position,
                parameter.name, parameter.least, parameter.greatest);
        exit(2);
    }
    return value;
}

/* The memory is zeroed. */
static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        fail("out of memory");
    return memory;
}

struct random {
    uint64_t state;
};

static inline struct random seed_argument(int argc, char **argv, int position)
{
    return (struct random){
        argument(argc, argv, position, (struct parameter){"seed", 1, 0, INT32_MAX})};
}

/* The upper half of Knuth's 64-bit linear congruential generator. */
static inline uint32_t random_next(struct random *random)
{
    random->state = random->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return random->state >> 32;
}

static inline uint32_t random_below(struct random *random, uint32_t bound)
{
    return (uint64_t)random_next(random) * bound >> 32;
}

/* From -1 up to 1. */
static inline double random_signed(struct random *random)
{
    return random_next(random) * 0x1p-31 - 1;
}

/* Depends on the order of the values as well. */
static inline uint64_t checksum_add(uint64_t checksum, uint64_t value)
{
    return (checksum ^ checksum >> 29 ^ value) * UINT64_C(0x100000001b3) + 1;
}

static inline uint64_t checksum_bytes(uint64_t checksum, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), bytes += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        checksum = checksum_add(checksum, word);
    }
    while (size--)
        checksum = checksum_add(checksum, *bytes++);
    return checksum;
}

static inline int clamp(int value, int least, int greatest)
{
    return value < least ? least : value > greatest ? greatest : value;
}
