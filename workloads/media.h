/* Seeded data, sound and pictures: what an embedded program would get from its peripherals. */
#pragma once

#include "support.h"

static inline uint8_t *random_bytes(size_t size, struct random *random)
{
    size_t count = size / sizeof(uint32_t) + 1;
    uint32_t *words = allocate(count, sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = random_next(random);
    return (uint8_t *)words;
}

/* One period of a triangle wave, with some noise on it. */
static inline void sound_period(int16_t *samples, int period, struct random *random)
{
    int peak = 400 << random_below(random, 7);
    for (int i = 0; i < period; i++) {
        int triangle = abs(4 * i - 2 * period) * peak / period - peak;
        samples[i] = (int16_t)(triangle + (int)random_below(random, peak / 8) - peak / 16);
    }
}

/* A tune of notes that differ in pitch, length and loudness. */
static inline int16_t *random_sound(int length, struct random *random)
{
    enum { SHORTEST_PERIOD = 16, LONGEST_PERIOD = 100 };
    int16_t *samples = allocate(length + LONGEST_PERIOD, sizeof *samples);
    for (int start = 0; start < length;) {
        int period = SHORTEST_PERIOD + random_below(random, LONGEST_PERIOD - SHORTEST_PERIOD);
        int end = clamp(start + 500 + (int)random_below(random, 2000), 0, length);
        const int16_t *first = samples + start;
        sound_period(samples + start, period, random);
        for (start += period; start < end; start += period)
            memcpy(samples + start, first, period * sizeof *samples);
    }
    return samples;
}

enum { BRIGHTEST_PAINT = 248 }; /* leaves room for the grain */

/* A box whose sides lean, and which gets brighter downwards. */
static inline void paint_shape(uint8_t *pixels, int width, int height, struct random *random)
{
    int left = random_below(random, width), top = random_below(random, height);
    int across = 8 + random_below(random, 56), down = 8 + random_below(random, 40);
    int lean = (int)random_below(random, 9) - 4;
    int shade = random_below(random, BRIGHTEST_PAINT - down);
    for (int y = 0; y < down && top + y < height; y++) {
        int from = clamp(left + y * lean / 4, 0, width), to = clamp(from + across, 0, width);
        memset(pixels + (top + y) * width + from, shade + y, to - from);
    }
}

/* A camera's noise: up to 7 more in each pixel. */
static inline void add_grain(uint8_t *pixels, int count, struct random *random)
{
    for (int i = 0; i + (int)sizeof(uint64_t) <= count; i += sizeof(uint64_t)) {
        uint64_t eight, noise = random_next(random);
        memcpy(&eight, pixels + i, sizeof eight);
        eight += (noise << 28 ^ noise) & UINT64_C(0x0707070707070707);
        memcpy(pixels + i, &eight, sizeof eight);
    }
}

/* Grey shapes before a sky, row by row, without grain. */
static inline uint8_t *random_scene(int width, int height, struct random *random)
{
    uint8_t *pixels = allocate(width * height, 1);
    for (int y = 0; y < height; y++)
        memset(pixels + y * width, 200 - 120 * y / height, width);
    for (int shapes = 2 + width * height / 1000; shapes > 0; shapes--)
        paint_shape(pixels, width, height, random);
    return pixels;
}

static inline uint8_t *random_picture(int width, int height, struct random *random)
{
    uint8_t *pixels = random_scene(width, height, random);
    add_grain(pixels, width * height, random);
    return pixels;
}

static inline double mean_square_error(const uint8_t *first, const uint8_t *second, int count)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += (first[i] - second[i]) * (first[i] - second[i]);
    return (double)sum / count;
}

enum { COLOURS = 3 };

/* Red, green and blue for each pixel: a grey picture, tinted by a second scene. */
static inline uint8_t *random_colour_picture(int width, int height, struct random *random)
{
    uint8_t *grey = random_picture(width, height, random);
    uint8_t *tint = random_scene(width, height, random);
    uint8_t *pixels = allocate(width * height, COLOURS);
    for (int i = 0; i < width * height; i++) {
        int light = grey[i] * 3 / 4, red = tint[i] / 4;
        pixels[COLOURS * i] = light + red;
        pixels[COLOURS * i + 1] = grey[i];
        pixels[COLOURS * i + 2] = light + 63 - red;
    }
    free(grey);
    free(tint);
    return pixels;
}
