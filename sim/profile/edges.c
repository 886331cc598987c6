#include "sim/profile/edges.h"

static guint hash_edge(const void *pointer)
{
    uint64_t ends = ((const struct edge_count *)pointer)->ends;
    return (ends >> 32) * 1000003 + ends;
}

void edges_init(struct edges *edges)
{
    edges->all = g_hash_table_new_full(hash_edge, g_int64_equal, g_free, NULL);
}

void edges_destroy(struct edges *edges)
{
    g_hash_table_unref(edges->all);
}

void edges_evict(struct edges *edges, struct edge_count *recent)
{
    if (!recent->count)
        return;
    struct edge_count *total = g_hash_table_lookup(edges->all, recent);
    if (total)
        total->count += recent->count;
    else
        g_hash_table_add(edges->all, g_memdup2(recent, sizeof *recent));
    recent->count = 0;
}

static int compare_edges(const void *a, const void *b)
{
    const struct edge_count *first = a, *second = b;
    return (first->ends > second->ends) - (first->ends < second->ends);
}

GList *edges_list(struct edges *edges)
{
    for (unsigned i = 0; i < RECENT_EDGES; i++)
        edges_evict(edges, &edges->recent[i]);
    return g_list_sort(g_hash_table_get_keys(edges->all), compare_edges);
}
