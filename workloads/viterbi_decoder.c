/* Sends frames through the rate-1/2 convolutional code of constraint length 7 and a noisy channel,
 * and recovers them by Viterbi's algorithm with soft decisions.
 *
 * Arguments: frames, noise, seed. */
#include "media.h"

enum {
    MEMORY = 6,
    STATES = 1 << MEMORY, /* the last six bits, with the newest lowest */
    FRAME_BYTES = 32,
    STEPS = 8 * FRAME_BYTES + MEMORY, /* zeros at the end lead back to state 0 */
    FIRST_POLYNOMIAL = 0x6d,
    SECOND_POLYNOMIAL = 0x4f,
    SIGNAL = 32,
    UNREACHED = 1 << 20,
};

static uint8_t outputs[2 * STATES]; /* the two bits sent, for each content of the shift register */
static uint64_t decisions[STEPS];   /* for each state, the oldest bit of its best predecessor */

static int parity(unsigned bits)
{
    int odd = 0;
    for (; bits; bits >>= 1)
        odd ^= bits & 1;
    return odd;
}

/* The sum of two uniform numbers stands for Gaussian noise. */
static int8_t transmit(int bit, int noise, struct random *random)
{
    uint32_t dice = random_next(random);
    int error = ((int)(dice >> 16) - (int)(dice & 0xffff)) * noise / 0x10000;
    return (int8_t)((bit ? SIGNAL : -SIGNAL) + error);
}

static void send_frame(const uint8_t *message, int8_t *symbols, int noise, struct random *random)
{
    unsigned shifted = 0;
    for (int step = 0; step < STEPS; step++) {
        int bit = step < 8 * FRAME_BYTES ? message[step / 8] >> step % 8 & 1 : 0;
        shifted = (shifted << 1 | bit) % (2 * STATES);
        *symbols++ = transmit(outputs[shifted] >> 1, noise, random);
        *symbols++ = transmit(outputs[shifted] & 1, noise, random);
    }
}

static uint64_t add_compare_select(const int *before, int *after, int first, int second)
{
    const int costs[4] = {first + second, first - second, second - first, -first - second};
    uint64_t chosen = 0;
    for (int state = 0; state < STATES; state++) {
        int by_zero = before[state / 2] + costs[outputs[state]];
        int by_one = before[(state + STATES) / 2] + costs[outputs[state + STATES]];
        after[state] = by_one < by_zero ? by_one : by_zero;
        chosen |= (uint64_t)(by_one < by_zero) << state;
    }
    return chosen;
}

static void trace_back(uint8_t *message)
{
    memset(message, 0, FRAME_BYTES);
    unsigned state = 0;
    for (int step = STEPS - 1; step >= 0; step--) {
        if (step < 8 * FRAME_BYTES)
            message[step / 8] |= (state & 1) << step % 8;
        state = state >> 1 | (decisions[step] >> state & 1) << (MEMORY - 1);
    }
}

/* Returns the cost of the best path. */
static int decode_frame(const int8_t *symbols, uint8_t *message)
{
    int metrics[2][STATES];
    for (int state = 0; state < STATES; state++)
        metrics[0][state] = state ? UNREACHED : 0;
    for (int step = 0; step < STEPS; step++)
        decisions[step] = add_compare_select(metrics[step % 2], metrics[(step + 1) % 2],
                                             symbols[2 * step], symbols[2 * step + 1]);
    trace_back(message);
    return metrics[STEPS % 2][0];
}

int main(int argc, char **argv)
{
    int frames = argument(argc, argv, 1, (struct parameter){"frames", 50, 1, 1000000});
    int noise = argument(argc, argv, 2, (struct parameter){"noise", 60, 0, INT8_MAX - SIGNAL});
    struct random random = seed_argument(argc, argv, 3);

    for (int shifted = 0; shifted < 2 * STATES; shifted++)
        outputs[shifted] =
            parity(shifted & FIRST_POLYNOMIAL) << 1 | parity(shifted & SECOND_POLYNOMIAL);
    uint8_t *messages = random_bytes(frames * FRAME_BYTES, &random);
    int lost = 0;
    uint64_t checksum = 0;
    for (int frame = 0; frame < frames; frame++) {
        const uint8_t *message = messages + frame * FRAME_BYTES;
        int8_t symbols[2 * STEPS];
        uint8_t decoded[FRAME_BYTES];
        send_frame(message, symbols, noise, &random);
        checksum = checksum_add(checksum, decode_frame(symbols, decoded));
        checksum = checksum_bytes(checksum, decoded, sizeof decoded);
        lost += memcmp(message, decoded, sizeof decoded) != 0;
    }
    printf("%d of %d frames lost, checksum %016" PRIx64 "\n", lost, frames, checksum);
    free(messages);
    return 0;
}
