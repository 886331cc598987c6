/* For each block: cosine transform, quantisation, and Huffman codes for runs of zeros. */
#include "jpeg.h"

#include <stdlib.h>

struct bit_writer {
    uint8_t *next;
    uint32_t bits;
    int count;
};

static void put_bits(struct bit_writer *writer, unsigned value, int count)
{
    writer->bits = writer->bits << count | (value & ((1u << count) - 1));
    writer->count += count;
    while (writer->count >= 8) {
        writer->count -= 8;
        uint8_t byte = writer->bits >> writer->count;
        *writer->next++ = byte;
        if (byte == 0xff) /* would start a marker */
            *writer->next++ = 0;
    }
}

static void put_value(struct bit_writer *writer, const struct huffman_table *table, int zeros,
                      int value)
{
    int size = 0;
    for (int rest = abs(value); rest; rest >>= 1)
        size++;
    int symbol = zeros << 4 | size;
    put_bits(writer, table->codes[symbol], table->lengths[symbol]);
    put_bits(writer, value < 0 ? value - 1 : value, size);
}

static void put_block(struct bit_writer *writer, const int16_t *levels, int previous_dc)
{
    put_value(writer, &dc_table, 0, levels[0] - previous_dc);
    int zeros = 0;
    for (int i = 1; i < BLOCK_SIZE; i++) {
        if (levels[i] == 0) {
            zeros++;
            continue;
        }
        for (; zeros >= 16; zeros -= 16)
            put_bits(writer, ac_table.codes[SIXTEEN_ZEROS], ac_table.lengths[SIXTEEN_ZEROS]);
        put_value(writer, &ac_table, zeros, levels[i]);
        zeros = 0;
    }
    if (zeros)
        put_bits(writer, ac_table.codes[END_OF_BLOCK], ac_table.lengths[END_OF_BLOCK]);
}

/* Writes each row's transform as a column, so that two calls transform the block. */
static void transform_rows(const int *in, int *out, int shift)
{
    for (int row = 0; row < BLOCK_SIDE; row++)
        for (int u = 0; u < BLOCK_SIDE; u++) {
            int sum = 0;
            for (int x = 0; x < BLOCK_SIDE; x++)
                sum += in[row * BLOCK_SIDE + x] * cosines[u][x];
            out[u * BLOCK_SIDE + row] = descale(sum, shift);
        }
}

static void transform_block(const uint8_t *corner, int width, int *block)
{
    int halfway[BLOCK_SIZE];
    for (int y = 0; y < BLOCK_SIDE; y++)
        for (int x = 0; x < BLOCK_SIDE; x++)
            block[y * BLOCK_SIDE + x] = corner[y * width + x] - 128;
    transform_rows(block, halfway, COSINE_BITS - SPARE_BITS);
    transform_rows(halfway, block, COSINE_BITS + SPARE_BITS);
}

static void quantise(const int *block, int16_t *levels)
{
    for (int i = 0; i < BLOCK_SIZE; i++) {
        int value = block[zigzag[i]], step = quantiser[zigzag[i]];
        int level = (abs(value) + step / 2) / step;
        levels[i] = (int16_t)(value < 0 ? -level : level);
    }
}

size_t jpeg_encode(const uint8_t *pixels, int width, int height, uint8_t *scan)
{
    struct bit_writer writer = {.next = scan};
    int previous_dc = 0;
    for (int top = 0; top < height; top += BLOCK_SIDE)
        for (int left = 0; left < width; left += BLOCK_SIDE) {
            int block[BLOCK_SIZE];
            int16_t levels[BLOCK_SIZE];
            transform_block(pixels + top * width + left, width, block);
            quantise(block, levels);
            put_block(&writer, levels, previous_dc);
            previous_dc = levels[0];
        }
    put_bits(&writer, 0x7f, 7); /* ones fill the last byte */
    return writer.next - scan;
}
