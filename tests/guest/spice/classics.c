/* The hard parts of well-known pointer programs' hot loops, in the style of old C: globals, results
 * in structures, and cursors that trail. The argument names the one to run. */
#include "scenario.h"

#include <math.h>

/* Pairs of two lists: a float maximum, seeded by the outer loop, with trailing cursors. */

enum { MODULES = 96, LINKS = 5 };

struct member {
    struct member *next;
    unsigned long module;
};

static struct member *groups[2];
static struct member *neighbours[MODULES];
static float gains[MODULES];

static struct member *prepend(struct member *list, unsigned long module)
{
    struct member *member = malloc(sizeof *member);
    *member = (struct member){list, module};
    return member;
}

static float shared_cost(const struct member *a, const struct member *b)
{
    float cost = 0;
    for (const struct member *link = neighbours[a->module]; link; link = link->next)
        for (const struct member *far = neighbours[link->module]; far; far = far->next)
            if (far->module == b->module)
                cost += 0.5F;
    return cost;
}

static unsigned long remove_best_pair(void)
{
    struct member *best_a = NULL, *best_b = NULL, *before_best_a = NULL, *before_best_b = NULL;
    float most = -9999999;
    for (struct member *a = groups[0], *before_a = NULL; a; before_a = a, a = a->next) {
        /* spice: predicted, derived, selection of 5 by 1 key */
        for (struct member *b = groups[1], *before_b = NULL; b; before_b = b, b = b->next) {
            float gain = gains[a->module] + gains[b->module] - 2 * shared_cost(a, b);
            if (gain > most) {
                most = gain;
                best_a = a;
                before_best_a = before_a;
                best_b = b;
                before_best_b = before_b;
            }
        }
    }
    if (!best_a)
        abort();
    *(before_best_a ? &before_best_a->next : &groups[0]) = best_a->next;
    *(before_best_b ? &before_best_b->next : &groups[1]) = best_b->next;
    return best_a->module * MODULES + best_b->module;
}

static void pairs(void)
{
    for (int module = 0; module < MODULES; module++) {
        groups[module % 2] = prepend(groups[module % 2], module);
        gains[module] = (float)draw(4);
        for (int i = draw(LINKS); i >= 0; i--)
            neighbours[module] = prepend(neighbours[module], draw(MODULES));
    }
    while (groups[0])
        printf("%lu\n", remove_best_pair());
}

/* A spanning tree: a minimum in a structure, a store to most nodes, one unlink, and a lookup
 * through a function pointer with cold calls. */

enum { VERTICES = 256, BUCKETS = 64 };

struct entry {
    struct entry *next;
    unsigned key;
    int length;
};

struct table {
    struct entry *buckets[BUCKETS];
    int (*map)(unsigned key);
};

struct vertex {
    struct vertex *next;
    struct table *edges;
    int distance, number;
};

struct nearest {
    struct vertex *vertex;
    int distance;
};

static int map_key(unsigned key)
{
    return (int)(key % BUCKETS);
}

__attribute__((noinline)) static int look_up(const struct table *table, unsigned key)
{
    int bucket = table->map(key);
    if (bucket < 0 || bucket >= BUCKETS) {
        printf("bad bucket\n");
        exit(1);
    }
    const struct entry *entry = table->buckets[bucket];
    while (entry && entry->key != key)
        entry = entry->next;
    return entry ? entry->length : 0;
}

__attribute__((noinline)) static struct nearest relax(struct vertex *added, struct vertex *head)
{
    struct nearest nearest = {head, 1 << 30};
    /* spice: predicted, predicted, selection of 2 by 1 key */
    for (struct vertex *before = head, *at = head->next; at; before = at, at = at->next) {
        if (at == added) {
            before->next = at->next;
            continue;
        }
        int distance = at->distance, length = look_up(at->edges, added->number);
        if (!length)
            printf("no edge\n");
        else if (length < distance)
            at->distance = distance = length;
        if (distance < nearest.distance)
            nearest = (struct nearest){at, distance};
    }
    return nearest;
}

static void spanning_tree(void)
{
    static struct vertex head, vertices[VERTICES];
    static struct entry entries[VERTICES][VERTICES];
    for (int i = 0; i < VERTICES; i++) {
        struct table *table = calloc(1, sizeof *table);
        table->map = map_key;
        for (int k = 0; k < VERTICES; k++) {
            entries[i][k] = (struct entry){table->buckets[map_key(k)], k, 1 + (int)draw(2048)};
            table->buckets[map_key(k)] = &entries[i][k];
        }
        vertices[i] = (struct vertex){head.next, table, 1 << 20, i};
        head.next = &vertices[i];
    }
    struct nearest nearest = {vertices, 0};
    for (int i = 1; i < VERTICES; i++) {
        nearest = relax(nearest.vertex, &head);
        printf("%d\n", nearest.distance);
    }
}

/* Tours: a minimum of square roots over a ring that grows from one city, and is then dropped. */

enum { TOURS = 12, CITIES = 150 };

struct city {
    struct city *next;
    double x, y;
};

static double distance_between(const struct city *a, const struct city *b)
{
    return sqrt((a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y));
}

static void tours(void)
{
    static struct city cities[TOURS][CITIES];
    for (int tour = 0; tour < TOURS; tour++) {
        struct city *ring = cities[tour];
        ring->next = ring;
        double length = 0;
        for (struct city *city = ring + 1; city < ring + CITIES; city++) {
            *city = (struct city){NULL, draw(1000), draw(1000)};
            struct city *closest = ring;
            double least = distance_between(city, ring);
            /* spice: predicted, selection of 2 by 1 key */
            for (struct city *at = ring->next; at != ring; at = at->next) {
                double distance = distance_between(at, city);
                if (distance < least) {
                    least = distance;
                    closest = at;
                }
            }
            city->next = closest->next;
            closest->next = city;
            length += least;
        }
        printf("%a\n", length);
    }
}

/* A threaded tree: two inner loops, and each node reads what was stored in its parent. */

enum { TREE_NODES = 1500 };

struct tree {
    struct tree *parent, *child, *sibling;
    long *cost;
    long potential;
    int upward;
};

/* NOLINTBEGIN(clang-analyzer-core.NullDereference): only the root has no parent */
__attribute__((noinline)) static long refresh(struct tree *root)
{
    long downward = 0;
    struct tree *node = root->child, *last = node;
    while (node != root) { /* spice: predicted, predicted, sum */
        for (; node; node = node->child) {
            if (node->upward) {
                node->potential = node->parent->potential + *node->cost;
            } else {
                node->potential = node->parent->potential - *node->cost;
                downward++;
            }
            last = node;
        }
        for (node = last; node->parent; node = node->parent) {
            last = node->sibling;
            if (last) {
                node = last;
                break;
            }
        }
    }
    return downward;
}
/* NOLINTEND(clang-analyzer-core.NullDereference) */

static void potentials(void)
{
    static struct tree nodes[TREE_NODES];
    static long costs[TREE_NODES];
    for (int i = 1; i < TREE_NODES; i++) {
        struct tree *parent = &nodes[draw(i)];
        nodes[i] = (struct tree){parent, NULL, parent->child, &costs[i], 0, (int)draw(2)};
        parent->child = &nodes[i];
    }
    for (int round = 0; round < 5 * ROUNDS; round++) {
        costs[draw(TREE_NODES)] = draw(100);
        long downward = refresh(nodes);
        printf("%ld\n", downward + nodes[draw(TREE_NODES)].potential);
    }
}

/* A board's men: a switch, tallies that steer branches and the exit, values that start undefined,
 * and a score whose address escapes. */

enum { MEN = 32, FILES = 8, WIDTH = 10, EMPTY = 0, EDGE = 7 };

static int board[WIDTH * WIDTH], squares[MEN + 1], men_left = MEN;

__attribute__((noinline, optnone)) static void clear_score(int *score)
{
    *score = 0;
}

static inline int ray(int square, int step)
{
    int length = 0;
    for (square += step; board[square] == EMPTY; square += step)
        length++;
    return length;
}

static inline int cross(int square, int step, int other_step)
{
    return ray(square, step) + ray(square, -step) + ray(square, other_step) +
           ray(square, -other_step);
}

__attribute__((noinline)) static int judge(void)
{
    int score, bishops = 0, rooks = 0, pawns = 0, first_file, first_rank;
    clear_score(&score);
    /* spice: predicted, predicted, predicted, predicted, predicted, sum, sum, sum */
    for (int man = 1, seen = 1; seen <= men_left; man++) {
        int square = squares[man];
        if (!square)
            continue;
        seen++;
        switch (board[square]) {
        case 1:
            pawns++;
            score += 100 + 3 * ray(square, WIDTH) - ray(square, 1) - ray(square, -1);
            break;
        case 2:
            bishops++;
            score += 300 + 4 * cross(square, WIDTH - 1, WIDTH + 1);
            break;
        case 3:
            score += 500 + 2 * cross(square, 1, WIDTH);
            if (++rooks == 1) {
                first_file = square % WIDTH;
                first_rank = square / WIDTH;
            } else if (rooks == 2) {
                score += first_file == square % WIDTH || first_rank == square / WIDTH ? 10 : 0;
            }
            break;
        default:
            score += 900 + cross(square, 1, WIDTH) + cross(square, WIDTH - 1, WIDTH + 1);
        }
    }
    return score + (bishops > 1) * 20 + (pawns + rooks == 0) * 50;
}

static void place(int man, int kind)
{
    do
        squares[man] = (int)draw(WIDTH * WIDTH);
    while (board[squares[man]] != EMPTY);
    board[squares[man]] = kind;
}

static void positions(void)
{
    for (int square = 0; square < WIDTH * WIDTH; square++)
        if ((square % WIDTH - 1U) >= FILES || (square / WIDTH - 1U) >= FILES)
            board[square] = EDGE;
    for (int man = 1; man <= MEN; man++)
        place(man, man % 2 ? 1 : 2 + (int)draw(3));
    for (int round = 0; round < 30 * ROUNDS; round++) {
        int man = 1 + (int)draw(MEN), kind = board[squares[man]];
        board[squares[man]] = EMPTY;
        if (draw(10) == 0) {
            squares[man] = 0;
            men_left--;
            printf("%d\n", judge());
            men_left++;
        }
        place(man, kind);
        printf("%d\n", judge());
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {
        ENTRY(pairs), ENTRY(spanning_tree), ENTRY(tours), ENTRY(potentials), ENTRY(positions),
    };
    for (size_t i = 0; argc == 2 && i < sizeof programs / sizeof *programs; i++)
        if (strcmp(argv[1], programs[i].name) == 0)
            programs[i].run();
    return 0;
}
