/* The scan of a baseline JPEG picture with one component (ITU-T T.81), without the file's headers.
 * Widths and heights are multiples of 8. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    BLOCK_SIDE = 8,
    BLOCK_SIZE = 64,
    COSINE_BITS = 12,
    SPARE_BITS = 3, /* of precision, kept between the two passes of a transform */
    LONGEST_CODE = 16,
    END_OF_BLOCK = 0x00,
    SIXTEEN_ZEROS = 0xf0,
    MOST_BYTES_IN_BLOCK = 2 * BLOCK_SIZE * 4,
};

struct huffman_table {
    uint8_t counts[LONGEST_CODE + 1]; /* of the codes of each length */
    uint8_t symbols[256];             /* in the order of their codes */
    uint16_t codes[256];              /* by symbol */
    uint8_t lengths[256];
};

extern const uint8_t zigzag[BLOCK_SIZE];
extern uint8_t quantiser[BLOCK_SIZE];
extern int16_t cosines[BLOCK_SIDE][BLOCK_SIDE]; /* by frequency, then position */
extern struct huffman_table dc_table, ac_table;

/* The quality is from 1 to 100. */
void jpeg_prepare(int quality);

/* Returns the number of bytes written. */
size_t jpeg_encode(const uint8_t *pixels, int width, int height, uint8_t *scan);
void jpeg_decode(const uint8_t *scan, int width, int height, uint8_t *pixels);

static inline int descale(int value, int bits)
{
    return (value + (1 << (bits - 1))) >> bits;
}
