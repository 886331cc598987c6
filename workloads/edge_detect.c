/* Finds the edges in a camera's frames, after Canny: blur, Sobel gradients, thinning, and two
 * thresholds. Each step is a pass over the whole frame, and leaves the border alone.
 *
 * Arguments: width, height, frames, seed. */
#include "media.h"

#include <stdbool.h>

enum { WEAK_GRADIENT = 40, STRONG_GRADIENT = 120 };
enum direction { ACROSS, FALLING, DOWN, RISING };
enum edge { NONE, WEAK, STRONG };

static int width, height;

static void blur(const uint8_t *in, uint8_t *out)
{
    static const uint8_t weights[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++) {
            int sum = 8;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    sum += weights[dy + 1][dx + 1] * in[(y + dy) * width + x + dx];
            out[y * width + x] = sum / 16;
        }
}

/* 2/5 is near the tangent of 22.5 degrees. */
static enum direction nearest_direction(int across, int down)
{
    if (5 * abs(down) <= 2 * abs(across))
        return ACROSS;
    if (5 * abs(across) <= 2 * abs(down))
        return DOWN;
    return (across > 0) == (down > 0) ? FALLING : RISING;
}

static void find_gradients(const uint8_t *in, uint16_t *strengths, uint8_t *directions)
{
    for (int y = 2; y < height - 2; y++) {
        const uint8_t *row = in + y * width, *above = row - width, *below = row + width;
        for (int x = 2; x < width - 2; x++) {
            int falling = below[x + 1] - above[x - 1], rising = above[x + 1] - below[x - 1];
            int across = falling + rising + 2 * (row[x + 1] - row[x - 1]);
            int down = falling - rising + 2 * (below[x] - above[x]);
            strengths[y * width + x] = abs(across) + abs(down);
            directions[y * width + x] = nearest_direction(across, down);
        }
    }
}

/* Keeps the pixels where the gradient peaks along its own direction. */
static void thin(const uint16_t *strengths, const uint8_t *directions, uint8_t *edges)
{
    const int steps[] = {[ACROSS] = 1, [FALLING] = width + 1, [DOWN] = width, [RISING] = width - 1};
    for (int y = 2; y < height - 2; y++)
        for (int at = y * width + 2; at < (y + 1) * width - 2; at++) {
            int strength = strengths[at], step = steps[directions[at]];
            if (strength < WEAK_GRADIENT || strength <= strengths[at - step] ||
                strength < strengths[at + step])
                edges[at] = NONE;
            else
                edges[at] = strength < STRONG_GRADIENT ? WEAK : STRONG;
        }
}

static bool touches_strong_edge(const uint8_t *edge)
{
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (edge[dy * width + dx] == STRONG)
                return true;
    return false;
}

/* One sweep, in which a weak edge beside a strong one becomes strong. Counts the strong. */
static int link_edges(uint8_t *edges)
{
    int count = 0;
    for (int y = 2; y < height - 2; y++)
        for (int x = 2; x < width - 2; x++) {
            uint8_t *edge = &edges[y * width + x];
            if (*edge == WEAK)
                *edge = touches_strong_edge(edge) ? STRONG : NONE;
            count += *edge == STRONG;
        }
    return count;
}

int main(int argc, char **argv)
{
    width = argument(argc, argv, 1, (struct parameter){"width", 320, 5, 8000});
    height = argument(argc, argv, 2, (struct parameter){"height", 240, 5, 8000});
    int frames = argument(argc, argv, 3, (struct parameter){"frames", 1, 1, 100000});
    struct random random = seed_argument(argc, argv, 4);

    int size = width * height;
    uint8_t *blurred = allocate(size, 1), *directions = allocate(size, 1),
            *edges = allocate(size, 1);
    uint16_t *strengths = allocate(size, sizeof *strengths);
    for (int frame = 0; frame < frames; frame++) {
        uint8_t *picture = random_picture(width, height, &random);
        blur(picture, blurred);
        find_gradients(blurred, strengths, directions);
        thin(strengths, directions, edges);
        int count = link_edges(edges);
        uint64_t checksum = checksum_bytes(0, strengths, size * sizeof *strengths);
        printf("%d edge pixels, checksum %016" PRIx64 "\n", count,
               checksum_bytes(checksum, edges, size));
        free(picture);
    }
    free(blurred);
    free(directions);
    free(edges);
    free(strengths);
    return 0;
}
