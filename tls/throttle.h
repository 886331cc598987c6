/* Stops spawns that keep losing, and lets them try again ever more rarely.
 *
 * It scores each spawn for each stack pointer. So in a recursion it finds the depths at which the
 * calls are long enough to be worth a thread. It also learns how far ahead each spawn reaches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct throttle_entry {
    uint64_t key;
    uint32_t distance; /* a running mean, in instructions; 0 until one is known */
    int8_t score;
    uint8_t patience;  /* the logarithm of the refusals between two tries */
    uint16_t refusals; /* that are left before the next try */
};

struct throttle {
    struct throttle_entry *entries;
    unsigned size; /* 0 if nothing is throttled */
};

void throttle_init(struct throttle *throttle, unsigned size);
void throttle_destroy(struct throttle *throttle);

static inline uint64_t throttle_key(unsigned spawn, uint64_t stack_pointer)
{
    return stack_pointer ^ (uint64_t)(spawn + 1) << 40;
}

/* Makes the entry if there is none. NULL if nothing is throttled. */
struct throttle_entry *throttle_entry(struct throttle *throttle, uint64_t key);

bool throttle_allows(struct throttle_entry *entry);

void throttle_measure(struct throttle *throttle, uint64_t key, uint64_t distance);

/* Adds to the spawn's score, or takes from it. */
void throttle_score(struct throttle *throttle, uint64_t key, int points);
