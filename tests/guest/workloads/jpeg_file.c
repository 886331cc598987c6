/* Puts JPEG's headers round the workload's scan. Prints how far stb's decoding of that file is from
 * the workload's own, and from the picture, as mean square errors. */
#include "workloads/jpeg.h"
#include "workloads/media.h"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#include <stb/stb_image.h>

enum { WIDTH = 96, HEIGHT = 64, PIXELS = WIDTH * HEIGHT, AC_SYMBOLS = 162, DC_SYMBOLS = 12 };
enum { START = 0xd8, QUANTISER = 0xdb, FRAME = 0xc0, HUFFMAN = 0xc4, SCAN = 0xda, END = 0xd9 };

static uint8_t file[PIXELS / BLOCK_SIZE * MOST_BYTES_IN_BLOCK];
static uint8_t *next = file;

static void put(const uint8_t *bytes, int count)
{
    memcpy(next, bytes, count);
    next += count;
}
#define PUT(...) put((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void put_table(const struct huffman_table *table, int class, int symbols)
{
    PUT(0xff, HUFFMAN, 0, 3 + LONGEST_CODE + symbols, class << 4);
    put(table->counts + 1, LONGEST_CODE);
    put(table->symbols, symbols);
}

int main(int argc, char **argv)
{
    jpeg_prepare(argument(argc, argv, 1, (struct parameter){"quality", 75, 1, 100}));
    PUT(0xff, START, 0xff, QUANTISER, 0, 3 + BLOCK_SIZE, 0);
    for (int i = 0; i < BLOCK_SIZE; i++)
        PUT(quantiser[zigzag[i]]);
    PUT(0xff, FRAME, 0, 11, 8, 0, HEIGHT, 0, WIDTH, 1, 1, 0x11, 0);
    put_table(&dc_table, 0, DC_SYMBOLS);
    put_table(&ac_table, 1, AC_SYMBOLS);
    PUT(0xff, SCAN, 0, 8, 1, 1, 0, 0, BLOCK_SIZE - 1, 0);

    uint8_t *picture = random_picture(WIDTH, HEIGHT, &(struct random){1}), ours[PIXELS];
    size_t size = jpeg_encode(picture, WIDTH, HEIGHT, next);
    jpeg_decode(next, WIDTH, HEIGHT, ours);
    next += size;
    PUT(0xff, END);

    int width, height;
    uint8_t *theirs = stbi_load_from_memory(file, next - file, &width, &height, NULL, 1);
    if (!theirs)
        fail(stbi_failure_reason());
    printf("%f %f\n", mean_square_error(theirs, ours, PIXELS),
           mean_square_error(theirs, picture, PIXELS));
    free(picture);
    stbi_image_free(theirs);
    return 0;
}
