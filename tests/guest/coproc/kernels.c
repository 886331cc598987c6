/* Kernels for the coprocessor. Arguments: a kernel's name, a size, and a twist that makes it do
 * what training with 0 did not. Comments of the form "name:" mark the lines that tests refer to. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) static

enum { VISITS = 200, ROW = 600, SPARE = 64, TABLE = 1 << 13 };

static uint32_t *numbers(int count)
{
    uint32_t *values = calloc(count + SPARE, sizeof *values);
    for (int i = 0; i < count + SPARE; i++)
        values[i] = (uint32_t)i * 2654435761U >> 8;
    return values;
}

KERNEL uint32_t digest(const uint32_t *values, int count)
{
    uint32_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += (values[i] ^ values[i] >> 7) + (values[i] << 3 ^ i);
    return sum;
}

KERNEL void blend(uint32_t *out, const uint32_t *in, int count)
{
    for (int i = 0; i < count; i++) /* blend: */
        out[i] = (in[i] * 5 + in[i + 1] * 3 + (in[i + 2] ^ in[i + 3]) + (in[i + 4] >> 2)) ^ i;
}

static uint32_t stream(int size, int twist)
{
    uint32_t *in = numbers(size), *out = numbers(size);
    blend(out, in, size);
    return digest(out, size) + twist;
}

/* With a twist, so many visits write what they go on to read. */
static uint32_t alias(int size, int twist)
{
    uint32_t *in = numbers(size), *out = numbers(size);
    for (int visit = 0; visit < VISITS; visit++) {
        blend(visit < twist ? in + 1 : out, in, size);
        fflush(stdout);
    }
    return digest(in, size) ^ digest(out, size);
}

KERNEL uint32_t scan(uint32_t *values, int count, int alarm)
{
    uint32_t sum = 0;
    for (int i = 1; i < count; i++) { /* scan: */
        values[i] += (values[i] >> 3 ^ values[i] << 5) + (values[i] >> 9 & i);
        sum += values[i] ^ i;
        if (i == alarm)
            printf("alarm with %u\n", sum);
    }
    return sum;
}

static uint32_t path(int size, int twist)
{
    uint32_t *values = numbers(size);
    return scan(values, size, twist) ^ digest(values, size);
}

KERNEL uint32_t gather(const uint32_t *table, const uint32_t *places, int count)
{
    uint32_t sum = 0;
    for (int i = 0; i < count; i++) /* gather: */
        sum +=
            (table[places[i]] ^ i) + (places[i] << 3 ^ places[i] >> 2) + (places[i] * 9 ^ i << 2);
    return sum;
}

/* With a twist, one place lies far beyond those of training. */
static uint32_t range(int size, int twist)
{
    uint32_t *table = numbers(8 * TABLE), *places = numbers(size);
    for (int i = 0; i < size; i++)
        places[i] %= SPARE;
    places[size / 2] += twist;
    return gather(table, places, size);
}

struct writer {
    uint8_t *next;
    int pending, bits;
};

KERNEL void put_bits(struct writer *writer, int value, int count)
{
    writer->bits = (writer->bits & 0xff) << count | value;
    for (writer->pending += count; writer->pending >= 8; writer->pending -= 8)
        *writer->next++ = (uint8_t)(writer->bits >> (writer->pending - 8));
}

KERNEL void pack(struct writer *writer, const uint32_t *values, int count, int least)
{
    for (int i = 0; i < count; i++) { /* pack: */
        int length = least + (int)(values[i] % 4);
        put_bits(writer, (int)(values[i] >> 4 & ((1U << length) - 1)), length);
    }
}

/* A scalar pointer that moves by the data, in a callee. A twist makes it move faster. */
static uint32_t cursor(int size, int twist)
{
    uint32_t *values = numbers(size), *packed = numbers(size);
    struct writer writer = {(uint8_t *)packed, 0, 0};
    pack(&writer, values, size, 2 + twist);
    return digest(packed, size);
}

KERNEL void relax(uint32_t *old, uint32_t *new, int count, int steps)
{
    for (int step = 0; step < steps; step++) { /* relax: */
        for (int i = 0; i < count; i++)
            new[i] = (old[i] + old[i + 1] * 3 + (old[i + 2] >> 1)) ^ step;
        uint32_t *kept = old;
        old = new;
        new = kept;
    }
}

/* Both buffers come from one call of calloc, and each pointer leads to both. */
static uint32_t swap(int size, int twist)
{
    uint32_t *buffers[2];
    for (int i = 0; i < 2; i++)
        buffers[i] = numbers(size);
    relax(buffers[0], buffers[1], size, SPARE + twist);
    return digest(buffers[0], size) ^ digest(buffers[1], size);
}

KERNEL double lengths(const uint32_t *values, int count, double shift)
{
    double sum = 0;
    for (int i = 0; i < count; i++) /* lengths: */
        sum += floor(sqrt(values[i] * 0.37 + shift)) + __builtin_ctz(values[i] | 1 << 20) +
               (double)(values[i] * UINT64_C(0x9e3779b97f4a7c15) % 1000003);
    return sum;
}

/* The back end would keep this one's constants in main memory. */
static uint32_t real(int size, int twist)
{
    double sum = lengths(numbers(size), size, -twist);
    return isnan(sum) ? 1 : (uint32_t)(uint64_t)sum;
}

struct node {
    struct node *next;
    uint32_t value;
};

KERNEL uint32_t walk(const struct node *node)
{
    uint32_t sum = 0;
    for (; node; node = node->next) /* walk: */
        sum += node->value * 3 ^ sum >> 3;
    return sum;
}

static uint32_t list(int size, int twist)
{
    struct node *nodes = calloc(size, sizeof *nodes);
    for (int i = 1; i < size; i++)
        nodes[i] = (struct node){&nodes[i - 1], i + twist};
    uint32_t sum = walk(&nodes[size - 1]);
    free(nodes);
    return sum;
}

/* Each visit is far too short to pay for a launch. */
static uint32_t brief(int size, int twist)
{
    uint32_t *in = numbers(ROW), *out = numbers(ROW);
    for (int visit = 0; visit < size; visit++) { /* brief: */
        blend(out, in + visit % SPARE, 12 + twist);
        fflush(stdout);
    }
    return digest(out, ROW);
}

static uint32_t warm[TABLE], cold[TABLE];
static int is_cold;

KERNEL uint32_t shade(const uint32_t *values, int count)
{
    uint32_t sum = 0;
    for (int i = 0; i < count; i++) { /* shade: */
        uint32_t mixed = values[i] ^ values[i] >> 9;
        if (is_cold)
            sum += cold[mixed % (TABLE / 2)] ^ i;
        else
            sum ^= warm[mixed % (TABLE / 2)] + (mixed << 3);
    }
    return sum;
}

/* Which table a visit reads follows from a branch before it. */
static uint32_t history(int size, int twist)
{
    uint32_t *values = numbers(size), sum = 0;
    memcpy(warm, values, ROW * sizeof *values);
    memcpy(cold, values + twist, ROW * sizeof *values);
    for (int visit = 0; visit < SPARE; visit++) {
        is_cold = 0;
        if (values[visit] & 4) {
            is_cold = 1;
            fflush(stderr);
        }
        sum += shade(values, size);
        fflush(stdout);
    }
    return sum;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        uint32_t (*run)(int size, int twist);
    } kernels[] = {{"stream", stream}, {"alias", alias},    {"path", path}, {"range", range},
                   {"cursor", cursor}, {"swap", swap},      {"real", real}, {"list", list},
                   {"brief", brief},   {"history", history}};
    for (size_t i = 0; argc == 4 && i < sizeof kernels / sizeof *kernels; i++)
        if (strcmp(argv[1], kernels[i].name) == 0)
            printf("%u\n",
                   kernels[i].run((int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10)));
    return 0;
}
