#include "compiler-support/loops/live_ins.h"

enum { DEEPEST_DERIVATION = 6 };

struct live_in *live_ins_find(const struct live_ins *live_ins, LLVMValueRef value)
{
    for (unsigned i = 0; i < live_ins->count; i++)
        if (live_ins->all[i].phi == value)
            return &live_ins->all[i];
    return NULL;
}

static bool is_unsettled(const struct live_in *live_in)
{
    return live_in->kind == LIVE_IN_PREDICTED && !live_in->is_source;
}

static void try_arithmetic(const struct live_ins *live_ins, const struct outline *outline,
                           struct live_in *live_in)
{
    live_in->arithmetic = arithmetic_new(outline, live_in->phi, live_ins->selections);
    if (live_in->arithmetic)
        live_in->kind = LIVE_IN_ARITHMETIC;
}

static int larger_influence_first(const void *a, const void *b)
{
    const struct influence *first = *(struct influence *const *)a;
    const struct influence *second = *(struct influence *const *)b;
    return (int)second->live_ins->len - (int)first->live_ins->len;
}

/* A payload alone looks like a selection too, so its key has to be tried before it. */
static void find_selections(struct live_ins *live_ins, const struct outline *outline)
{
    g_autoptr(GPtrArray) influences = g_ptr_array_new();
    for (unsigned i = 0; i < live_ins->count; i++) {
        const struct live_in *live_in = &live_ins->all[i];
        struct influence *influence =
            is_unsettled(live_in) ? influence_new(outline->loop, live_in->phi) : NULL;
        if (influence)
            g_ptr_array_add(influences, influence);
    }
    g_ptr_array_sort(influences, larger_influence_first);
    for (guint i = 0; i < influences->len; i++) {
        struct influence *influence = influences->pdata[i];
        GPtrArray *variables = influence->live_ins;
        bool all_free = true;
        for (guint k = 0; k < variables->len; k++)
            all_free &= is_unsettled(live_ins_find(live_ins, variables->pdata[k]));
        if (!all_free) {
            influence_free(influence);
            continue;
        }
        struct selection *selection = selection_new(outline, influence);
        if (!selection)
            continue;
        g_ptr_array_add(live_ins->selections, selection);
        for (guint k = 0; k < variables->len; k++)
            live_ins_find(live_ins, variables->pdata[k])->kind = LIVE_IN_SELECTED;
    }
}

/* Whether the load would give the same value again at the start of the next iteration. */
static bool can_reload(const struct loop *loop, LLVMValueRef load)
{
    bool is_last_effect = LLVMGetInstructionParent(load) == loop->latch;
    for (LLVMValueRef later = load; later && is_last_effect; later = LLVMGetNextInstruction(later))
        is_last_effect = !bridge_has_side_effects(later);
    return bridge_plain_address(load) && (is_last_effect || !loop_may_overwrite(loop, load));
}

/* Whether `value`, of one iteration, follows from the live-ins of the next, which join `sources`.
 */
static bool is_derivable(const struct live_ins *live_ins, const struct loop *loop,
                         const struct live_in *goal, LLVMValueRef value, unsigned depth,
                         GPtrArray *sources)
{
    if (!loop_defines(loop, value))
        return true;
    for (unsigned i = 0; i < live_ins->count; i++) {
        struct live_in *source = &live_ins->all[i];
        if (source != goal && source->kind == LIVE_IN_PREDICTED &&
            (value == source->next || (value == source->phi && source->step))) {
            g_ptr_array_add(sources, source);
            return true;
        }
    }
    if (depth == DEEPEST_DERIVATION || LLVMIsAPHINode(value) ||
        !(LLVMIsALoadInst(value) ? can_reload(loop, value) : bridge_is_speculatable(value)))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_derivable(live_ins, loop, goal, LLVMGetOperand(value, i), depth + 1, sources))
            return false;
    return true;
}

static void try_derivation(struct live_ins *live_ins, const struct loop *loop,
                           struct live_in *live_in)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    if (!is_derivable(live_ins, loop, live_in, live_in->next, 0, sources))
        return;
    live_in->kind = LIVE_IN_DERIVED;
    for (guint i = 0; i < sources->len; i++)
        ((struct live_in *)sources->pdata[i])->is_source = true;
}

/* Lower ranks come first. The loop compares only the first word of a row in every iteration, so
 * that should be a value that no two iterations share. */
static unsigned rank(const struct live_in *live_in, const struct loop *loop)
{
    LLVMTypeRef type = LLVMTypeOf(live_in->phi);
    bool is_pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    bool is_conditional = LLVMIsAPHINode(live_in->next) || LLVMIsASelectInst(live_in->next);
    if (live_in->kind != LIVE_IN_PREDICTED)
        return 8 + live_in->kind;
    if (live_in->step)
        return 0;
    if (is_pointer && loop_dereferences(loop, live_in->phi, loop->latch))
        return 1 + is_conditional;
    if (is_pointer ||
        (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) > 8))
        return 3 + is_conditional;
    return 5;
}

static int lower_rank_first(const void *a, const void *b, void *loop)
{
    return (int)rank(a, loop) - (int)rank(b, loop);
}

static void classify(struct live_ins *live_ins, const struct outline *outline)
{
    struct live_in *all = live_ins->all, *end = all + live_ins->count;
    for (struct live_in *live_in = all; live_in < end; live_in++)
        if (!live_in->step)
            try_arithmetic(live_ins, outline, live_in);
    find_selections(live_ins, outline);
    live_ins->counted = true;
    for (struct live_in *live_in = all; live_in < end; live_in++) {
        if (!live_in->step && is_unsettled(live_in))
            try_arithmetic(live_ins, outline, live_in);
        if (!live_in->step && is_unsettled(live_in))
            try_derivation(live_ins, outline->loop, live_in);
        live_ins->counted &= live_in->step || live_in->kind != LIVE_IN_PREDICTED;
    }
    /* A chunk that starts from a prediction does not know its trip number. */
    for (struct live_in *live_in = all; live_in < end; live_in++) {
        if (live_in->step && live_ins->counted && live_in->kind == LIVE_IN_PREDICTED)
            live_in->kind = LIVE_IN_INDUCTION;
        else if (live_in->step && is_unsettled(live_in))
            try_arithmetic(live_ins, outline, live_in);
    }
}

struct live_ins *live_ins_new(const struct outline *outline)
{
    const struct loop *loop = outline->loop;
    g_autoptr(GPtrArray) phis = ir_phis(loop->header);
    struct live_ins *live_ins = g_new(struct live_ins, 1);
    *live_ins = (struct live_ins){
        .all = g_new(struct live_in, phis->len),
        .count = phis->len,
        .selections = g_ptr_array_new_with_free_func((GDestroyNotify)selection_free),
    };
    for (guint i = 0; i < phis->len; i++) {
        LLVMValueRef phi = phis->pdata[i];
        live_ins->all[i] = (struct live_in){
            .phi = phi,
            .first = ir_incoming(phi, loop->preheader),
            .next = ir_incoming(phi, loop->latch),
            .step = loop_expand_step(loop, phi),
        };
    }
    classify(live_ins, outline);
    g_qsort_with_data(live_ins->all, (int)live_ins->count, sizeof(struct live_in), lower_rank_first,
                      (void *)loop);
    live_ins->has_cursor = !live_ins->counted && rank(&live_ins->all[0], loop) <= 1;
    return live_ins;
}

static int earlier_kind_first(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return (int)((const struct live_in *)a)->kind - (int)((const struct live_in *)b)->kind;
}

void live_ins_count_trips(struct live_ins *live_ins)
{
    for (unsigned i = 0; i < live_ins->count; i++) {
        if (live_ins->all[i].step && live_ins->all[i].kind == LIVE_IN_PREDICTED) {
            live_ins->all[i].kind = LIVE_IN_INDUCTION;
            live_ins->counted = true;
            live_ins->has_cursor = false;
        }
    }
    g_qsort_with_data(live_ins->all, (int)live_ins->count, sizeof(struct live_in),
                      earlier_kind_first, NULL);
}

void live_ins_free(struct live_ins *live_ins)
{
    for (unsigned i = 0; i < live_ins->count; i++)
        if (live_ins->all[i].arithmetic)
            arithmetic_free(live_ins->all[i].arithmetic);
    g_ptr_array_unref(live_ins->selections);
    g_free(live_ins->all);
    g_free(live_ins);
}

char *live_ins_describe(const struct live_ins *live_ins)
{
    static const char *const names[] = {
        [LIVE_IN_PREDICTED] = "predicted",
        [LIVE_IN_INDUCTION] = "induction",
        [LIVE_IN_DERIVED] = "derived",
    };
    GString *text =
        g_string_new(live_ins->counted ? "split by trip number" : "split by prediction");
    const char *separator = "; live-ins: ";
    for (unsigned i = 0; i < live_ins->count; i++) {
        const struct live_in *live_in = &live_ins->all[i];
        if (live_in->kind == LIVE_IN_SELECTED)
            continue;
        g_string_append_printf(text, "%s%s", separator,
                               live_in->arithmetic ? arithmetic_name(live_in->arithmetic)
                                                   : names[live_in->kind]);
        separator = ", ";
    }
    for (guint i = 0; i < live_ins->selections->len; i++) {
        const struct selection *selection = live_ins->selections->pdata[i];
        unsigned keys = selection->keys->len;
        g_string_append_printf(text, "%sselection of %u by %u key%s", separator,
                               selection_size(selection), keys, keys == 1 ? "" : "s");
        separator = ", ";
    }
    return g_string_free(text, false);
}

LLVMValueRef live_in_advance(const struct emitter *emitter, const struct live_in *live_in,
                             LLVMValueRef from, LLVMValueRef trips, bool backwards)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef step = emit_input(emitter, live_in->step);
    LLVMValueRef distance = LLVMBuildMul(
        builder, step, LLVMBuildIntCast2(builder, trips, LLVMTypeOf(step), false, ""), "");
    if (backwards)
        distance = LLVMBuildNeg(builder, distance, "");
    if (LLVMGetTypeKind(LLVMTypeOf(from)) != LLVMPointerTypeKind)
        return LLVMBuildAdd(builder, from, distance, "");
    return LLVMBuildGEP2(builder, LLVMInt8TypeInContext(ir_context(from)), from, &distance, 1, "");
}
