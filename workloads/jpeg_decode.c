/* For each block: Huffman codes read bit by bit, dequantisation, and the inverse transform. */
#include "jpeg.h"
#include "support.h"

struct bit_reader {
    const uint8_t *next;
    unsigned byte;
    int count;
};

static int get_bit(struct bit_reader *reader)
{
    if (reader->count == 0) {
        reader->byte = *reader->next++;
        reader->count = 8;
        if (reader->byte == 0xff)
            reader->next++;
    }
    return reader->byte >> --reader->count & 1;
}

static int get_symbol(struct bit_reader *reader, const struct huffman_table *table)
{
    int rank = 0, shorter = 0; /* among the codes of this length; how many are shorter */
    for (int length = 1; length <= LONGEST_CODE; length++) {
        rank = 2 * rank + get_bit(reader);
        if (rank < table->counts[length])
            return table->symbols[shorter + rank];
        rank -= table->counts[length];
        shorter += table->counts[length];
    }
    fail("the scan holds an unknown code");
}

static int get_value(struct bit_reader *reader, int size)
{
    int value = 0;
    for (int i = 0; i < size; i++)
        value = 2 * value + get_bit(reader);
    return 2 * value < 1 << size ? value - (1 << size) + 1 : value;
}

static void get_block(struct bit_reader *reader, int *dc, int *block)
{
    memset(block, 0, BLOCK_SIZE * sizeof *block);
    *dc += get_value(reader, get_symbol(reader, &dc_table));
    block[0] = *dc * quantiser[0];
    for (int i = 1; i < BLOCK_SIZE; i++) {
        int symbol = get_symbol(reader, &ac_table);
        if (symbol == END_OF_BLOCK)
            break;
        i += symbol >> 4;
        if (i >= BLOCK_SIZE)
            fail("a run of zeros leaves its block");
        block[zigzag[i]] = get_value(reader, symbol & 15) * quantiser[zigzag[i]];
    }
}

/* Even frequencies are symmetric about the middle of a line, and odd ones antisymmetric. */
static void invert_line(int *line, int stride, int shift)
{
    int even[BLOCK_SIDE / 2] = {0}, odd[BLOCK_SIDE / 2] = {0};
    for (int u = 0; u < BLOCK_SIDE; u += 2)
        for (int x = 0; x < BLOCK_SIDE / 2; x++) {
            even[x] += line[u * stride] * cosines[u][x];
            odd[x] += line[(u + 1) * stride] * cosines[u + 1][x];
        }
    for (int x = 0; x < BLOCK_SIDE / 2; x++) {
        line[x * stride] = descale(even[x] + odd[x], shift);
        line[(BLOCK_SIDE - 1 - x) * stride] = descale(even[x] - odd[x], shift);
    }
}

static void invert_block(int *block, uint8_t *corner, int width)
{
    for (int x = 0; x < BLOCK_SIDE; x++)
        invert_line(block + x, BLOCK_SIDE, COSINE_BITS - SPARE_BITS);
    for (int y = 0; y < BLOCK_SIDE; y++) {
        int *row = block + y * BLOCK_SIDE;
        invert_line(row, 1, COSINE_BITS + SPARE_BITS);
        for (int x = 0; x < BLOCK_SIDE; x++)
            corner[y * width + x] = clamp(row[x] + 128, 0, 255);
    }
}

void jpeg_decode(const uint8_t *scan, int width, int height, uint8_t *pixels)
{
    struct bit_reader reader = {.next = scan};
    int dc = 0;
    for (int top = 0; top < height; top += BLOCK_SIDE)
        for (int left = 0; left < width; left += BLOCK_SIDE) {
            int block[BLOCK_SIZE];
            get_block(&reader, &dc, block);
            invert_block(block, pixels + top * width + left, width);
        }
}
