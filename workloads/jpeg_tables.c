/* The luminance tables of T.81's annex K, and those that follow from them. */
#include "jpeg.h"
#include "support.h"

#include <math.h>

const uint8_t zigzag[BLOCK_SIZE] = {0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,
                                    12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6,  7,  14, 21, 28,
                                    35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,
                                    58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

static const uint8_t steps_at_quality_50[BLOCK_SIDE][BLOCK_SIDE] = {
    {16, 11, 10, 16, 24, 40, 51, 61},     {12, 12, 14, 19, 26, 58, 60, 55},
    {14, 13, 16, 24, 40, 57, 69, 56},     {14, 17, 22, 29, 51, 87, 80, 62},
    {18, 22, 37, 56, 68, 109, 103, 77},   {24, 35, 55, 64, 81, 104, 113, 92},
    {49, 64, 78, 87, 103, 121, 120, 101}, {72, 92, 95, 98, 112, 100, 103, 99}};

uint8_t quantiser[BLOCK_SIZE];
int16_t cosines[BLOCK_SIDE][BLOCK_SIDE];

struct huffman_table dc_table = {.counts = {0, 0, 1, 5, 1, 1, 1, 1, 1, 1},
                                 .symbols = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}};

/* The symbols with 16-bit codes come after these, in rising order. */
enum { SHORT_AC_CODES = 37 };
struct huffman_table ac_table = {
    .counts = {0, 0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125},
    .symbols = {0x01, 0x02, 0x03, 0x00, 0x04, 0x11, 0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13,
                0x51, 0x61, 0x07, 0x22, 0x71, 0x14, 0x32, 0x81, 0x91, 0xa1, 0x08, 0x23, 0x42,
                0xb1, 0xc1, 0x15, 0x52, 0xd1, 0xf0, 0x24, 0x33, 0x62, 0x72, 0x82}};

static void list_long_ac_symbols(void)
{
    int count = SHORT_AC_CODES;
    for (int zeros = 0; zeros < 16; zeros++)
        for (int size = 1; size <= 10; size++)
            if (!memchr(ac_table.symbols, zeros << 4 | size, SHORT_AC_CODES))
                ac_table.symbols[count++] = zeros << 4 | size;
}

static void assign_codes(struct huffman_table *table)
{
    const uint8_t *symbol = table->symbols;
    unsigned code = 0;
    for (int length = 1; length <= LONGEST_CODE; length++, code <<= 1)
        for (int i = 0; i < table->counts[length]; i++, symbol++) {
            table->codes[*symbol] = code++;
            table->lengths[*symbol] = length;
        }
}

void jpeg_prepare(int quality)
{
    int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
    for (int u = 0; u < BLOCK_SIDE; u++)
        for (int x = 0; x < BLOCK_SIDE; x++) {
            quantiser[u * BLOCK_SIDE + x] =
                clamp((steps_at_quality_50[u][x] * percent + 50) / 100, 1, 255);
            double basis = u ? cos((2 * x + 1) * u * M_PI / 16) : M_SQRT1_2;
            cosines[u][x] = (int16_t)lround(basis / 2 * (1 << COSINE_BITS));
        }
    list_long_ac_symbols();
    assign_codes(&dc_table);
    assign_codes(&ac_table);
}
