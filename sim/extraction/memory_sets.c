#include "sim/extraction/memory_sets.h"

#include "mem/address_space.h"

/* Blocks that overlap are equal. */
static int compare_blocks(const void *first, const void *second)
{
    const struct memory_block *a = first, *b = second;
    return (a->start >= b->end) - (a->end <= b->start);
}

void working_set_init(struct working_set *working_set)
{
    *working_set = (struct working_set){
        .blocks = g_tree_new(compare_blocks),
        .spare = g_ptr_array_new_with_free_func(g_free),
        .sets = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .collapsed = g_ptr_array_new(),
        .foreign = {SET_FOREIGN, .creation_point = NO_SITE, .free_point = NO_SITE,
                    .collapsed = {.end = SPACE_SIZE, .set = &working_set->foreign}},
    };
}

void working_set_destroy(struct working_set *working_set)
{
    for (GTreeNode *node = g_tree_node_first(working_set->blocks); node;
         node = g_tree_node_next(node))
        g_free(g_tree_node_value(node));
    g_tree_unref(working_set->blocks);
    g_ptr_array_unref(working_set->spare);
    g_hash_table_unref(working_set->sets);
    g_ptr_array_unref(working_set->collapsed);
}

static struct abstract_memory_set *set_at(struct working_set *working_set, enum set_kind kind,
                                          int32_t creation_point)
{
    struct abstract_memory_set *set =
        g_hash_table_lookup(working_set->sets, GINT_TO_POINTER(creation_point));
    if (!set) {
        set = g_new(struct abstract_memory_set, 1);
        *set = (struct abstract_memory_set){kind, .creation_point = creation_point,
                                            .free_point = NO_SITE, .collapsed.set = set};
        g_hash_table_insert(working_set->sets, GINT_TO_POINTER(creation_point), set);
    }
    return set;
}

static void remove_block(struct working_set *working_set, struct memory_block *block)
{
    g_tree_remove(working_set->blocks, block);
    block->set->live_blocks--;
    block->end = block->start;
    g_ptr_array_add(working_set->spare, block);
}

static void collapse(struct working_set *working_set, const struct memory_block *block)
{
    struct memory_block *all = &block->set->collapsed;
    if (!all->end) {
        g_ptr_array_add(working_set->collapsed, block->set);
        *all = *block;
    }
    all->start = MIN(all->start, block->start);
    all->end = MAX(all->end, block->end);
}

void working_set_create(struct working_set *working_set, enum set_kind kind, int32_t creation_point,
                        struct memory_block block)
{
    if (!block.start || block.start >= block.end || block.end > SPACE_SIZE)
        return;
    for (struct memory_block *old; (old = g_tree_lookup(working_set->blocks, &block));)
        remove_block(working_set, old);
    struct abstract_memory_set *set = block.set = set_at(working_set, kind, creation_point);
    set->blocks++;
    set->live_blocks++;
    set->most_live_blocks = MAX(set->most_live_blocks, set->live_blocks);
    set->largest_block = MAX(set->largest_block, block.end - block.start);
    if (set->live_blocks > MOST_LIVE_BLOCKS) {
        collapse(working_set, &block);
        return;
    }
    GPtrArray *spare = working_set->spare;
    struct memory_block *kept =
        spare->len ? g_ptr_array_steal_index(spare, spare->len - 1) : g_new(struct memory_block, 1);
    *kept = block;
    g_tree_insert(working_set->blocks, kept, kept);
}

const struct memory_block *working_set_find(const struct working_set *working_set, uint64_t address)
{
    const struct memory_block *found =
        g_tree_lookup(working_set->blocks, &(struct memory_block){address, .end = address + 1});
    if (found)
        return found;
    found = &working_set->foreign.collapsed;
    for (guint i = 0; i < working_set->collapsed->len; i++) {
        const struct abstract_memory_set *set = working_set->collapsed->pdata[i];
        const struct memory_block *all = &set->collapsed;
        if (set->live_blocks && memory_block_holds(all, address) &&
            all->end - all->start < found->end - found->start)
            found = all;
    }
    return found;
}

void working_set_free(struct working_set *working_set, enum set_kind kind, int32_t free_point,
                      uint64_t start)
{
    struct memory_block *block = (struct memory_block *)working_set_find(working_set, start);
    struct abstract_memory_set *set = block->set;
    if (set->kind != kind)
        return;
    if (memory_block_is_abstract(block))
        set->live_blocks--;
    else if (block->start == start)
        remove_block(working_set, block);
    else
        return;
    bool is_unique = set->free_point == NO_SITE || set->free_point == free_point;
    set->free_point = is_unique ? free_point : SEVERAL_SITES;
}
