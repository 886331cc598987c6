/* The proof of a selection takes one step at a time, from one set of phis to the next. Where a trip
 * offers two candidates in a row, this puts such phis between them. */
#include "compiler-support/loops/step.h"

static void find_versions(const struct loop *loop, GHashTable *versions, LLVMValueRef version)
{
    if (!loop_defines(loop, version) || !g_hash_table_add(versions, version))
        return;
    for (LLVMUseRef use = LLVMGetFirstUse(version); use; use = LLVMGetNextUse(use))
        if (step_passes_on(use))
            find_versions(loop, versions, LLVMGetUser(use));
}

/* Whether the use looks at the incumbent, and does not merely keep it. */
static bool consults(const struct loop *loop, LLVMUseRef use)
{
    LLVMValueRef user = LLVMGetUser(use);
    return loop_defines(loop, user) && (!step_passes_on(use) || step_extremum_predicate(user));
}

/* Where a step that consults `version` begins; NULL if none does, or a junction is already there.
 */
static LLVMValueRef next_step(const struct loop *loop, const struct influence *influence,
                              LLVMValueRef version)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(version);
    if (g_hash_table_contains(influence->steered, block) ||
        (LLVMIsAPHINode(version) && !g_hash_table_contains(influence->rejoined, block)))
        return NULL;
    g_autoptr(GHashTable) readers = g_hash_table_new(NULL, NULL);
    for (LLVMUseRef use = LLVMGetFirstUse(version); use; use = LLVMGetNextUse(use))
        if (consults(loop, use))
            g_hash_table_add(readers, LLVMGetUser(use));
    if (g_hash_table_size(readers) == 0)
        return NULL;
    LLVMValueRef place = version;
    while (!LLVMIsATerminatorInst(place) && !g_hash_table_contains(readers, place))
        place = LLVMGetNextInstruction(place);
    return place;
}

static bool comes_before(const struct loop *loop, LLVMValueRef value, LLVMValueRef place)
{
    for (LLVMValueRef later = place; later; later = LLVMGetNextInstruction(later))
        if (later == value)
            return false;
    return loop_is_available(loop, value, LLVMGetInstructionParent(place));
}

/* LLVM merges two steps that take the same payload into `first || second ? new : old`, or into
 * `first && second ? old : new`. Returns the first step's select, or `select` if it is no such. */
static LLVMValueRef unmerge(const struct loop *loop, GHashTable *versions, LLVMValueRef select,
                            LLVMValueRef place)
{
    LLVMValueRef both = LLVMGetOperand(select, 0);
    unsigned old = ir_opcode(both) == LLVMAnd ? 1 : 2;
    if ((ir_opcode(both) != LLVMOr && ir_opcode(both) != LLVMAnd) ||
        !g_hash_table_contains(versions, LLVMGetOperand(select, old)))
        return select;
    unsigned early = comes_before(loop, LLVMGetOperand(both, 0), place) ? 0 : 1;
    if (comes_before(loop, LLVMGetOperand(both, !early), place))
        return select;
    g_autoptr(Builder) builder = ir_builder_before(select);
    LLVMValueRef first = LLVMInstructionClone(select);
    LLVMSetOperand(first, 0, LLVMGetOperand(both, early));
    LLVMInsertIntoBuilder(builder, first);
    g_hash_table_add(versions, first);
    LLVMSetOperand(select, 0, LLVMGetOperand(both, !early));
    LLVMSetOperand(select, old, first);
    return first;
}

/* Moves the selects of the step before `place` in front of it. */
static void finish_step(const struct loop *loop, GHashTable *versions, LLVMValueRef place)
{
    g_autoptr(Builder) builder = ir_builder_before(place);
    for (LLVMValueRef later = LLVMGetNextInstruction(place), after = NULL; later; later = after) {
        after = LLVMGetNextInstruction(later);
        if (!LLVMIsASelectInst(later) || !g_hash_table_contains(versions, later))
            continue;
        LLVMValueRef select = unmerge(loop, versions, later, place);
        bool is_ready = true;
        for (int i = 0; i < 3; i++)
            is_ready &= comes_before(loop, LLVMGetOperand(select, i), place);
        if (is_ready) {
            LLVMInstructionRemoveFromParent(select);
            LLVMInsertIntoBuilder(builder, select);
        }
    }
}

/* Leads the uses of `version` that lie behind the start of `junction` through a phi there. */
static void lead_through(const struct loop *loop, LLVMValueRef version, LLVMBasicBlockRef from,
                         LLVMBasicBlockRef junction)
{
    LLVMValueRef phi = NULL;
    g_autoptr(Builder) builder = ir_builder_before(LLVMGetFirstInstruction(junction));
    g_autoptr(GPtrArray) users = ir_users(version);
    for (guint i = 0; i < users->len; i++) {
        LLVMValueRef user = users->pdata[i];
        for (int k = 0; k < LLVMGetNumOperands(user); k++) {
            LLVMBasicBlockRef block = LLVMIsAPHINode(user) ? LLVMGetIncomingBlock(user, k)
                                                           : LLVMGetInstructionParent(user);
            if (LLVMGetOperand(user, k) != version || !loop_dominates(loop, junction, block))
                continue;
            if (!phi) {
                phi = LLVMBuildPhi(builder, LLVMTypeOf(version), "");
                ir_add_incoming(phi, version, from);
            }
            LLVMSetOperand(user, k, phi);
        }
    }
}

static void add_junction(struct outline *outline, GHashTable *versions, LLVMValueRef place)
{
    struct loop *old = outline->loop;
    finish_step(old, versions, place);
    LLVMBasicBlockRef from = LLVMGetInstructionParent(place), junction = bridge_split_block(place);
    analysis_forget(old->analysis, outline->function);
    outline->loop = loop_new(old->analysis, old->header);
    loop_free(old);
    g_autoptr(GPtrArray) instructions = ir_instructions(outline->loop->blocks);
    for (guint i = 0; i < instructions->len; i++)
        if (g_hash_table_contains(versions, instructions->pdata[i]) &&
            loop_is_available(outline->loop, instructions->pdata[i], from))
            lead_through(outline->loop, instructions->pdata[i], from, junction);
}

static bool separate_two_steps(struct outline *outline, LLVMValueRef live_in)
{
    struct influence *influence = influence_new(outline->loop, live_in);
    if (!influence)
        return false;
    g_autoptr(GHashTable) versions = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < influence->live_ins->len; i++)
        find_versions(outline->loop, versions, influence->live_ins->pdata[i]);
    g_autoptr(GPtrArray) instructions = ir_instructions(outline->loop->blocks);
    LLVMValueRef place = NULL;
    for (guint i = 0; i < instructions->len && !place; i++)
        if (g_hash_table_contains(versions, instructions->pdata[i]))
            place = next_step(outline->loop, influence, instructions->pdata[i]);
    influence_free(influence);
    if (place)
        add_junction(outline, versions, place);
    return place != NULL;
}

void junctions_add(struct outline *outline)
{
    enum { MOST_STEPS = 16 };
    g_autoptr(GPtrArray) live_ins = ir_phis(outline->loop->header);
    for (guint i = 0; i < live_ins->len; i++)
        for (int steps = 1; steps < MOST_STEPS; steps++)
            if (!separate_two_steps(outline, live_ins->pdata[i]))
                break;
}
