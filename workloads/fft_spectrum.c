/* A spectrum analyser in double precision: radix-2 FFTs of half-overlapping windows of sound give
 * the pitch of each window and the mean spectrum.
 *
 * Arguments: windows, binary logarithm of their size, seed. */
#include "media.h"

#include <math.h>

struct phasor {
    double real, imaginary;
};

struct analyser {
    int size;
    double *window, *power;
    struct phasor *twiddles, *bins;
};

static struct analyser analyser_new(int size)
{
    struct analyser analyser = {.size = size,
                                .window = allocate(size, sizeof(double)),
                                .power = allocate(size / 2, sizeof(double)),
                                .twiddles = allocate(size / 2, sizeof(struct phasor)),
                                .bins = allocate(size, sizeof(struct phasor))};
    for (int i = 0; i < size / 2; i++) {
        double angle = -2 * M_PI * i / size, cosine = cos(angle);
        analyser.twiddles[i] = (struct phasor){cosine, sin(angle)};
        analyser.window[i] = (1 - cosine) / 2; /* Hann's */
        analyser.window[i + size / 2] = (1 + cosine) / 2;
    }
    return analyser;
}

static void reverse_bit_order(struct phasor *values, int size)
{
    for (int i = 1, reversed = 0; i < size; i++) {
        int bit = size / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
        if (i < reversed) {
            struct phasor kept = values[i];
            values[i] = values[reversed];
            values[reversed] = kept;
        }
    }
}

static void fft(struct phasor *values, int size, const struct phasor *twiddles)
{
    reverse_bit_order(values, size);
    for (int span = 1, stride = size / 2; span < size; span *= 2, stride /= 2)
        for (int start = 0; start < size; start += 2 * span)
            for (int i = 0; i < span; i++) {
                struct phasor *low = &values[start + i], *high = low + span;
                struct phasor turn = twiddles[i * stride];
                double real = high->real * turn.real - high->imaginary * turn.imaginary;
                double imaginary = high->real * turn.imaginary + high->imaginary * turn.real;
                *high = (struct phasor){low->real - real, low->imaginary - imaginary};
                *low = (struct phasor){low->real + real, low->imaginary + imaginary};
            }
}

/* Returns the loudest bin. */
static int analyse(struct analyser *analyser, const int16_t *samples)
{
    struct phasor *bins = analyser->bins;
    for (int i = 0; i < analyser->size; i++)
        bins[i] = (struct phasor){samples[i] * analyser->window[i], 0};
    fft(bins, analyser->size, analyser->twiddles);

    int loudest = 0;
    double most = 0;
    for (int i = 0; i < analyser->size / 2; i++) {
        double power = bins[i].real * bins[i].real + bins[i].imaginary * bins[i].imaginary;
        analyser->power[i] += power;
        if (power > most) {
            most = power;
            loudest = i;
        }
    }
    return loudest;
}

int main(int argc, char **argv)
{
    int windows = argument(argc, argv, 1, (struct parameter){"windows", 100, 1, 100000});
    int size = 1 << argument(argc, argv, 2, (struct parameter){"logarithm of size", 9, 2, 14});
    struct random random = seed_argument(argc, argv, 3);

    int hop = size / 2;
    int16_t *sound = random_sound((windows + 1) * hop, &random);
    struct analyser analyser = analyser_new(size);
    uint64_t pitches = 0;
    for (int i = 0; i < windows; i++)
        pitches = checksum_add(pitches, analyse(&analyser, sound + i * hop));

    printf("checksum of pitches %016" PRIx64 ", of the spectrum %016" PRIx64 "\n", pitches,
           checksum_bytes(0, analyser.power, size / 2 * sizeof(double)));
    free(sound);
    free(analyser.window);
    free(analyser.power);
    free(analyser.twiddles);
    free(analyser.bins);
    return 0;
}
