/* Holds a map of round, flat-topped islands as a region quadtree, and measures the coastline at
 * each level of a rising sea. A leaf finds its neighbours by climbing to a common ancestor and
 * coming down the mirrored path.
 *
 * Arguments: levels of the tree, islands, sea levels, seed. */
#include "support.h"

#include <stdbool.h>

enum { MOST_ISLANDS = 256, MOST_SEA_LEVELS = 1000 };

/* A quadrant's number has a bit for each axis. */
enum { EASTERN = 1, SOUTHERN = 2, QUADRANTS = 4 };
enum side { WEST, EAST, NORTH, SOUTH, SIDES };

/* In pixels. Where islands overlap, the highest counts. */
struct island {
    long x, y, radius;
    int height;
};

struct square {
    bool divided;
    int height;   /* of a leaf */
    int quadrant; /* of its parent */
    struct square *parent;
    struct square *children[QUADRANTS];
};

static bool covers(const struct island *island, long x, long y)
{
    long across = x - island->x, down = y - island->y;
    return across * across + down * down <= island->radius * island->radius;
}

static long nearest(long centre, long first, long size)
{
    return centre < first ? first : centre >= first + size ? first + size - 1 : centre;
}

static long furthest(long centre, long first, long size)
{
    return centre < first + size / 2 ? first + size - 1 : first;
}

/* The whole square is known to be at least `height` high, and only `islands` may reach into it. */
static struct square *survey(long x, long y, long size, int height,
                             const struct island *const *islands, int count)
{
    const struct island *crossing[MOST_ISLANDS];
    int crossings = 0, peak = 0;
    for (int i = 0; i < count; i++) {
        const struct island *island = islands[i];
        if (island->height <= height ||
            !covers(island, nearest(island->x, x, size), nearest(island->y, y, size)))
            continue;
        if (covers(island, furthest(island->x, x, size), furthest(island->y, y, size)))
            height = island->height;
        else
            crossing[crossings++] = island;
        if (island->height > peak)
            peak = island->height;
    }

    struct square *square = allocate(1, sizeof *square);
    square->height = height;
    square->divided = peak > height;
    if (!square->divided)
        return square;
    long half = size / 2;
    for (int quadrant = 0; quadrant < QUADRANTS; quadrant++) {
        struct square *child =
            survey(quadrant & EASTERN ? x + half : x, quadrant & SOUTHERN ? y + half : y, half,
                   height, crossing, crossings);
        child->parent = square;
        child->quadrant = quadrant;
        square->children[quadrant] = child;
    }
    return square;
}

static void free_square(struct square *square)
{
    if (square->divided)
        for (int quadrant = 0; quadrant < QUADRANTS; quadrant++)
            free_square(square->children[quadrant]);
    free(square);
}

static bool lies_along(int quadrant, enum side side)
{
    switch (side) {
    case WEST:
        return !(quadrant & EASTERN);
    case EAST:
        return quadrant & EASTERN;
    case NORTH:
        return !(quadrant & SOUTHERN);
    default:
        return quadrant & SOUTHERN;
    }
}

static int mirrored(int quadrant, enum side side)
{
    return quadrant ^ (side == WEST || side == EAST ? EASTERN : SOUTHERN);
}

/* The adjoining square of the same size, or else a larger leaf. NULL at the edge of the map. */
static const struct square *neighbour(const struct square *square, enum side side)
{
    const struct square *above = square->parent;
    if (above && lies_along(square->quadrant, side))
        above = neighbour(above, side);
    if (!above || !above->divided)
        return above;
    return above->children[mirrored(square->quadrant, side)];
}

/* How much water there is along the edge that `square` turns to the one whose `side` it is on. */
static long water_facing(const struct square *square, enum side side, long size, int sea_level)
{
    if (!square->divided)
        return square->height <= sea_level ? size : 0;
    long length = 0;
    for (int quadrant = 0; quadrant < QUADRANTS; quadrant++)
        if (!lies_along(quadrant, side))
            length += water_facing(square->children[quadrant], side, size / 2, sea_level);
    return length;
}

static long perimeter(const struct square *square, long size, int sea_level)
{
    long length = 0;
    if (square->divided) {
        for (int quadrant = 0; quadrant < QUADRANTS; quadrant++)
            length += perimeter(square->children[quadrant], size / 2, sea_level);
    } else if (square->height > sea_level) {
        for (enum side side = WEST; side < SIDES; side++) {
            const struct square *next = neighbour(square, side);
            length += next ? water_facing(next, side, size, sea_level) : size;
        }
    }
    return length;
}

__attribute__((noinline)) static void measure_coasts(const struct square *map, long size,
                                                     int sea_levels, long *lengths)
{
    for (int sea_level = 0; sea_level < sea_levels; sea_level++)
        lengths[sea_level] = perimeter(map, size, sea_level);
}

int main(int argc, char **argv)
{
    int levels = argument(argc, argv, 1, (struct parameter){"levels", 9, 1, 18});
    int count = argument(argc, argv, 2, (struct parameter){"islands", 12, 1, MOST_ISLANDS});
    int sea_levels =
        argument(argc, argv, 3, (struct parameter){"sea levels", 3, 1, MOST_SEA_LEVELS});
    struct random random = seed_argument(argc, argv, 4);

    long size = 1L << levels;
    struct island islands[MOST_ISLANDS];
    const struct island *all[MOST_ISLANDS];
    for (int i = 0; i < count; i++) {
        islands[i].x = random_below(&random, size);
        islands[i].y = random_below(&random, size);
        islands[i].radius = size / 32 + random_below(&random, size / 8);
        islands[i].height = 1 + random_below(&random, sea_levels);
        all[i] = &islands[i];
    }
    struct square *map = survey(0, 0, size, 0, all, count);

    long lengths[MOST_SEA_LEVELS];
    measure_coasts(map, size, sea_levels, lengths);
    for (int sea_level = 0; sea_level < sea_levels; sea_level++)
        printf("sea level %d: %ld pixels of coast\n", sea_level, lengths[sea_level]);
    free_square(map);
    return 0;
}
