/* A two-way crossover in 16-bit fixed point: FIR filters split a stream of sound, block by block,
 * into treble, and bass at a quarter of the rate.
 *
 * Arguments: blocks, taps (made odd), seed. */
#include "media.h"

#include <math.h>

enum { BLOCK = 256, MOST_TAPS = 255, FRACTION_BITS = 15, DECIMATION = 4 };

static const double CUTOFF = 0.1; /* cycles a sample */

static int16_t low_pass[MOST_TAPS], high_pass[MOST_TAPS];

/* The end of the previous block, and then the present one. */
static int16_t delay_line[MOST_TAPS - 1 + BLOCK];

/* A sinc under a Hamming window. The high pass is what the low pass leaves. */
static void design_filters(int taps)
{
    int middle = taps / 2;
    for (int i = 0; i < taps; i++) {
        double angle = M_PI * (i - middle);
        double sinc = i == middle ? 2 * CUTOFF : sin(2 * CUTOFF * angle) / angle;
        double window = 0.54 + 0.46 * cos(angle / middle);
        low_pass[i] = (int16_t)lround(sinc * window * (1 << FRACTION_BITS));
        high_pass[i] = (int16_t)((i == middle ? 1 << FRACTION_BITS : 0) - low_pass[i]);
    }
}

static void filter(const int16_t *coefficients, int taps, const int16_t *in, int stride,
                   int16_t *out, int count)
{
    for (int i = 0; i < count; i++, in += stride) {
        int64_t sum = 1 << (FRACTION_BITS - 1);
        for (int tap = 0; tap < taps; tap++)
            sum += coefficients[tap] * in[taps - 1 - tap];
        out[i] = (int16_t)clamp((int)(sum >> FRACTION_BITS), INT16_MIN, INT16_MAX);
    }
}

static void split_block(int taps, const int16_t *samples, int16_t *bass, int16_t *treble)
{
    memcpy(delay_line + taps - 1, samples, BLOCK * sizeof *samples);
    filter(low_pass, taps, delay_line, DECIMATION, bass, BLOCK / DECIMATION);
    filter(high_pass, taps, delay_line, 1, treble, BLOCK);
    memmove(delay_line, delay_line + BLOCK, (taps - 1) * sizeof *delay_line);
}

static void report(const char *name, const int16_t *samples, int count)
{
    int64_t energy = 0;
    for (int i = 0; i < count; i++)
        energy += samples[i] * samples[i];
    printf("%s: level %.2f, checksum %016" PRIx64 "\n", name, sqrt((double)energy / count),
           checksum_bytes(0, samples, count * sizeof *samples));
}

int main(int argc, char **argv)
{
    int blocks = argument(argc, argv, 1, (struct parameter){"blocks", 100, 1, 1000000});
    int taps = argument(argc, argv, 2, (struct parameter){"taps", 63, 3, MOST_TAPS}) | 1;
    struct random random = seed_argument(argc, argv, 3);

    int length = blocks * BLOCK;
    int16_t *sound = random_sound(length, &random);
    int16_t *bass = allocate(blocks * (BLOCK / DECIMATION), sizeof *bass);
    int16_t *treble = allocate(length, sizeof *treble);
    design_filters(taps);
    for (int at = 0; at < length; at += BLOCK)
        split_block(taps, sound + at, bass + at / DECIMATION, treble + at);
    report("bass", bass, length / DECIMATION);
    report("treble", treble, length);
    free(sound);
    free(bass);
    free(treble);
    return 0;
}
