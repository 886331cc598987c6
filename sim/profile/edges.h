/* Counts the passages from block to block. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct edge_count {
    uint64_t ends; /* from << 32 | to */
    uint64_t count;
};

enum { RECENT_EDGES = 4096 };

struct edges {
    struct edge_count recent[RECENT_EDGES]; /* what `all` does not have yet */
    GHashTable *all;
};

void edges_init(struct edges *edges);
void edges_destroy(struct edges *edges);
void edges_evict(struct edges *edges, struct edge_count *recent);
/* Of struct edge_count, in order of their ends. The caller frees the list alone. */
GList *edges_list(struct edges *edges);

static inline void edges_count(struct edges *edges, uint32_t from, uint32_t to)
{
    struct edge_count *recent = &edges->recent[(from * 61 + to) % RECENT_EDGES];
    uint64_t ends = (uint64_t)from << 32 | to;
    if (G_UNLIKELY(recent->ends != ends)) {
        edges_evict(edges, recent);
        recent->ends = ends;
    }
    recent->count++;
}
