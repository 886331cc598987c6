#include "compiler-support/choice/reason.h"

/* A value from the segment just before is the one that comes too late. */
static const struct profiled_dependence *worst_dependence(GArray *dependences)
{
    const struct profiled_dependence *worst = NULL;
    for (guint i = 0; i < dependences->len; i++) {
        const struct profiled_dependence *other =
            &g_array_index(dependences, struct profiled_dependence, i);
        if (!worst || other->near_reads > worst->near_reads ||
            (other->near_reads == worst->near_reads && other->reads > worst->reads))
            worst = other;
    }
    return worst;
}

static char *explain_dependence(GArray *dependences)
{
    const struct profiled_dependence *worst = worst_dependence(dependences);
    if (!worst)
        return g_strdup("its trips depend on each other through memory");
    if (worst->is_system_call)
        return g_strdup_printf("its trips make system calls, in %s, which wait for all earlier "
                               "trips; move input and output out of the loop",
                               worst->load_place);
    return g_strdup_printf("a memory dependence would squash its threads: %s reads what an earlier "
                           "trip stored at %s; give each trip its own data, or move that work out "
                           "of the loop",
                           worst->load_place, worst->store_place);
}

/* Where a live-in gets its next value, looking through the joins of branches. */
static LLVMValueRef find_update(const struct loop *loop, LLVMValueRef value, GHashTable *seen)
{
    if (!loop_defines(loop, value) || !g_hash_table_add(seen, value))
        return NULL;
    if (!LLVMIsAPHINode(value))
        return LLVMGetDebugLocLine(value) ? value : NULL;
    LLVMValueRef update = NULL;
    for (unsigned i = 0; !update && i < LLVMCountIncoming(value); i++)
        update = find_update(loop, LLVMGetIncomingValue(value, i), seen);
    return update;
}

/* Such as "its live-ins (set at a.c:3, a.c:7)". */
static char *name_live_ins(const struct loop *loop, GPtrArray *phis)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < phis->len; i++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        LLVMValueRef update = find_update(loop, phis->pdata[i], seen);
        if (!update)
            continue;
        unsigned length = 0;
        const char *text = LLVMGetDebugLocFilename(update, &length);
        g_autofree char *path = g_strndup(length ? text : "", length);
        g_autofree char *file = g_path_get_basename(path);
        g_autofree char *place = g_strdup_printf("%s:%u", file, LLVMGetDebugLocLine(update));
        if (!g_ptr_array_find_with_equal_func(places, place, g_str_equal, NULL))
            g_ptr_array_add(places, g_steal_pointer(&place));
    }
    if (!places->len)
        return g_strdup("its live-ins");
    g_ptr_array_add(places, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)places->pdata);
    return g_strdup_printf("its live-ins (set at %s)", list);
}

static bool has_ordered_sum(const struct loop *loop, GPtrArray *phis)
{
    for (guint i = 0; i < phis->len; i++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        LLVMValueRef update = find_update(loop, phis->pdata[i], seen);
        if (update && (ir_opcode(update) == LLVMFAdd || ir_opcode(update) == LLVMFSub ||
                       ir_is_intrinsic(update, "llvm.fmuladd")))
            return true;
    }
    return false;
}

static char *explain_prediction(const struct loop *loop, const struct loop_profile *counts)
{
    struct spice_survey survey = spice_survey(loop);
    g_autofree char *live_ins = name_live_ins(loop, survey.predicted);
    const char *hint = has_ordered_sum(loop, survey.predicted)
                           ? " (a floating-point sum is one only with -ffast-math)"
                           : "";
    spice_survey_clear(&survey);
    if (counts->invocations == 1)
        return g_strdup_printf("it ran only once, so there was nothing to predict %s from; train "
                               "on an input that repeats it, or have it carry only counters and "
                               "reductions%s",
                               live_ins, hint);
    if (2 * counts->predictable > counts->compared)
        return g_strdup_printf("%s recur, but at other places in each invocation, so its chunks "
                               "would be uneven; keep the order of what it visits",
                               live_ins);
    return g_strdup_printf("%s do not recur from one invocation to the next; have it visit the "
                           "same items each time, and carry only reductions besides%s",
                           live_ins, hint);
}

/* Nothing else matters for a loop that a perfect split would not repay. */
static enum loss decisive_loss(const struct gain *gain)
{
    enum loss greatest = LOSS_OVERHEAD;
    for (enum loss loss = 0; gain->sequential > gain->losses[LOSS_OVERHEAD] && loss < LOSSES;
         loss++)
        if (gain->losses[loss] > gain->losses[greatest])
            greatest = loss;
    return greatest;
}

char *reason_for_loss(const struct loop *loop, const struct profiled_block *header,
                      const struct gain *gain)
{
    switch (decisive_loss(gain)) {
    case LOSS_GRAIN:
        return g_strdup("its trips are too few or too uneven to share out; train on a larger "
                        "input, or split the work into more trips");
    case LOSS_PLANNING:
        if (header->loop.predicts)
            return explain_prediction(loop, &header->loop);
        return g_strdup("its trips are not known on entry, and no earlier invocation is a guide to "
                        "them; give it a bound that it reaches, and no other exit");
    case LOSS_DEPENDENCE:
        return explain_dependence(header->dependences);
    case LOSS_CAPACITY:
        return g_strdup_printf("a chunk would touch about %.0f KB, more than a thread can hold "
                               "speculatively in its L2; work through the data in blocks, or raise "
                               "l2.size",
                               gain->chunk_bytes / 1024);
    case LOSS_SHARING:
        return g_strdup("it does little work on data that the code around it also uses, which "
                        "would have to move between the cores' caches; merge it with that code");
    default:
        return g_strdup_printf("it is too short: an invocation lasts about %.0f cycles, and "
                               "threads would cost it %.0f; train on a larger input, if real ones "
                               "are larger",
                               gain->sequential, gain->losses[LOSS_OVERHEAD]);
    }
}
