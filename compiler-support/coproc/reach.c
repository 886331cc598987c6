/* How far the accesses go whose addresses rest on data. These are guesses from training, which
 * guards make safe, and which the run-time doubles each time one has failed. */
#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/mapping.h"
#include "compiler-support/loops/words.h"

#include <math.h>

enum {
    LEAST_MARGIN = 64,
    SMALL_BLOCK = 2048,
    UNTRAINED_BYTES = 1024,
    UNTRAINED_STEP = 16,
    INSTRUCTIONS_PER_FREE_BYTE = 128,
    CHUNK_FLAGS = 15, /* in the size that malloc keeps just below a block */
};

static LLVMValueRef number(const struct mapping *mapping, int64_t value)
{
    return words_constant(mapping->thread->code, value);
}

static LLVMValueRef with_slack(const struct mapping *mapping, LLVMValueRef bytes)
{
    return LLVMBuildShl(mapping->ranges->scalars->builder, bytes,
                        LLVMGetParam(mapping->thread->measure, MEASURE_SLACK), "");
}

typedef int64_t table_entry(const struct extent *extent);

/* The entry of the mapping table for the present history. */
static LLVMValueRef look_up(const struct mapping *mapping, const struct root *root,
                            table_entry *entry)
{
    struct thread *thread = mapping->thread;
    const struct candidate_thread *trace = thread->trace;
    if (!trace->tables)
        return number(mapping, entry(root_extent(mapping, root)));
    LLVMValueRef entries[1 << LONGEST_HISTORY];
    unsigned count = 1U << trace->history.length;
    bool varies = false;
    for (unsigned i = 0; i < count; i++) {
        entries[i] = number(mapping, entry(&trace->tables[i].extents[root->base->index]));
        varies |= entries[i] != entries[0];
    }
    if (!varies)
        return number(mapping, entry(root_extent(mapping, root)));
    thread->uses_history = true;
    LLVMTypeRef word = words_type(thread->code);
    LLVMValueRef table = add_constant(thread_module(thread), "spmt.mapping_table",
                                      LLVMConstArray2(word, entries, count));
    LLVMBuilderRef builder = mapping->ranges->scalars->builder;
    LLVMValueRef history = LLVMGetParam(thread->measure, MEASURE_HISTORY);
    return LLVMBuildLoad2(builder, word, LLVMBuildGEP2(builder, word, table, &history, 1, ""), "");
}

static int64_t is_touched(const struct extent *extent)
{
    return extent->activations > 0;
}

LLVMValueRef reach_is_mapped(const struct mapping *mapping, const struct window *window)
{
    if (!root_extent(mapping, window->root) ||
        (!window->is_guess && offsets_span(interval_offsets(window->bytes)) <= LEAST_MARGIN))
        return NULL;
    LLVMValueRef touched = look_up(mapping, window->root, is_touched);
    return LLVMIsAConstant(touched)
               ? NULL
               : LLVMBuildIsNotNull(mapping->ranges->scalars->builder, touched, "");
}

/* A table is taken whole. Of a block that training used little, twice as much is taken. */
static struct offsets widened(const struct extent *extent)
{
    struct offsets offsets = extent->touched;
    int64_t span = (int64_t)offsets_span(offsets);
    if (offsets_span(extent->block) <= 4 * (uint64_t)span + SMALL_BLOCK)
        offsets_include(&offsets, extent->block);
    else
        offsets = (struct offsets){
            MIN(offsets.least, MAX(extent->block.least, offsets.least - span)), offsets.end + span};
    return offsets;
}

static int64_t least_offset(const struct extent *extent)
{
    return widened(extent).least;
}

static int64_t end_offset(const struct extent *extent)
{
    return widened(extent).end;
}

static bool begins_heap_block(const struct mapping *mapping, const struct root *root)
{
    const struct extent *extent = root_extent(mapping, root);
    GArray *references = mapping->thread->trace->references;
    bool begins = offsets_span(extent->touched) * 4 >= offsets_span(extent->block);
    for (guint i = 0; i < references->len; i++) {
        const struct abstract_reference *reference =
            &g_array_index(references, struct abstract_reference, i);
        if (reference->base == root->base)
            begins &= reference->set->kind == SET_HEAP &&
                      reference->in_block.least == reference->from_base.least &&
                      reference->in_block.end == reference->from_base.end;
    }
    return begins && scalars_know(mapping->ranges->scalars, root->value);
}

/* A heap block's size is read at each launch, so that it may be any of its set's, and of any size.
 */
static LLVMValueRef heap_block_size(const struct mapping *mapping, const struct root *root)
{
    struct scalars *scalars = mapping->ranges->scalars;
    LLVMValueRef header = LLVMBuildAdd(
        scalars->builder, words_first(scalars->builder, scalars_value(scalars, root->value)),
        number(mapping, -(int64_t)sizeof(uint64_t)), "");
    LLVMValueRef chunk = build_assembly(scalars->builder, COPROC_PEEK("$0", "$1"), "=r,r",
                                        LLVMTypeOf(header), &header, 1);
    chunk = LLVMBuildAnd(scalars->builder, chunk, number(mapping, UINT32_MAX & ~CHUNK_FLAGS), "");
    return ranges_max(mapping->ranges,
                      LLVMBuildSub(scalars->builder, chunk, number(mapping, sizeof(uint64_t)), ""),
                      number(mapping, 1));
}

/* `bytes` for the trips of training, and a quarter more, scaled to those of this launch. */
static LLVMValueRef for_trips(const struct mapping *mapping, double bytes)
{
    enum { FRACTION_BITS = 4 };
    LLVMBuilderRef builder = mapping->ranges->scalars->builder;
    double step = ldexp(1.25 * bytes / thread_trips(mapping->thread), FRACTION_BITS);
    LLVMValueRef way = LLVMBuildMul(builder, ranges_trips(mapping->ranges),
                                    number(mapping, (int64_t)ceil(step)), "");
    return LLVMBuildLShr(builder, way, number(mapping, FRACTION_BITS), "");
}

/* Accesses that went steadily up will go further in more trips. */
static LLVMValueRef in_proportion(const struct mapping *mapping, const struct extent *extent)
{
    bool is_steady = mapping->ranges->outermost && 4 * extent->lag < extent->most_bytes;
    return is_steady ? for_trips(mapping, (double)extent->most_bytes) : number(mapping, INT64_MIN);
}

static struct interval whole(const struct mapping *mapping, const struct root *root)
{
    LLVMValueRef least = number(mapping, 0), end = NULL;
    if (!root_extent(mapping, root)) {
        end = with_slack(mapping, number(mapping, UNTRAINED_BYTES));
    } else if (begins_heap_block(mapping, root)) {
        end = heap_block_size(mapping, root);
    } else {
        least = look_up(mapping, root, least_offset);
        least = ranges_min(mapping->ranges, least,
                           LLVMBuildSub(mapping->ranges->scalars->builder,
                                        LLVMBuildAdd(mapping->ranges->scalars->builder, least,
                                                     number(mapping, LEAST_MARGIN), ""),
                                        with_slack(mapping, number(mapping, LEAST_MARGIN)), ""));
        end = look_up(mapping, root, end_offset);
        end = ranges_max(mapping->ranges, end, in_proportion(mapping, root_extent(mapping, root)));
        end = ranges_max(mapping->ranges, end, with_slack(mapping, end));
    }
    return (struct interval){
        least, LLVMBuildSub(mapping->ranges->scalars->builder, end, number(mapping, 1), ""), 0};
}

static int64_t round_up(uint64_t bytes)
{
    return INT64_C(1) << g_bit_storage(MAX(bytes, LEAST_MARGIN) - 1);
}

/* The bytes whose copying a long thread would not notice. */
static uint64_t free_margin(const struct mapping *mapping)
{
    const struct candidate_thread *trace = mapping->thread->trace;
    return trace ? MIN(trace->instructions / trace->activations / INSTRUCTIONS_PER_FREE_BYTE,
                       UNTRAINED_BYTES)
                 : 0;
}

static bool starts_anew(const struct mapping *mapping, const struct window *window)
{
    return window->start != evolution_start(mapping->ranges->evolution, window->start, NULL);
}

/* Whether the window lies around the place where its accesses start, rather than over all that
 * training touched. */
static bool follows_anchor(const struct mapping *mapping, const struct window *window)
{
    const struct extent *extent = root_extent(mapping, window->root);
    if (window->bytes.doubts & DOUBT_CURSOR)
        return !extent || !extent->set || extent->set->largest_block > SMALL_BLOCK ||
               extent->set->kind == SET_HEAP || !offsets_span(extent->block) ||
               (mapping->ranges->outermost && !window->root->object_bytes);
    if (!offsets_are_empty(interval_offsets(window->bytes)) || !extent)
        return offsets_are_empty(interval_offsets(window->bytes));
    return 2 * (starts_anew(mapping, window) ? extent->lag : extent->most_bytes) <
           offsets_span(extent->touched);
}

bool window_moves(const struct mapping *mapping, const struct window *window)
{
    if (!mapping->ranges->outermost || (window->is_guess && !follows_anchor(mapping, window)))
        return false;
    return (window->is_guess && window->bytes.doubts & DOUBT_CURSOR) ||
           starts_anew(mapping, window);
}

struct interval reach_guess(const struct mapping *mapping, const struct window *window,
                            LLVMValueRef *brim)
{
    if (!follows_anchor(mapping, window))
        return whole(mapping, window->root);
    LLVMBuilderRef builder = mapping->ranges->scalars->builder;
    const struct extent *extent = root_extent(mapping, window->root);
    uint64_t lag = extent ? extent->lag : 0, advance = extent ? extent->advance : UNTRAINED_BYTES;
    uint64_t before = extent && extent->touched.least < 0 ? -extent->touched.least : 0;
    bool is_cursor = window->bytes.doubts & DOUBT_CURSOR;
    if (extent && !is_cursor && !starts_anew(mapping, window))
        advance = extent->most_bytes;
    /* A cursor that went back nearly to its start was held up only by the size of the training. */
    int64_t half = (int64_t)mapping->thread->machine->local_memory / 2;
    bool looks_back = is_cursor && extent && lag > SMALL_BLOCK && 2 * lag > extent->most_bytes;
    LLVMValueRef behind = looks_back
                              ? number(mapping, MAX(round_up(lag), MIN(4 * round_up(lag), half)))
                              : with_slack(mapping, number(mapping, round_up(MAX(lag, before))));
    LLVMValueRef ahead = with_slack(
        mapping, number(mapping, round_up(MAX(is_cursor ? advance * 3 / 2 : MAX(advance, lag),
                                              free_margin(mapping)))));
    LLVMValueRef greatest = window->bytes.greatest;
    double way = extent ? (double)extent->bytes / (double)extent->activations : UNTRAINED_STEP;
    if (is_cursor && mapping->ranges->outermost)
        *brim = greatest = LLVMBuildAdd(builder, greatest, for_trips(mapping, way), "");
    return (struct interval){LLVMBuildSub(builder, window->bytes.least, behind, ""),
                             LLVMBuildAdd(builder, greatest, ahead, ""), 0};
}

/* What the mapping tables of the history's values take, against what one table for all would. */
static double share_with_history(const struct mapping *mapping, const struct root *root)
{
    const struct candidate_thread *trace = mapping->thread->trace;
    double bytes = 0, activations = 0;
    for (unsigned value = 0; value < 1U << trace->history.length; value++) {
        const struct mapping_table *table = &trace->tables[value];
        activations += (double)table->activations;
        bytes += (double)table->activations *
                 (double)offsets_span(widened(&table->extents[root->base->index]));
    }
    return bytes / MAX(activations * (double)offsets_span(widened(root_extent(mapping, root))), 1);
}

void footprint_estimate(const struct mapping *mapping)
{
    struct thread *thread = mapping->thread;
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < mapping->windows->len; i++) {
        const struct window *window = mapping->windows->pdata[i];
        const struct extent *extent = root_extent(mapping, window->root);
        double constant =
            window->is_guess ? 0 : (double)offsets_span(interval_offsets(window->bytes));
        bool is_read = window->access & COPROC_COPY_IN,
             moves = !constant && window_moves(mapping, window);
        thread->has_guess |= window->is_guess;
        thread->can_outgrow |= !constant && !moves &&
                               !(window->root->object_bytes &&
                                 window->root->object_bytes < thread->machine->local_memory / 4);
        thread->trip_bytes += constant;
        thread->reread_bytes += is_read ? constant : 0;
        if (constant || !extent || !g_hash_table_add(counted, window->root))
            continue;
        double mean = (double)extent->bytes / (double)thread->trace->activations;
        double still = moves ? (double)MIN(extent->advance + extent->lag, extent->most_bytes)
                       : window->is_guess && !follows_anchor(mapping, window)
                           ? (double)offsets_span(widened(extent))
                           : (double)extent->most_bytes;
        thread->has_long_trips |= still > UNTRAINED_BYTES && thread->has_inner_loop;
        thread->trip_bytes += still;
        thread->moving_bytes += moves ? mean : 0;
        bool by_history =
            thread->trace->tables && window->is_guess && !follows_anchor(mapping, window);
        thread->reread_bytes +=
            is_read ? still * (by_history ? share_with_history(mapping, window->root) : 1) : 0;
        thread->bytes_in += is_read && moves ? MAX(mean - still, 0) : 0;
    }
    for (guint i = 0; thread->trace && i < thread->trace->bases->len; i++)
        thread->bytes_out +=
            (double)thread->trace->table.extents[i].bytes_out / (double)thread->trace->activations;
}
