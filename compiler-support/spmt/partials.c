#include "compiler-support/spmt/partials.h"

#include "compiler-support/spmt/replay.h"

/* How a live-in is reduced: by one of these, or not at all. */
struct partial {
    const struct arithmetic *arithmetic;
    const struct selection *selection;
    struct replay *replay;
    /* For a selection's first variable: whether the chunk has selected, at each of the outline's
     * exits and then at its end. NULL if that need not be known. */
    LLVMValueRef *flags;
};

struct partials {
    const struct outline *outline;
    const struct live_ins *live_ins;
    unsigned trips;
    struct partial *all; /* in the order of the live-ins */
};

static unsigned index_of(const struct partials *partials, LLVMValueRef phi)
{
    return live_ins_find(partials->live_ins, phi) - partials->live_ins->all;
}

static unsigned index_of_variable(const struct partials *partials,
                                  const struct selection *selection, unsigned variable)
{
    return index_of(partials, selection->influence->live_ins->pdata[variable]);
}

/* A selection that a NaN can win would have to be run again, which a thread cannot arrange. */
static bool adopt_selections(struct partials *partials)
{
    bool all_adopted = true;
    for (guint i = 0; i < partials->live_ins->selections->len; i++) {
        const struct selection *selection = partials->live_ins->selections->pdata[i];
        all_adopted &= !selection->nan_can_win;
        for (unsigned k = 0; !selection->nan_can_win && k < selection_size(selection); k++)
            partials->all[index_of_variable(partials, selection, k)].selection = selection;
    }
    return all_adopted;
}

struct partials *partials_new(const struct outline *outline, const struct live_ins *live_ins,
                              unsigned trips, unsigned most_words)
{
    struct partials *partials = g_new(struct partials, 1);
    *partials =
        (struct partials){outline, live_ins, trips, g_new0(struct partial, live_ins->count)};
    bool all_selections = adopt_selections(partials);
    for (unsigned i = 0; i < live_ins->count; i++) {
        const struct live_in *live_in = &live_ins->all[i];
        struct partial *partial = &partials->all[i];
        if (live_in->arithmetic && !live_in->step &&
            (all_selections || !live_in->arithmetic->payloads->len))
            partial->arithmetic = live_in->arithmetic;
        if (!partial->arithmetic && !partial->selection && !live_in->step)
            partial->replay = replay_new(outline->loop, live_in->phi);
        if (partial->replay && partial->replay->words * trips > most_words)
            g_clear_pointer(&partial->replay, replay_free);
    }
    return partials;
}

void partials_free(struct partials *partials)
{
    for (unsigned i = 0; i < partials->live_ins->count; i++) {
        g_clear_pointer(&partials->all[i].replay, replay_free);
        g_free(partials->all[i].flags);
    }
    g_free(partials->all);
    g_free(partials);
}

const char *partials_describe(const struct partials *partials, const struct live_in *live_in)
{
    const struct partial *partial = &partials->all[live_in - partials->live_ins->all];
    if (partial->arithmetic)
        return arithmetic_name(partial->arithmetic);
    return partial->selection ? "selected" : partial->replay ? "replayed" : NULL;
}

struct replay_cost partials_replay_cost(const struct partials *partials)
{
    struct replay_cost cost = {0};
    for (unsigned i = 0; i < partials->live_ins->count; i++) {
        const struct replay *replay = partials->all[i].replay;
        cost.most_words = replay ? MAX(cost.most_words, replay->words) : cost.most_words;
        cost.instructions += replay ? replay->operations + replay->words : 0;
    }
    return cost;
}

static bool leads_selection(const struct partials *partials, unsigned index)
{
    const struct selection *selection = partials->all[index].selection;
    return selection && index_of_variable(partials, selection, 0) == index;
}

static LLVMValueRef *build_flags(const struct partials *partials, const struct selection *selection)
{
    guint exits = partials->outline->exits->len;
    LLVMValueRef *flags = g_new(LLVMValueRef, exits + 1);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    LLVMValueRef *variables = (LLVMValueRef *)selection->influence->live_ins->pdata;
    flags[exits] =
        ir_incoming(selection_emit_flag(selection, variables, known), selection->loop->latch);
    for (guint i = 0; i < exits; i++)
        flags[i] = selection_emit_flag(selection, selection->exit_states->pdata[i], known);
    return flags;
}

void partials_prepare(struct partials *partials)
{
    for (unsigned i = 0; i < partials->live_ins->count; i++) {
        struct partial *partial = &partials->all[i];
        if (partial->arithmetic)
            arithmetic_drop_assumptions(partial->arithmetic);
        if (partial->replay)
            replay_record(partial->replay, partials->trips);
        if (leads_selection(partials, i) && partial->selection->witness >= 0)
            partial->flags = build_flags(partials, partial->selection);
    }
}

LLVMValueRef partials_start(const struct partials *partials, LLVMBuilderRef builder,
                            const struct live_in *live_in)
{
    const struct partial *partial = &partials->all[live_in - partials->live_ins->all];
    if (partial->arithmetic)
        return arithmetic_identity(partial->arithmetic);
    if (partial->replay)
        replay_start(partial->replay, builder);
    if (partial->selection &&
        selection_reads(partial->selection, selection_variable(partial->selection, live_in->phi)))
        return live_in->first;
    return LLVMConstNull(LLVMTypeOf(live_in->phi));
}

/* A payload that counts from the chunk's start is made to count from the loop's. */
static LLVMValueRef rebase(const struct partials *partials, LLVMBuilderRef builder,
                           LLVMValueRef *totals, LLVMValueRef phi, LLVMValueRef payload)
{
    for (unsigned i = 0; i < partials->live_ins->count; i++) {
        const struct arithmetic *count = partials->all[i].arithmetic;
        if (count && g_ptr_array_find(count->payloads, phi, NULL))
            return arithmetic_combine(count, builder, totals[i], payload);
    }
    return payload;
}

/* Puts the better of the totals' candidate and the chunk's `versions` into `merged`. */
static void merge_selection(const struct partials *partials, LLVMBuilderRef builder,
                            const struct selection *selection, LLVMValueRef flag,
                            LLVMValueRef *versions, LLVMValueRef *totals, LLVMValueRef *merged)
{
    unsigned count = selection_size(selection);
    g_autofree LLVMValueRef *incumbent = g_new(LLVMValueRef, count);
    g_autofree LLVMValueRef *candidate = g_new(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        incumbent[i] = totals[index_of_variable(partials, selection, i)];
        candidate[i] = rebase(partials, builder, totals, selection->influence->live_ins->pdata[i],
                              versions[i]);
    }
    struct inputs inputs = {.loop = partials->outline->loop};
    struct emitter emitter = {builder, partials->outline->function, &inputs};
    LLVMBasicBlockRef take = ir_append_block(emitter.function, "take");
    LLVMBasicBlockRef keep = ir_append_block(emitter.function, "keep");
    LLVMBasicBlockRef done = ir_append_block(emitter.function, "");
    if (flag)
        ir_continue_if(builder, LLVMBuildIsNotNull(builder, flag, ""), keep);
    selection_emit_choice(selection, &emitter, incumbent, candidate, take, keep, NULL);
    LLVMPositionBuilderAtEnd(builder, take);
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, keep);
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, done);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(incumbent[i]), "");
        ir_add_incoming(phi, candidate[i], take);
        ir_add_incoming(phi, incumbent[i], keep);
        merged[index_of_variable(partials, selection, i)] = phi;
    }
}

static LLVMValueRef merge_arithmetic(const struct partial *partial, LLVMBuilderRef builder,
                                     LLVMValueRef total, LLVMValueRef result)
{
    return partial->replay ? replay_run(partial->replay, builder, total)
                           : arithmetic_combine(partial->arithmetic, builder, total, result);
}

void partials_merge(const struct partials *partials, LLVMBuilderRef builder, LLVMValueRef *totals)
{
    const struct live_in *live_ins = partials->live_ins->all;
    unsigned count = partials->live_ins->count;
    g_autofree LLVMValueRef *before = g_memdup2((void *)totals, count * sizeof *totals);
    for (unsigned i = 0; i < count; i++) {
        const struct partial *partial = &partials->all[i];
        if (partial->arithmetic || partial->replay)
            totals[i] = merge_arithmetic(partial, builder, before[i], live_ins[i].next);
        if (!leads_selection(partials, i))
            continue;
        g_autoptr(GPtrArray) versions = g_ptr_array_new();
        for (unsigned k = 0; k < selection_size(partial->selection); k++)
            g_ptr_array_add(versions,
                            live_ins[index_of_variable(partials, partial->selection, k)].next);
        merge_selection(partials, builder, partial->selection,
                        partial->flags ? partial->flags[partials->outline->exits->len] : NULL,
                        (LLVMValueRef *)versions->pdata, before, totals);
    }
}

/* The index of the live-in that `value` is a partial result of, or -1. */
static int reduction_of(const struct partials *partials, LLVMValueRef value)
{
    for (unsigned i = 0; i < partials->live_ins->count; i++) {
        const struct partial *partial = &partials->all[i];
        if ((partial->replay && g_hash_table_contains(partial->replay->chain, value)) ||
            (partial->arithmetic && g_hash_table_contains(partial->arithmetic->partials, value)))
            return (int)i;
        if (partial->selection && selection_variable(partial->selection, value) >= 0)
            return (int)index_of_variable(partials, partial->selection,
                                          selection_variable(partial->selection, value));
    }
    return -1;
}

static void finish_exit(const struct partials *partials, unsigned index, LLVMValueRef *totals)
{
    LLVMValueRef exit = partials->outline->exits->pdata[index];
    LLVMBasicBlockRef block = LLVMGetInstructionParent(exit), rest = bridge_split_block(exit);
    g_autoptr(Builder) builder = ir_builder_instead_of_terminator(block);
    LLVMValueRef *merged = g_new0(LLVMValueRef, partials->live_ins->count);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(exit); i++) {
        int which = reduction_of(partials, LLVMGetOperand(exit, i));
        if (which < 0)
            continue;
        const struct partial *partial = &partials->all[which];
        if (!merged[which] && partial->selection) {
            const struct partial *leader =
                &partials->all[index_of_variable(partials, partial->selection, 0)];
            merge_selection(partials, builder, partial->selection,
                            leader->flags ? leader->flags[index] : NULL,
                            partial->selection->exit_states->pdata[index], totals, merged);
        } else if (!merged[which]) {
            merged[which] =
                merge_arithmetic(partial, builder, totals[which], LLVMGetOperand(exit, i));
        }
        LLVMSetOperand(exit, i, merged[which]);
    }
    LLVMBuildBr(builder, rest);
    g_free(merged);
}

void partials_finish(const struct partials *partials, LLVMValueRef *totals)
{
    for (guint i = 0; i < partials->outline->exits->len; i++)
        finish_exit(partials, i, totals);
}
