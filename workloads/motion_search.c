/* A video encoder's motion estimation: for each macroblock, a full search of the previous frame for
 * the least sum of absolute differences, and then the residual. The camera shakes.
 *
 * Arguments: macroblocks across, macroblocks down, frames after the first, search range, seed. */
#include "media.h"

#include <limits.h>

enum { SIDE = 16, SHAKE = 4 };

struct frame {
    int width, height;
    uint8_t *pixels;
};

struct motion {
    int across, down, difference;
};

static void film(struct frame *frame, const uint8_t *scene, struct random *random)
{
    int stride = frame->width + SHAKE;
    scene += random_below(random, SHAKE + 1) * stride;
    scene += random_below(random, SHAKE + 1);
    for (int y = 0; y < frame->height; y++)
        memcpy(frame->pixels + y * frame->width, scene + y * stride, frame->width);
    add_grain(frame->pixels, frame->width * frame->height, random);
}

/* Gives up once the sum has reached `limit`. */
static int block_difference(const uint8_t *block, const uint8_t *candidate, int stride, int limit)
{
    int sum = 0;
    for (int y = 0; y < SIDE && sum < limit; y++, block += stride, candidate += stride)
        for (int x = 0; x < SIDE; x++)
            sum += abs(block[x] - candidate[x]);
    return sum;
}

/* Standing still wins a tie. */
static struct motion search(const struct frame *current, const struct frame *previous, int left,
                            int top, int range)
{
    int stride = current->width;
    const uint8_t *block = current->pixels + top * stride + left;
    const uint8_t *origin = previous->pixels + top * stride + left;
    int leftmost = -clamp(left, 0, range), rightmost = clamp(stride - SIDE - left, 0, range);
    int highest = -clamp(top, 0, range), lowest = clamp(current->height - SIDE - top, 0, range);

    struct motion best = {0, 0, block_difference(block, origin, stride, INT_MAX)};
    for (int down = highest; down <= lowest; down++)
        for (int across = leftmost; across <= rightmost; across++) {
            int difference =
                block_difference(block, origin + down * stride + across, stride, best.difference);
            if (difference < best.difference)
                best = (struct motion){across, down, difference};
        }
    return best;
}

static void subtract(const uint8_t *block, const uint8_t *prediction, int stride,
                     int16_t residual[SIDE][SIDE])
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            residual[y][x] = (int16_t)(block[y * stride + x] - prediction[y * stride + x]);
}

static void predict_frame(const struct frame *current, const struct frame *previous, int range)
{
    int stride = current->width;
    long difference = 0;
    uint64_t checksum = 0;
    for (int top = 0; top < current->height; top += SIDE)
        for (int left = 0; left < current->width; left += SIDE) {
            struct motion motion = search(current, previous, left, top, range);
            int16_t residual[SIDE][SIDE];
            subtract(current->pixels + top * stride + left,
                     previous->pixels + (top + motion.down) * stride + left + motion.across, stride,
                     residual);
            difference += motion.difference;
            checksum = checksum_add(checksum, motion.down * stride + motion.across);
            checksum = checksum_bytes(checksum, residual, sizeof residual);
        }
    printf("difference %ld, checksum %016" PRIx64 "\n", difference, checksum);
}

int main(int argc, char **argv)
{
    int width =
        SIDE * argument(argc, argv, 1, (struct parameter){"macroblocks across", 11, 1, 500});
    int height = SIDE * argument(argc, argv, 2, (struct parameter){"macroblocks down", 9, 1, 500});
    int count = argument(argc, argv, 3, (struct parameter){"frames", 2, 1, 100000});
    int range = argument(argc, argv, 4, (struct parameter){"search range", 4, 0, 64});
    struct random random = seed_argument(argc, argv, 5);

    uint8_t *scene = random_scene(width + SHAKE, height + SHAKE, &random);
    struct frame frames[2] = {{width, height, allocate(width, height)},
                              {width, height, allocate(width, height)}};
    film(&frames[0], scene, &random);
    for (int i = 1; i <= count; i++) {
        film(&frames[i % 2], scene, &random);
        predict_frame(&frames[i % 2], &frames[(i - 1) % 2], range);
    }
    free(scene);
    free(frames[0].pixels);
    free(frames[1].pixels);
    return 0;
}
