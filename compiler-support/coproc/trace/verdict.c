/* A thread is its hot paths, and the other blocks that its activations reached, except those that
 * need the C library. Leaving out any other block would save some code, but add aborts. */
#include "compiler-support/coproc/trace/rows.h"

enum { MOST_DEPARTURES_PERCENT = 5 };

/* A square root is an instruction, but for setting errno. */
static bool is_library_call(LLVMValueRef instruction)
{
    if (!ir_is_call(instruction))
        return false;
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(instruction));
    size_t length = 0;
    return callee && LLVMIsDeclaration(callee) &&
           !g_strv_contains((const char *[]){"sqrt", "sqrtf", NULL},
                            LLVMGetValueName2(callee, &length));
}

static LLVMValueRef first_library_call(LLVMBasicBlockRef block)
{
    LLVMValueRef instruction = LLVMGetFirstInstruction(block);
    while (instruction && !is_library_call(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

static void find_paths(struct candidate_thread *thread, const struct extraction *extraction)
{
    for (guint i = 0; i < extraction->paths->len; i++) {
        struct hot_path *path = extraction->paths->pdata[i];
        if (candidate_thread_block(thread, path->keys->pdata[0]) ||
            g_ptr_array_find(path->keys, thread->entry, NULL))
            g_ptr_array_add(thread->paths, path);
    }
}

/* Returns the left-out block that the most activations reached, or NULL. */
static const struct traced_block *sort_blocks(struct candidate_thread *thread,
                                              const struct extraction *extraction,
                                              const GPtrArray *blocks)
{
    const struct traced_block *commonest = NULL;
    for (guint i = 0; i < blocks->len; i++) {
        struct traced_block *block = g_hash_table_lookup(thread->blocks, blocks->pdata[i]);
        if (!block)
            continue;
        block->is_hot = g_hash_table_contains(extraction->hot_blocks, block->block);
        block->is_left_out = first_library_call(block->block);
        if (!block->is_left_out)
            continue;
        thread->departures = MIN(thread->departures + block->activations, thread->activations);
        if (!commonest || block->activations > commonest->activations)
            commonest = block;
    }
    return commonest;
}

static void drop_left_out_references(struct candidate_thread *thread)
{
    for (guint i = thread->references->len; i--;) {
        LLVMValueRef access =
            g_array_index(thread->references, struct abstract_reference, i).access;
        const struct traced_block *block =
            candidate_thread_block(thread, LLVMGetInstructionParent(access));
        if (block && block->is_left_out)
            g_array_remove_index(thread->references, i);
    }
}

static bool is_scalar_pointer(const struct candidate_thread *thread,
                              const struct abstract_reference *reference)
{
    for (guint i = 0; i < thread->bases->len; i++) {
        const struct base *base = thread->bases->pdata[i];
        if (base->holder == reference->base && base->offset == reference->from_base.least)
            return offsets_span(reference->from_base) == sizeof(uint64_t);
    }
    return false;
}

/* A pointer that the activation has itself stored is in terms of its own bases already. */
static bool loads_foreign_pointers(const struct candidate_thread *thread,
                                   const struct abstract_reference *reference)
{
    if (LLVMGetTypeKind(LLVMTypeOf(reference->access)) != LLVMPointerTypeKind ||
        reference->base->kind == BASE_PRIVATE || is_scalar_pointer(thread, reference))
        return false;
    struct offsets first = thread->table.extents[reference->base->index].read_first;
    return reference->base->kind == BASE_STRAY || reference->base->holder ||
           (!offsets_are_empty(first) && first.least < reference->from_base.end &&
            reference->from_base.least < first.end);
}

static char *memory_obstacle(const struct candidate_thread *thread)
{
    const struct abstract_reference *stray = NULL;
    for (guint i = 0; i < thread->references->len; i++) {
        const struct abstract_reference *reference =
            &g_array_index(thread->references, struct abstract_reference, i);
        if (loads_foreign_pointers(thread, reference)) {
            g_autofree char *place = describe_place(reference->access);
            return g_strdup_printf("%s holds pointers, which it loads at %s", reference->set->name,
                                   place);
        }
        if (!stray && reference->base->kind == BASE_STRAY)
            stray = reference;
    }
    if (!stray)
        return NULL;
    g_autofree char *place = describe_place(stray->access);
    return thread->bases->len == MOST_BASES
               ? g_strdup_printf("it uses more than %d pointers and globals",
                                 MOST_BASES - BASE_LIVE_IN)
               : g_strdup_printf("no pointer that is live at its entry leads to %s, used at %s",
                                 stray->set->name, place);
}

static char *library_obstacle(const struct candidate_thread *thread, LLVMBasicBlockRef block)
{
    LLVMValueRef call = first_library_call(block);
    size_t length = 0;
    g_autofree char *place = describe_place(call);
    return g_strdup_printf("it would leave its paths in %.0f%% of its activations, chiefly to call "
                           "%s at %s",
                           100.0 * thread->departures / thread->activations,
                           LLVMGetValueName2(LLVMGetCalledValue(call), &length), place);
}

void verdict_reach(struct measured_thread *measured, const struct extraction *extraction,
                   const GPtrArray *blocks)
{
    struct candidate_thread *thread = &measured->thread;
    for (guint i = 0; i < measured->shapes->len; i++)
        mapping_table_include(&thread->table,
                              &g_array_index(measured->shapes, struct shape, i).table);
    find_paths(thread, extraction);
    const struct traced_block *commonest = sort_blocks(thread, extraction, blocks);
    drop_left_out_references(thread);
    if (measured->is_given_up)
        thread->obstacle = g_strdup("it holds a recursion, or too deep a nest of calls and loops");
    else if (commonest && thread->departures * 100 > thread->activations * MOST_DEPARTURES_PERCENT)
        thread->obstacle = library_obstacle(thread, commonest->block);
    else if (!thread->paths->len)
        thread->obstacle = g_strdup("none of its paths is hot");
    else
        thread->obstacle = memory_obstacle(thread);
}
