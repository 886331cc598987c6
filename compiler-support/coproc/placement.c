/* Says where each window lies in main memory at a launch, and how the run-time may place it. */
#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/mapping.h"
#include "compiler-support/loops/words.h"

enum { RANGE_WORDS = sizeof(struct window_range) / sizeof(uint64_t), SCALAR_BYTES = 64 };

static struct offsets constant_bytes(const struct window *window)
{
    return window->is_guess ? (struct offsets){0, 0} : interval_offsets(window->bytes);
}

/* Whether all the thread's blocks can use the root. */
static bool is_at_hand(const struct mapping *mapping, const struct root *root)
{
    return !LLVMIsAInstruction(root->value) ||
           g_hash_table_contains(mapping->ranges->scalars->holders, root->value);
}

static bool is_fixed(const struct mapping *mapping, struct window *window)
{
    for (guint i = 0; i < mapping->windows->len; i++)
        if (mapping->windows->pdata[i] != window &&
            window_family(mapping->windows->pdata[i]) == window_family(window))
            return false;
    return !offsets_are_empty(constant_bytes(window)) && is_at_hand(mapping, window->root);
}

static bool cannot_meet(const struct window *a, const struct window *b)
{
    if (a->root != b->root)
        return a->root->object_bytes && b->root->object_bytes;
    return !offsets_are_empty(constant_bytes(a)) && !offsets_are_empty(constant_bytes(b));
}

/* The optimiser may load a scalar that the source only stores. A call's scratch space is written
 * before it is read, or else the hardware aborts. */
static unsigned access_of(const struct mapping *mapping, const struct window *window)
{
    uint64_t constant = offsets_span(constant_bytes(window));
    const struct extent *extent = root_extent(mapping, window->root);
    if (constant && constant <= SCALAR_BYTES)
        return window->access | COPROC_COPY_IN;
    bool is_scratch = extent && offsets_are_empty(extent->read_first) &&
                      window->access & COPROC_WRITABLE && !piece_is_loop(mapping->thread->piece);
    return is_scratch ? COPROC_WRITABLE : window->access;
}

static struct window_plan plan_of(const struct mapping *mapping, guint index)
{
    struct window *window = mapping->windows->pdata[index];
    struct window_plan plan = {
        .access = access_of(mapping, window),
        .firmness = window->is_guess ? WINDOW_GUESSED : WINDOW_COMPUTED,
    };
    if (window->holds_pin)
        plan.firmness = WINDOW_FIRM;
    for (guint i = 0; i < index; i++) {
        struct window *earlier = mapping->windows->pdata[i];
        bool is_kin = window_family(earlier) == window_family(window);
        if (!cannot_meet(earlier, window) &&
            (is_kin || (earlier->access | window->access) & COPROC_WRITABLE))
            *(is_kin ? &plan.kin : &plan.rivals) |= UINT64_C(1) << i;
    }
    return plan;
}

static LLVMValueRef root_address(const struct mapping *mapping, const struct root *root)
{
    struct scalars *scalars = mapping->ranges->scalars;
    LLVMValueRef pointer = scalars_know(scalars, root->value) ? scalars_value(scalars, root->value)
                                                              : scalars_peek(scalars, root->value);
    return LLVMBuildPtrToInt(scalars->builder, pointer, words_type(pointer), "");
}

static LLVMBuilderRef in_entry(const struct thread *thread)
{
    LLVMValueRef place = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(thread->code));
    while (LLVMIsALoadInst(place) && bridge_underlying_object(LLVMGetOperand(place, 0)) ==
                                         local_memory(thread_module(thread)))
        place = LLVMGetNextInstruction(place);
    return ir_builder_before(place);
}

static void tell_thread(const struct mapping *mapping, struct window *window, LLVMValueRef begin,
                        LLVMValueRef length)
{
    struct scalars *scalars = mapping->ranges->scalars;
    struct offsets constant = constant_bytes(window);
    if (!offsets_are_empty(constant) && is_at_hand(mapping, window->root)) {
        g_autoptr(Builder) builder = in_entry(mapping->thread);
        window->begin = LLVMBuildAdd(
            builder, LLVMBuildPtrToInt(builder, window->root->value, words_type(begin), ""),
            words_constant(begin, constant.least), "");
        window->length = words_constant(begin, offsets_span(constant));
    } else if (window->is_guarded) {
        window->begin = scalars_pass(scalars, begin);
        window->length = scalars_pass(scalars, length);
    }
}

/* Only guards, or a place of its own, keep the thread out of a window that has been emptied. */
static void measure_window(const struct mapping *mapping, guint index, bool may_be_empty)
{
    struct window *window = mapping->windows->pdata[index];
    struct ranges *ranges = mapping->ranges;
    LLVMBuilderRef builder = ranges->scalars->builder;
    LLVMValueRef root = root_address(mapping, window->root), brim = NULL;
    struct interval bytes = window->is_guess ? reach_guess(mapping, window, &brim) : window->bytes;
    LLVMValueRef end = LLVMBuildAdd(builder, bytes.greatest, words_constant(root, 1), "");
    if (window->root->object_bytes && offsets_are_empty(constant_bytes(window))) {
        bytes.least = ranges_max(ranges, bytes.least, words_constant(root, 0));
        end = ranges_min(ranges, end, words_constant(root, window->root->object_bytes));
        end = ranges_max(ranges, end, bytes.least);
    }
    LLVMValueRef is_mapped = may_be_empty ? reach_is_mapped(mapping, window) : NULL;
    if (is_mapped)
        end = LLVMBuildSelect(builder, is_mapped, end, bytes.least, "");
    LLVMValueRef middle = LLVMBuildAShr(
        builder, LLVMBuildAdd(builder, window->bytes.least, window->bytes.greatest, ""),
        words_constant(root, 1), "");
    LLVMValueRef range[RANGE_WORDS] = {bytes.least, end,
                                       window->is_guess ? window->bytes.least : middle};
    for (unsigned i = 0; i < RANGE_WORDS; i++)
        words_store(builder, LLVMGetParam(mapping->thread->measure, MEASURE_RANGES),
                    index * RANGE_WORDS + i, LLVMBuildAdd(builder, root, range[i], ""));
    tell_thread(mapping, window, LLVMBuildAdd(builder, root, bytes.least, ""),
                LLVMBuildSub(builder, end, bytes.least, ""));
    if (brim)
        window->brim = scalars_pass(ranges->scalars, LLVMBuildSub(builder, brim, bytes.least, ""));
    mapping->thread->has_cursor |= brim != NULL;
}

/* Small ones go first, where an instruction can hold their whole address. */
static void fix_addresses(const struct mapping *mapping)
{
    struct thread *thread = mapping->thread;
    uint64_t next = thread->frame_words * sizeof(uint64_t);
    for (uint64_t most = 1; most; most <<= 2) {
        for (guint i = 0; i < mapping->windows->len; i++) {
            struct window *window = mapping->windows->pdata[i];
            struct offsets bytes = constant_bytes(window);
            if (window->distance || window->local_address || offsets_span(bytes) > most)
                continue;
            next += WINDOW_GAP + (((uint64_t)bytes.least - next) & (WINDOW_GAP - 1));
            window->local_address =
                g_array_index(thread->plans, struct window_plan, i).local_address = next;
            next += MIN(offsets_span(bytes), UINT32_MAX);
        }
    }
    thread->fixed_bytes = next;
}

void windows_place(struct mapping *mapping)
{
    struct thread *thread = mapping->thread;
    struct scalars *scalars = mapping->ranges->scalars;
    for (guint i = 0; i < mapping->windows->len; i++) {
        struct window *window = mapping->windows->pdata[i];
        struct window_plan plan = plan_of(mapping, i);
        if (!is_fixed(mapping, window)) {
            plan.word = thread->frame_words;
            window->distance = scalars_pass(scalars, NULL);
        }
        g_array_append_val(thread->plans, plan);
        measure_window(mapping, i, window->is_guess || (!window->distance && !window->holds_pin));
    }
    fix_addresses(mapping);
    LLVMBuildRet(scalars->builder, ranges_trips(mapping->ranges));
    bridge_adopt_locations(thread->measure, thread->piece->region->location);
}
