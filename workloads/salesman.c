/* Finds a short tour of cities by divide and conquer. The cities form a tree that halves the plane
 * by x and y in turn. A small subtree is toured by inserting each city beside the closest one so
 * far; a large one joins the tours of its halves through the city that divides them.
 *
 * Arguments: cities, most cities toured directly, seed. */
#include "support.h"

#include <math.h>

struct city {
    double x, y;
    int number, subtree_size;
    struct city *left, *right;
    struct city *next, *previous; /* a tour is a ring */
};

struct area {
    double low[2], high[2];
};

/* Numbers the cities from `first`. Each half gets cities in proportion to its area. */
static struct city *found_cities(int first, int count, struct area area, int axis,
                                 struct random *random)
{
    if (count == 0)
        return NULL;
    double share[2], place[2];
    share[axis] = 0.5 + 0.1 * random_signed(random);
    share[!axis] = 0.5 + 0.5 * random_signed(random);
    for (int i = 0; i < 2; i++)
        place[i] = area.low[i] + share[i] * (area.high[i] - area.low[i]);

    struct city *city = allocate(1, sizeof *city);
    *city = (struct city){.x = place[0], .y = place[1], .number = first, .subtree_size = count};
    struct area lower = area, upper = area;
    lower.high[axis] = upper.low[axis] = place[axis];
    int below = share[axis] * count;
    city->left = found_cities(first + 1, below, lower, !axis, random);
    city->right = found_cities(first + 1 + below, count - 1 - below, upper, !axis, random);
    return city;
}

static void free_cities(struct city *city)
{
    if (!city)
        return;
    free_cities(city->left);
    free_cities(city->right);
    free(city);
}

static double distance(const struct city *a, const struct city *b)
{
    return sqrt((a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y));
}

static void connect(struct city *from, struct city *to)
{
    from->next = to;
    to->previous = from;
}

static struct city *closest_on_tour(struct city *tour, const struct city *city)
{
    struct city *closest = tour;
    double least = distance(tour, city);
    for (struct city *each = tour->next; each != tour; each = each->next) {
        double apart = distance(each, city);
        if (apart < least) {
            least = apart;
            closest = each;
        }
    }
    return closest;
}

static double detour(const struct city *from, const struct city *city)
{
    return distance(from, city) + distance(city, from->next) - distance(from, from->next);
}

/* Of the two legs that meet nearest to the city, the start of the one that it lengthens less. */
static struct city *leg_to_break(struct city *tour, const struct city *city)
{
    struct city *closest = closest_on_tour(tour, city);
    return detour(closest->previous, city) < detour(closest, city) ? closest->previous : closest;
}

/* Puts a subtree's cities in front of `rest`, linked by `next`. */
static struct city *list_cities(struct city *city, struct city *rest)
{
    if (!city)
        return rest;
    city->next = list_cities(city->left, list_cities(city->right, rest));
    return city;
}

static struct city *tour_directly(struct city *tree)
{
    struct city *unvisited = list_cities(tree->left, list_cities(tree->right, NULL));
    connect(tree, tree);
    while (unvisited) {
        struct city *city = unvisited;
        unvisited = city->next;
        struct city *from = leg_to_break(tree, city);
        connect(city, from->next);
        connect(from, city);
    }
    return tree;
}

static void reverse(struct city *tour)
{
    struct city *city = tour;
    do {
        struct city *next = city->next;
        city->next = city->previous;
        city->previous = next;
        city = next;
    } while (city != tour);
}

/* Opens each tour near `middle`. One pair of loose ends meets through it, and the other directly.
 */
static struct city *join_tours(struct city *one, struct city *other, struct city *middle)
{
    struct city *a = leg_to_break(one, middle), *after_a = a->next;
    struct city *b = leg_to_break(other, middle), *after_b = b->next;
    if (distance(a, b) + distance(after_a, after_b) < distance(a, after_b) + distance(b, after_a)) {
        reverse(other);
        b = after_b;
        after_b = b->next;
    }
    connect(a, after_b);
    connect(b, after_a);
    struct city *from = detour(a, middle) < detour(b, middle) ? a : b;
    connect(middle, from->next);
    connect(from, middle);
    return middle;
}

static struct city *tour_subtree(struct city *tree, int most_direct)
{
    if (tree->subtree_size <= most_direct || !tree->left || !tree->right)
        return tour_directly(tree);
    struct city *left = tour_subtree(tree->left, most_direct);
    struct city *right = tour_subtree(tree->right, most_direct);
    return join_tours(left, right, tree);
}

/* Returns the tour's length. */
__attribute__((noinline)) static double plan_tour(struct city *tree, int most_direct)
{
    const struct city *start = tour_subtree(tree, most_direct), *city = start;
    double length = 0;
    do {
        length += distance(city, city->next);
        city = city->next;
    } while (city != start);
    return length;
}

int main(int argc, char **argv)
{
    int count = argument(argc, argv, 1, (struct parameter){"cities", 2000, 1, 50000000});
    int most_direct = argument(argc, argv, 2, (struct parameter){"toured directly", 150, 1, 10000});
    struct random random = seed_argument(argc, argv, 3);

    struct city *tree = found_cities(0, count, (struct area){{0, 0}, {1, 1}}, 0, &random);
    double length = plan_tour(tree, most_direct);

    uint64_t checksum = 0;
    const struct city *city = tree;
    for (int visited = 1; visited <= count; visited++) {
        checksum = checksum_add(checksum, city->number);
        if (city->next->previous != city || (city->next == tree) != (visited == count))
            fail("the tour does not visit every city once");
        city = city->next;
    }
    printf("length %.15f, checksum %016" PRIx64 "\n", length, checksum);
    free_cities(tree);
    return 0;
}
