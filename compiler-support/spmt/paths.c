#include "compiler-support/spmt/paths.h"

static GHashTable *blocks_leading_to(LLVMBasicBlockRef last, LLVMBasicBlockRef entry)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, last);
    while (pending->len) {
        LLVMBasicBlockRef block = g_ptr_array_steal_index(pending, pending->len - 1);
        if (g_hash_table_add(found, block) && block != entry)
            g_ptr_array_extend_and_steal(pending, bridge_predecessors(block));
    }
    return found;
}

static void add_in_post_order(GPtrArray *order, GHashTable *unvisited, LLVMBasicBlockRef block)
{
    if (!g_hash_table_remove(unvisited, block))
        return;
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        add_in_post_order(order, unvisited, LLVMGetSuccessor(terminator, i));
    g_ptr_array_add(order, block);
}

struct paths *paths_new(LLVMBasicBlockRef entry, LLVMBasicBlockRef last)
{
    struct paths *paths = g_new(struct paths, 1);
    *paths = (struct paths){entry, last, g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    g_autoptr(GHashTable) unvisited = blocks_leading_to(last, entry);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    add_in_post_order(order, unvisited, entry);
    for (guint i = order->len; i-- > 0;) {
        g_ptr_array_add(paths->blocks, order->pdata[i]);
        g_hash_table_insert(paths->places, order->pdata[i], GUINT_TO_POINTER(paths->blocks->len));
    }
    return paths;
}

void paths_free(struct paths *paths)
{
    g_ptr_array_unref(paths->blocks);
    g_hash_table_unref(paths->places);
    g_free(paths);
}

static bool is_dead_end(LLVMBasicBlockRef block)
{
    enum { LONGEST_DETOUR = 4 };
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    for (int i = 0; i < LONGEST_DETOUR && LLVMGetNumSuccessors(terminator) == 1; i++)
        terminator = LLVMGetBasicBlockTerminator(LLVMGetSuccessor(terminator, 0));
    return LLVMIsAUnreachableInst(terminator);
}

GArray *paths_exits(const struct paths *paths)
{
    g_autoptr(GArray) edges = ir_edges_out(paths->blocks, paths->places);
    GArray *exits = g_array_new(false, false, sizeof(struct edge));
    for (guint i = 0; i < edges->len; i++) {
        struct edge edge = g_array_index(edges, struct edge, i);
        if (edge.from != paths->last && !is_dead_end(edge.to))
            g_array_append_val(exits, edge);
    }
    return exits;
}

const char *paths_obstacle(const struct paths *paths)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(paths->last);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        if (paths_place(paths, LLVMGetSuccessor(terminator, i)) > 0)
            return "a cycle with several entries holds its join";
    g_autoptr(GPtrArray) instructions = ir_instructions(paths->blocks);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (LLVMIsAInvokeInst(instruction) || LLVMIsALandingPadInst(instruction))
            return "a call in it may throw an exception that this function handles";
        if (LLVMIsAAllocaInst(instruction) && !bridge_is_static_alloca(instruction))
            return "it grows its stack frame (alloca or a variable-length array); move that into a "
                   "function that is not inlined";
    }
    return NULL;
}
