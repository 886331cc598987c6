/* Compresses a grey picture as baseline JPEG, expands it again, and measures what was lost.
 *
 * Arguments: blocks across, blocks down, quality, seed. */
#include "jpeg.h"
#include "media.h"

int main(int argc, char **argv)
{
    int across = argument(argc, argv, 1, (struct parameter){"blocks across", 40, 1, 1000});
    int down = argument(argc, argv, 2, (struct parameter){"blocks down", 30, 1, 1000});
    int quality = argument(argc, argv, 3, (struct parameter){"quality", 75, 1, 100});
    struct random random = seed_argument(argc, argv, 4);

    int width = across * BLOCK_SIDE, height = down * BLOCK_SIDE;
    uint8_t *picture = random_picture(width, height, &random);
    uint8_t *scan = allocate(across * down, MOST_BYTES_IN_BLOCK);
    uint8_t *decoded = allocate(width, height);
    jpeg_prepare(quality);
    size_t size = jpeg_encode(picture, width, height, scan);
    jpeg_decode(scan, width, height, decoded);

    printf("%d pixels in %zu bytes, checksum %016" PRIx64 "\n", width * height, size,
           checksum_bytes(0, scan, size));
    printf("mean square error %.4f, checksum %016" PRIx64 "\n",
           mean_square_error(picture, decoded, width * height),
           checksum_bytes(0, decoded, width * height));
    free(picture);
    free(scan);
    free(decoded);
    return 0;
}
