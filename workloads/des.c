#include "des.h"

static const uint8_t substitutions[DES_BOXES][4][16] = {
    {{14, 4, 13, 1, 2, 15, 11, 8, 3, 10, 6, 12, 5, 9, 0, 7},
     {0, 15, 7, 4, 14, 2, 13, 1, 10, 6, 12, 11, 9, 5, 3, 8},
     {4, 1, 14, 8, 13, 6, 2, 11, 15, 12, 9, 7, 3, 10, 5, 0},
     {15, 12, 8, 2, 4, 9, 1, 7, 5, 11, 3, 14, 10, 0, 6, 13}},
    {{15, 1, 8, 14, 6, 11, 3, 4, 9, 7, 2, 13, 12, 0, 5, 10},
     {3, 13, 4, 7, 15, 2, 8, 14, 12, 0, 1, 10, 6, 9, 11, 5},
     {0, 14, 7, 11, 10, 4, 13, 1, 5, 8, 12, 6, 9, 3, 2, 15},
     {13, 8, 10, 1, 3, 15, 4, 2, 11, 6, 7, 12, 0, 5, 14, 9}},
    {{10, 0, 9, 14, 6, 3, 15, 5, 1, 13, 12, 7, 11, 4, 2, 8},
     {13, 7, 0, 9, 3, 4, 6, 10, 2, 8, 5, 14, 12, 11, 15, 1},
     {13, 6, 4, 9, 8, 15, 3, 0, 11, 1, 2, 12, 5, 10, 14, 7},
     {1, 10, 13, 0, 6, 9, 8, 7, 4, 15, 14, 3, 11, 5, 2, 12}},
    {{7, 13, 14, 3, 0, 6, 9, 10, 1, 2, 8, 5, 11, 12, 4, 15},
     {13, 8, 11, 5, 6, 15, 0, 3, 4, 7, 2, 12, 1, 10, 14, 9},
     {10, 6, 9, 0, 12, 11, 7, 13, 15, 1, 3, 14, 5, 2, 8, 4},
     {3, 15, 0, 6, 10, 1, 13, 8, 9, 4, 5, 11, 12, 7, 2, 14}},
    {{2, 12, 4, 1, 7, 10, 11, 6, 8, 5, 3, 15, 13, 0, 14, 9},
     {14, 11, 2, 12, 4, 7, 13, 1, 5, 0, 15, 10, 3, 9, 8, 6},
     {4, 2, 1, 11, 10, 13, 7, 8, 15, 9, 12, 5, 6, 3, 0, 14},
     {11, 8, 12, 7, 1, 14, 2, 13, 6, 15, 0, 9, 10, 4, 5, 3}},
    {{12, 1, 10, 15, 9, 2, 6, 8, 0, 13, 3, 4, 14, 7, 5, 11},
     {10, 15, 4, 2, 7, 12, 9, 5, 6, 1, 13, 14, 0, 11, 3, 8},
     {9, 14, 15, 5, 2, 8, 12, 3, 7, 0, 4, 10, 1, 13, 11, 6},
     {4, 3, 2, 12, 9, 5, 15, 10, 11, 14, 1, 7, 6, 0, 8, 13}},
    {{4, 11, 2, 14, 15, 0, 8, 13, 3, 12, 9, 7, 5, 10, 6, 1},
     {13, 0, 11, 7, 4, 9, 1, 10, 14, 3, 5, 12, 2, 15, 8, 6},
     {1, 4, 11, 13, 12, 3, 7, 14, 10, 15, 6, 8, 0, 5, 9, 2},
     {6, 11, 13, 8, 1, 4, 10, 7, 9, 5, 0, 15, 14, 2, 3, 12}},
    {{13, 2, 8, 4, 6, 15, 11, 1, 10, 9, 3, 14, 5, 0, 12, 7},
     {1, 15, 13, 8, 10, 3, 7, 4, 12, 5, 6, 11, 0, 14, 9, 2},
     {7, 11, 4, 1, 9, 12, 14, 2, 0, 6, 10, 13, 15, 3, 5, 8},
     {2, 1, 14, 7, 4, 10, 8, 13, 15, 12, 9, 0, 3, 5, 6, 11}}};

static const uint8_t permutation[32] = {16, 7, 20, 21, 29, 12, 28, 17, 1,  15, 23,
                                        26, 5, 18, 31, 10, 2,  8,  24, 14, 32, 27,
                                        3,  9, 19, 13, 30, 6,  22, 11, 4,  25};
static const uint8_t first_choice[56] = {57, 49, 41, 33, 25, 17, 9,  1,  58, 50, 42, 34, 26, 18,
                                         10, 2,  59, 51, 43, 35, 27, 19, 11, 3,  60, 52, 44, 36,
                                         63, 55, 47, 39, 31, 23, 15, 7,  62, 54, 46, 38, 30, 22,
                                         14, 6,  61, 53, 45, 37, 29, 21, 13, 5,  28, 20, 12, 4};
static const uint8_t second_choice[48] = {
    14, 17, 11, 24, 1,  5,  3,  28, 15, 6,  21, 10, 23, 19, 12, 4,  26, 8,  16, 7,  27, 20, 13, 2,
    41, 52, 31, 37, 47, 55, 30, 40, 51, 45, 33, 48, 44, 49, 39, 56, 34, 53, 46, 42, 50, 36, 29, 32};
static const uint8_t key_shifts[DES_ROUNDS] = {1, 1, 2, 2, 2, 2, 2, 2, 1, 2, 2, 2, 2, 2, 2, 1};

/* Each box's output for each input, already permuted. */
static uint32_t boxes[DES_BOXES][64];

/* The standard numbers bits from 1, at the left. */
static uint64_t choose_bits(uint64_t value, int width, const uint8_t *positions, int count)
{
    uint64_t chosen = 0;
    for (int i = 0; i < count; i++)
        chosen = chosen << 1 | (value >> (width - positions[i]) & 1);
    return chosen;
}

void des_prepare(void)
{
    for (int box = 0; box < DES_BOXES; box++) {
        uint32_t permuted[16];
        for (uint64_t output = 0; output < 16; output++)
            permuted[output] = choose_bits(output << (28 - 4 * box), 32, permutation, 32);
        for (int input = 0; input < 64; input++) {
            int row = (input >> 4 & 2) | (input & 1), column = input >> 1 & 15;
            boxes[box][input] = permuted[substitutions[box][row][column]];
        }
    }
}

static uint64_t rotate_half_key(uint64_t half, int shift)
{
    return (half << shift | half >> (28 - shift)) & 0xfffffff;
}

void des_schedule(struct des_schedule *schedule, uint64_t key, bool decrypts)
{
    uint64_t halves = choose_bits(key, 64, first_choice, 56);
    for (int round = 0; round < DES_ROUNDS; round++) {
        halves = rotate_half_key(halves >> 28, key_shifts[round]) << 28 |
                 rotate_half_key(halves & 0xfffffff, key_shifts[round]);
        uint8_t *keys = schedule->keys[decrypts ? DES_ROUNDS - 1 - round : round];
        for (int box = 0; box < DES_BOXES; box++)
            keys[box] = choose_bits(halves, 56, second_choice + 6 * box, 6);
    }
}

static uint32_t mangle(uint32_t half, const uint8_t *keys)
{
    /* The expansion takes overlapping groups of six bits, and wraps round at both ends. */
    uint64_t wrapped = (uint64_t)half << 33 | (uint64_t)half << 1 | half >> 31;
    uint32_t result = 0;
    for (int box = 0; box < DES_BOXES; box++)
        result |= boxes[box][(wrapped >> (28 - 4 * box) ^ keys[box]) & 63];
    return result;
}

static void exchange_bits(uint32_t *high, uint32_t *low, int distance, uint32_t mask)
{
    uint32_t difference = (*high >> distance ^ *low) & mask;
    *low ^= difference;
    *high ^= difference << distance;
}

/* The initial permutation transposes a square of bits, which takes five exchanges. */
uint64_t des_crypt(const struct des_schedule *schedule, uint64_t block)
{
    uint32_t left = block >> 32, right = block;
    exchange_bits(&left, &right, 4, 0x0f0f0f0f);
    exchange_bits(&left, &right, 16, 0x0000ffff);
    exchange_bits(&right, &left, 2, 0x33333333);
    exchange_bits(&right, &left, 8, 0x00ff00ff);
    exchange_bits(&left, &right, 1, 0x55555555);
    for (int round = 0; round < DES_ROUNDS; round += 2) {
        left ^= mangle(right, schedule->keys[round]);
        right ^= mangle(left, schedule->keys[round + 1]);
    }
    exchange_bits(&right, &left, 1, 0x55555555);
    exchange_bits(&left, &right, 8, 0x00ff00ff);
    exchange_bits(&left, &right, 2, 0x33333333);
    exchange_bits(&right, &left, 16, 0x0000ffff);
    exchange_bits(&right, &left, 4, 0x0f0f0f0f);
    return (uint64_t)right << 32 | left;
}
