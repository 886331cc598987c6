/* A graphic equaliser in single precision: a cascade of second-order IIR sections, one for each
 * octave, through which sound passes block by block.
 *
 * Arguments: blocks, bands, seed. */
#include "media.h"

#include <math.h>

enum { BLOCK = 128, MOST_BANDS = 10, SAMPLE_RATE = 48000, HIGHEST_CENTRE = 16000 };

struct biquad {
    float b0, b1, b2, a1, a2;
    float delayed[2];
};

static struct {
    int bands;
    float volume;
    struct biquad sections[MOST_BANDS];
    long clipped;
} equaliser;

/* The bilinear transform of an analogue peaking filter that is an octave wide. */
static struct biquad peaking_filter(double hertz, double decibels)
{
    double angle = 2 * M_PI * hertz / SAMPLE_RATE, gain = pow(10, decibels / 40);
    double damping = sin(angle) / (2 * M_SQRT2), scale = 1 + damping / gain;
    return (struct biquad){.b0 = (float)((1 + damping * gain) / scale),
                           .b1 = (float)(-2 * cos(angle) / scale),
                           .b2 = (float)((1 - damping * gain) / scale),
                           .a1 = (float)(-2 * cos(angle) / scale),
                           .a2 = (float)((1 - damping / gain) / scale)};
}

/* Transposed direct form II. */
static void run_section(struct biquad *section, float *samples, int count)
{
    float first = section->delayed[0], second = section->delayed[1];
    for (int i = 0; i < count; i++) {
        float in = samples[i], out = section->b0 * in + first;
        first = section->b1 * in - section->a1 * out + second;
        second = section->b2 * in - section->a2 * out;
        samples[i] = out;
    }
    section->delayed[0] = first;
    section->delayed[1] = second;
}

static void equalise_block(int16_t *samples)
{
    float work[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        work[i] = samples[i] * equaliser.volume;
    for (int band = 0; band < equaliser.bands; band++)
        run_section(&equaliser.sections[band], work, BLOCK);
    for (int i = 0; i < BLOCK; i++) {
        int level = (int)work[i];
        if (level < INT16_MIN || level > INT16_MAX) {
            level = level < 0 ? INT16_MIN : INT16_MAX;
            equaliser.clipped++;
        }
        samples[i] = (int16_t)level;
    }
}

int main(int argc, char **argv)
{
    int blocks = argument(argc, argv, 1, (struct parameter){"blocks", 500, 1, 1000000});
    equaliser.bands = argument(argc, argv, 2, (struct parameter){"bands", 10, 1, MOST_BANDS});
    struct random random = seed_argument(argc, argv, 3);

    equaliser.volume = 0.8f;
    for (int band = 0; band < equaliser.bands; band++)
        equaliser.sections[band] =
            peaking_filter(HIGHEST_CENTRE >> band, 6 * random_signed(&random));
    int length = blocks * BLOCK;
    int16_t *sound = random_sound(length, &random);
    for (int at = 0; at < length; at += BLOCK)
        equalise_block(sound + at);
    printf("%ld of %d samples clipped, checksum %016" PRIx64 "\n", equaliser.clipped, length,
           checksum_bytes(0, sound, length * sizeof *sound));
    free(sound);
    return 0;
}
