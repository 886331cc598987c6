/* The text of `spmtcc --extraction`, and the names that reports use. */
#include "compiler-support/coproc/trace/rows.h"
#include "compiler-support/marker/marker.h"

#include <inttypes.h>
#include <llvm-c/DebugInfo.h>

static char *describe_location(LLVMMetadataRef location)
{
    struct source_place place = marker_place_at(location);
    g_autofree char *path = place.path;
    g_autofree char *file = g_path_get_basename(path);
    return place.line ? g_strdup_printf("%s:%u", file, place.line) : g_strdup("an unknown line");
}

static bool has_line(LLVMValueRef instruction)
{
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    return location && LLVMDILocationGetLine(location);
}

/* One that the optimiser has moved has no line, and takes that of the next one. */
char *describe_place(LLVMValueRef instruction)
{
    while (!has_line(instruction) && LLVMGetNextInstruction(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return describe_location(LLVMInstructionGetDebugLoc(instruction));
}

static const char *name_of(LLVMValueRef value)
{
    size_t length = 0;
    return LLVMGetValueName2(value, &length);
}

static const char *function_name(LLVMValueRef instruction)
{
    return name_of(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
}

/* A variable has no line of its own, but the start of its life has that of its declaration. */
static LLVMValueRef declaration_of(LLVMValueRef variable)
{
    for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use))
        if (ir_is_intrinsic(LLVMGetUser(use), "llvm.lifetime.start"))
            return LLVMGetUser(use);
    return variable;
}

/* The allocator's call is often in a wrapper that has been inlined. */
static char *describe_heap_set(LLVMValueRef call)
{
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(call);
    LLVMMetadataRef caller = location ? LLVMDILocationGetInlinedAt(location) : NULL;
    g_autofree char *place = describe_place(call);
    g_autofree char *outer = describe_location(caller);
    return g_strconcat("the heap block from ", place, caller ? " via " : NULL, outer, NULL);
}

char *describe_set(const struct abstract_memory_set *set)
{
    LLVMValueRef point = set->creation_point;
    if (set->kind == SET_FOREIGN)
        return g_strdup("memory of no known creation point");
    if (set->kind == SET_GLOBAL)
        return g_strdup_printf("global %s", name_of(point));
    if (set->kind == SET_HEAP)
        return describe_heap_set(point);
    g_autofree char *place = describe_place(declaration_of(point));
    return g_strdup_printf("the variable of %s at %s", function_name(point), place);
}

static void add_place(GString *text, const char *before, LLVMValueRef instruction)
{
    g_autofree char *place = describe_place(instruction);
    g_string_append_printf(text, "%s%s", before, place);
}

static void add_offsets(GString *text, const char *before, struct offsets offsets)
{
    if (!offsets_are_empty(offsets))
        g_string_append_printf(text, "%s %" PRId64 "..%" PRId64, before, offsets.least,
                               offsets.end - 1);
}

static void add_set(GString *text, const struct abstract_memory_set *set)
{
    static const char *const contents[] = {"bytes", "values", "addresses", "values and addresses"};
    g_string_append_printf(
        text, "set %s: %s, blocks %" PRIu64 ", live %" PRIu64 ", largest %" PRIu64 "%s", set->name,
        contents[set->content % G_N_ELEMENTS(contents)], set->blocks, set->most_live_blocks,
        set->largest_block, set->is_collapsed ? ", collapsed" : "");
    if (set->free_point)
        add_place(text, ", freed at ", set->free_point);
    g_string_append_c(text, '\n');
}

static void add_path(GString *text, const struct hot_path *path)
{
    g_string_append_printf(text, "path %.1f%%:", 100 * path->share);
    for (guint i = 0; i < path->keys->len; i++)
        add_place(text, " ", ir_first_non_phi(path->keys->pdata[i]));
    g_string_append_c(text, '\n');
}

static void add_base(GString *text, const struct base *base)
{
    static const char *const kinds[BASE_KINDS] = {"private", "stray", "live-in", "global",
                                                  "scalar pointer"};
    g_string_append_printf(text, "base %u, %s", base->index, kinds[base->kind]);
    if (base->holder)
        g_string_append_printf(text, " at base %u%+" PRId64, base->holder->index, base->offset);
}

static void add_table(GString *text, const struct candidate_thread *thread,
                      const struct mapping_table *table, const char *indent)
{
    for (guint i = 0; i < thread->bases->len; i++) {
        const struct base *base = thread->bases->pdata[i];
        const struct extent *extent = &table->extents[i];
        if (!extent->activations)
            continue;
        g_string_append(text, indent);
        add_base(text, base);
        g_string_append_printf(text,
                               ", into %s:", extent->set ? extent->set->name : "several sets");
        add_offsets(text, " touched", extent->touched);
        add_offsets(text, ", read first", extent->read_first);
        add_offsets(text, ", written", extent->written);
        add_offsets(text, ", block", extent->block);
        g_string_append_printf(text, ", most bytes %" PRIu64 ", advance %" PRIu64 ", lag %" PRIu64,
                               extent->most_bytes, extent->advance, extent->lag);
        if (base->overlapped)
            g_string_append_printf(text, ", overlapped %" PRIu64, base->overlapped);
        g_string_append_c(text, '\n');
    }
}

static void add_history(GString *text, const struct candidate_thread *thread)
{
    const struct history *history = &thread->history;
    g_string_append(text, "  history of");
    for (unsigned i = 0; i < history->length; i++)
        add_place(text, " ", history->branches[i]);
    g_string_append_printf(text, ": saves %.0f bytes for %.0f cycles\n", history->bytes_saved,
                           history->cycles);
    for (unsigned value = 0; value < 1U << history->length; value++) {
        if (!thread->tables[value].activations)
            continue;
        g_string_append_printf(text, "  history value %u: activations %" PRIu64 "\n", value,
                               thread->tables[value].activations);
        add_table(text, thread, &thread->tables[value], "    ");
    }
}

static void add_reference(GString *text, const struct abstract_reference *reference)
{
    static const char *const modes[] = {[MODE_READ] = "R", "W", "RW"};
    add_place(text, "  reference at ", reference->access);
    g_string_append_printf(text, ", %s, ", modes[reference->mode]);
    add_base(text, reference->base);
    g_string_append_printf(text, ", into %s: count %" PRIu64, reference->set->name,
                           reference->count);
    if (reference->set->kind != SET_FOREIGN)
        add_offsets(text, ", offsets", reference->in_block);
    g_string_append_c(text, '\n');
}

static void add_thread(GString *text, const struct candidate_thread *thread)
{
    g_autofree char *place = describe_location(thread->location);
    g_string_append_printf(text,
                           "\nthread %s%s%s: coverage %.1f%%, activations %" PRIu64
                           ", length %.0f, distance %.0f, paths %u, departures %" PRIu64 "\n",
                           name_of(thread->function), thread->is_loop ? ", loop at " : "",
                           thread->is_loop ? place : "", 100 * thread->coverage,
                           thread->activations, (double)thread->instructions / thread->activations,
                           thread->mean_distance, thread->paths->len, thread->departures);
    if (thread->obstacle) {
        g_string_append_printf(text, "  declined: %s\n", thread->obstacle);
        return;
    }
    add_table(text, thread, &thread->table, "  ");
    if (thread->history.length)
        add_history(text, thread);
    for (guint i = 0; i < thread->references->len; i++)
        add_reference(text, &g_array_index(thread->references, struct abstract_reference, i));
}

char *extraction_describe(const struct extraction *extraction)
{
    GString *text = g_string_new(NULL);
    g_string_append_printf(
        text, "a run of %" PRIu64 " instructions\nhot functions:", extraction->instructions);
    for (guint i = 0; i < extraction->hot_functions->len; i++)
        g_string_append_printf(text, " %s", name_of(extraction->hot_functions->pdata[i]));
    g_string_append_c(text, '\n');
    for (guint i = 0; i < extraction->paths->len; i++)
        add_path(text, extraction->paths->pdata[i]);
    for (guint i = 0; i < extraction->sets->len; i++)
        if (((const struct abstract_memory_set *)extraction->sets->pdata[i])->kind != SET_FOREIGN)
            add_set(text, extraction->sets->pdata[i]);
    for (guint i = 0; i < extraction->candidates->len; i++)
        add_thread(text, extraction->candidates->pdata[i]);
    return g_string_free(text, false);
}
