/* Finds shortest paths from several sources in a sparse random graph, by Dijkstra's algorithm with
 * a binary heap. Edges lead anywhere, so a large graph misses in every cache.
 *
 * Arguments: vertices, sources, seed. */
#include "support.h"

enum { MOST_EDGES = 9, LONGEST_EDGE = 1000 };

struct edge {
    uint32_t target, length;
};

struct vertex {
    uint32_t first_edge; /* its edges end where the next vertex's begin */
    uint32_t distance;
};

struct visit {
    uint32_t distance, vertex;
};

struct graph {
    uint32_t count;
    struct vertex *vertices;
    struct edge *edges;
    struct visit *heap; /* from index 1; a vertex is added again whenever it comes nearer */
    size_t heap_size;
};

static void push(struct graph *graph, struct visit visit)
{
    size_t slot = ++graph->heap_size;
    for (; slot > 1 && graph->heap[slot / 2].distance > visit.distance; slot /= 2)
        graph->heap[slot] = graph->heap[slot / 2];
    graph->heap[slot] = visit;
}

static struct visit pop(struct graph *graph)
{
    struct visit *heap = graph->heap;
    struct visit nearest = heap[1];
    struct visit last = heap[graph->heap_size--];
    size_t slot = 1;
    for (size_t child = 2; child <= graph->heap_size; slot = child, child *= 2) {
        if (child < graph->heap_size && heap[child + 1].distance < heap[child].distance)
            child++;
        if (last.distance <= heap[child].distance)
            break;
        heap[slot] = heap[child];
    }
    heap[slot] = last;
    return nearest;
}

static void find_distances(struct graph *graph, uint32_t source)
{
    struct vertex *vertices = graph->vertices;
    for (uint32_t i = 0; i < graph->count; i++)
        vertices[i].distance = UINT32_MAX;
    vertices[source].distance = 0;
    push(graph, (struct visit){0, source});
    while (graph->heap_size > 0) {
        struct visit visit = pop(graph);
        const struct vertex *vertex = &vertices[visit.vertex];
        if (visit.distance > vertex->distance)
            continue;
        for (uint32_t i = vertex[0].first_edge; i < vertex[1].first_edge; i++) {
            struct edge edge = graph->edges[i];
            uint32_t distance = visit.distance + edge.length;
            if (distance < vertices[edge.target].distance) {
                vertices[edge.target].distance = distance;
                push(graph, (struct visit){distance, edge.target});
            }
        }
    }
}

static void report(const struct graph *graph, uint32_t source)
{
    uint64_t reached = 0, total = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (graph->vertices[i].distance != UINT32_MAX) {
            reached++;
            total += graph->vertices[i].distance;
        }
    }
    printf("from %" PRIu32 ": %" PRIu64 " vertices reached, total distance %" PRIu64 "\n", source,
           reached, total);
}

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 1, (struct parameter){"vertices", 50000, 1, 100000000});
    long sources = argument(argc, argv, 2, (struct parameter){"sources", 2, 1, 100000});
    struct random random = seed_argument(argc, argv, 3);

    struct graph graph = {.count = count};
    graph.vertices = allocate(count + 1, sizeof *graph.vertices);
    graph.edges = allocate(count * MOST_EDGES, sizeof *graph.edges);
    uint32_t edges = 0;
    for (long i = 0; i < count; i++) {
        for (int degree = 1 + random_below(&random, MOST_EDGES); degree > 0; degree--, edges++) {
            graph.edges[edges].target = random_below(&random, count);
            graph.edges[edges].length = 1 + random_below(&random, LONGEST_EDGE);
        }
        graph.vertices[i + 1].first_edge = edges;
    }
    graph.heap = allocate(edges + 2, sizeof *graph.heap);

    for (long i = 0; i < sources; i++) {
        uint32_t source = random_below(&random, count);
        find_distances(&graph, source);
        report(&graph, source);
    }
    free(graph.vertices);
    free(graph.edges);
    free(graph.heap);
    return 0;
}
