/* Finds minimum spanning trees of a complete graph by Prim's method. Each vertex keeps the costs of
 * its edges in a hash table. An edge costs more once a tree has used it, so that the next tree, a
 * back-up network, takes other routes where it can.
 *
 * Arguments: vertices, trees, seed. */
#include "hash_table.h"
#include "support.h"

#include <limits.h>

enum { DEAREST_EDGE = 100000, SURCHARGE = 5000, EDGES_PER_BUCKET = 3 };

struct vertex {
    int number;
    struct hash_table *edges;

    /* While the vertex is outside the tree: its cheapest edge into it, and the list of such. */
    int cost;
    struct vertex *link;
    struct vertex *next;
};

struct summary {
    long first_cost, last_cost;
    uint64_t checksum;
};

static size_t hash_vertex(const void *key)
{
    const struct vertex *vertex = key;
    return vertex->number;
}

static struct vertex *make_graph(int count, struct random *random)
{
    struct vertex *vertices = allocate(count, sizeof *vertices);
    for (int i = 0; i < count; i++) {
        vertices[i].number = i;
        vertices[i].edges = hash_table_new(count / EDGES_PER_BUCKET + 1, hash_vertex);
        for (int j = 0; j < i; j++) {
            int cost = 1 + random_below(random, DEAREST_EDGE);
            hash_table_insert(vertices[i].edges, &vertices[j], cost);
            hash_table_insert(vertices[j].edges, &vertices[i], cost);
        }
    }
    return vertices;
}

static int *edge_cost(const struct vertex *from, const struct vertex *to)
{
    int *cost = hash_table_find(from->edges, to);
    if (!cost) {
        fprintf(stderr, "no edge from %d to %d\n", from->number, to->number);
        exit(1);
    }
    return cost;
}

/* Takes `added` off the list, offers its edges to the others, and returns the closest of them. */
static struct vertex *add_to_tree(struct vertex **outside, struct vertex *added)
{
    struct vertex *closest = NULL;
    int least = INT_MAX;
    for (struct vertex **place = outside; *place;) {
        struct vertex *vertex = *place;
        if (vertex == added) {
            *place = vertex->next;
            continue;
        }
        int cost = *edge_cost(vertex, added);
        if (cost < vertex->cost) {
            vertex->cost = cost;
            vertex->link = added;
        }
        if (vertex->cost < least) {
            least = vertex->cost;
            closest = vertex;
        }
        place = &vertex->next;
    }
    return closest;
}

/* Returns the tree's cost, and leaves every vertex but the first linked to its parent. */
static long span(struct vertex *vertices, int count)
{
    struct vertex *outside = NULL;
    for (int i = count - 1; i > 0; i--) {
        vertices[i].cost = INT_MAX;
        vertices[i].link = vertices;
        vertices[i].next = outside;
        outside = &vertices[i];
    }
    long total = 0;
    for (struct vertex *added = vertices; (added = add_to_tree(&outside, added));)
        total += added->cost;
    return total;
}

__attribute__((noinline)) static struct summary plan_networks(struct vertex *vertices, int count,
                                                              int trees)
{
    struct summary summary = {0};
    for (int tree = 0; tree < trees; tree++) {
        summary.last_cost = span(vertices, count);
        if (tree == 0)
            summary.first_cost = summary.last_cost;
        summary.checksum = checksum_add(summary.checksum, summary.last_cost);
        for (struct vertex *vertex = vertices + 1; vertex < vertices + count; vertex++) {
            *edge_cost(vertex, vertex->link) += SURCHARGE;
            *edge_cost(vertex->link, vertex) += SURCHARGE;
            summary.checksum = checksum_add(summary.checksum, vertex->link->number);
        }
    }
    return summary;
}

int main(int argc, char **argv)
{
    int count = argument(argc, argv, 1, (struct parameter){"vertices", 200, 1, 10000});
    int trees = argument(argc, argv, 2, (struct parameter){"trees", 2, 1, 100000});
    struct random random = seed_argument(argc, argv, 3);

    struct vertex *vertices = make_graph(count, &random);
    struct summary summary = plan_networks(vertices, count, trees);
    printf("first tree %ld, last tree %ld, checksum %016" PRIx64 "\n", summary.first_cost,
           summary.last_cost, summary.checksum);
    for (int i = 0; i < count; i++)
        hash_table_free(vertices[i].edges);
    free(vertices);
    return 0;
}
