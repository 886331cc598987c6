/* The Data Encryption Standard (FIPS 46-3). A block's first bit is its most significant. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { DES_ROUNDS = 16, DES_BOXES = 8 };

struct des_schedule {
    uint8_t keys[DES_ROUNDS][DES_BOXES]; /* six bits in each */
};

/* Call once, before des_crypt. */
void des_prepare(void);
void des_schedule(struct des_schedule *schedule, uint64_t key, bool decrypts);
uint64_t des_crypt(const struct des_schedule *schedule, uint64_t block);
