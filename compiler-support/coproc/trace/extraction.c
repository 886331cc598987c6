#include "compiler-support/coproc/trace/rows.h"

static void free_path(void *path)
{
    g_ptr_array_unref(((struct hot_path *)path)->keys);
    g_free(path);
}

static void free_set(void *set)
{
    g_free(((struct abstract_memory_set *)set)->name);
    g_free(set);
}

static void free_thread(void *pointer)
{
    struct measured_thread *measured = pointer;
    struct candidate_thread *thread = &measured->thread;
    g_free(thread->obstacle);
    g_ptr_array_unref(thread->paths);
    g_hash_table_unref(thread->blocks);
    g_ptr_array_unref(thread->bases);
    g_array_unref(thread->references);
    g_free(thread->tables);
    g_array_unref(measured->shapes);
    g_free(measured);
}

static int by_falling_coverage(const void *first, const void *second)
{
    const struct candidate_thread *const *a = first, *const *b = second;
    return ((*a)->instructions < (*b)->instructions) - ((*a)->instructions > (*b)->instructions);
}

/* A path names only its key blocks. Those that must follow them are on it too. */
static void find_hot_blocks(struct extraction *extraction)
{
    for (guint i = 0; i < extraction->paths->len; i++) {
        const struct hot_path *path = extraction->paths->pdata[i];
        for (guint k = 0; k < path->keys->len; k++)
            for (LLVMBasicBlockRef block = path->keys->pdata[k];
                 g_hash_table_add(extraction->hot_blocks, block) && ir_successors(block) == 1;)
                block = ir_successor(block, 0);
    }
}

struct extraction *extraction_new(LLVMModuleRef module, struct analysis *analysis,
                                  const struct profile *profile, unsigned history_length,
                                  GError **error)
{
    g_autoptr(Sites) sites = sites_new(module, analysis);
    g_autoptr(Extraction) extraction = g_new(struct extraction, 1);
    *extraction = (struct extraction){
        .instructions = profile->instructions,
        .hot_functions = g_ptr_array_new(),
        .paths = g_ptr_array_new_with_free_func(free_path),
        .sets = g_ptr_array_new_with_free_func(free_set),
        .hot_blocks = g_hash_table_new(NULL, NULL),
        .candidates = g_ptr_array_new_with_free_func(free_thread),
    };
    if (!rows_read(extraction, sites, profile, error)) {
        g_prefix_error(error, "profile %s: ", profile->path);
        return NULL;
    }
    find_hot_blocks(extraction);
    g_ptr_array_sort(extraction->candidates, by_falling_coverage);
    for (guint i = 0; i < extraction->candidates->len; i++) {
        struct measured_thread *measured = extraction->candidates->pdata[i];
        if (!measured->thread.is_loop)
            g_ptr_array_add(extraction->hot_functions, measured->thread.function);
        verdict_reach(measured, extraction, sites->keys->blocks);
        history_choose(measured, profile, history_length);
    }
    return g_steal_pointer(&extraction);
}

void extraction_free(struct extraction *extraction)
{
    g_ptr_array_unref(extraction->hot_functions);
    g_ptr_array_unref(extraction->paths);
    g_ptr_array_unref(extraction->sets);
    g_hash_table_unref(extraction->hot_blocks);
    g_ptr_array_unref(extraction->candidates);
    g_free(extraction);
}
