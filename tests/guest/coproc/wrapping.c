/* Kernels whose addresses are not what their first launch, or plain arithmetic, suggests. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) void

enum { TABLE = 1024, LAST = 1000, ROUNDS = 4, SHIFT = 5 };

struct {
    long unused, offset;
} settings;

static inline uint8_t stir(unsigned value, unsigned with)
{
    value = value * value + with;
    value ^= value >> 3;
    value += value << 5 ^ with * 7;
    return value ^ value >> 8;
}

KERNEL rare_change(const uint8_t *in, uint8_t *out, int count, int change_at)
{
    for (int i = 0; i < count; i++) {
        out[i] = stir(in[i + settings.offset], i);
        if (i == change_at) {
            puts("changed");
            settings.offset = SHIFT;
        }
    }
}

KERNEL top_bits(const uint8_t *table, const uint8_t *in, uint8_t *out, int count, uint64_t step)
{
    uint64_t phase = count;
    for (int i = 0; i < count; i++, phase += step)
        out[i] = stir(table[phase >> 54], in[i]);
}

KERNEL clamp(const uint8_t *table, const uint8_t *in, uint8_t *out, int count, uint32_t step)
{
    uint32_t phase = count / 8;
    for (int i = 0; i < count; i++, phase += step) {
        int index = (int)phase < 0 ? 0 : (int)phase;
        out[i] = stir(table[index > LAST ? LAST : index], in[i]);
    }
}

KERNEL wide_clamp(const uint8_t *table, const uint8_t *in, uint8_t *out, int count, uint64_t step)
{
    uint64_t phase = count / 8;
    for (int i = 0; i < count; i++, phase += step) {
        int64_t index = (int64_t)phase < 0 ? 0 : (int64_t)phase;
        out[i] = stir(table[index > LAST ? LAST : index], in[i]);
    }
}

int main(int argc, char **argv)
{
    int count = (int)strtol(argv[2], NULL, 0);
    uint64_t step = strtoull(argv[3], NULL, 0);
    uint8_t *table = malloc(TABLE), *in = malloc(count + SHIFT), *out = calloc(count, 1);
    if (argc > 4)
        printf("%p\n", (void *)&settings);
    for (int i = 0; i < TABLE; i++)
        table[i] = i * i >> 3;
    for (int i = 0; i < count + SHIFT; i++)
        in[i] = 3 * i;
    unsigned hash = 0;
    for (int round = 0; round < ROUNDS; round++) {
        settings.offset = argc - 4;
        if (strcmp(argv[1], "rare_change") == 0)
            rare_change(in, out, count, (int)step);
        else if (strcmp(argv[1], "top_bits") == 0)
            top_bits(table, in, out, count, step);
        else if (strcmp(argv[1], "clamp") == 0)
            clamp(table, in, out, count, step);
        else
            wide_clamp(table, in, out, count, step);
        for (int i = 0; i < count; i += 7)
            hash = hash * 31 + out[i];
    }
    printf("%u\n", hash);
    free(table);
    free(in);
    free(out);
    return 0;
}
