#include "compiler-support/loops/influence.h"

struct spread {
    const struct loop *loop;
    struct influence *influence;
    GPtrArray *pending;
};

static void reach(struct spread *spread, LLVMValueRef value)
{
    if (loop_defines(spread->loop, value) && g_hash_table_add(spread->influence->values, value))
        g_ptr_array_add(spread->pending, value);
}

static void reach_phis(struct spread *spread, LLVMBasicBlockRef block)
{
    g_autoptr(GPtrArray) phis = ir_phis(block);
    for (guint i = 0; i < phis->len; i++)
        reach(spread, phis->pdata[i]);
}

/* Marks the blocks between `block` and `join`, and adds them to `region`. `path` holds those being
 * visited, to find cycles. */
static bool steer(struct spread *spread, LLVMBasicBlockRef block, LLVMBasicBlockRef join,
                  GHashTable *region, GHashTable *path)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    g_hash_table_add(region, block);
    g_hash_table_add(path, block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(terminator, i);
        if (!loop_has_block(spread->loop, next) || loop_dominates(spread->loop, next, block) ||
            g_hash_table_contains(path, next))
            return false;
        if (next == join || g_hash_table_contains(region, next))
            continue;
        reach_phis(spread, next);
        g_hash_table_add(spread->influence->steered, next);
        if (!steer(spread, next, join, region, path))
            return false;
    }
    g_hash_table_remove(path, block);
    return true;
}

/* A phi that gets one value on every way out of the region, such as a count of the candidates, does
 * not depend on the way taken. */
static void reach_differing_phis(struct spread *spread, LLVMBasicBlockRef join, GHashTable *region)
{
    g_autoptr(GPtrArray) phis = ir_phis(join);
    for (guint i = 0; i < phis->len; i++) {
        LLVMValueRef phi = phis->pdata[i], last = NULL;
        for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
            if (!g_hash_table_contains(region, LLVMGetIncomingBlock(phi, edge)))
                continue;
            if (last && last != LLVMGetIncomingValue(phi, edge))
                reach(spread, phi);
            last = LLVMGetIncomingValue(phi, edge);
        }
    }
}

bool influence_is_strcmp(LLVMValueRef value)
{
    LLVMValueRef callee =
        LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
    size_t length = 0;
    return callee && LLVMIsDeclaration(callee) &&
           g_str_equal(LLVMGetValueName2(callee, &length), "strcmp") &&
           !bridge_has_side_effects(value) && LLVMGetNumArgOperands(value) == 2;
}

static bool follow(struct spread *spread, LLVMValueRef value)
{
    if (LLVMIsATerminatorInst(value)) {
        LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
        LLVMBasicBlockRef join = loop_post_dominator(spread->loop, block);
        g_autoptr(GHashTable) path = g_hash_table_new(NULL, NULL);
        g_hash_table_add(spread->influence->rejoined, join);
        g_autoptr(GHashTable) region = g_hash_table_new(NULL, NULL);
        if (!steer(spread, block, join, region, path))
            return false;
        if (join)
            reach_differing_phis(spread, join, region);
        return true;
    }
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        reach(spread, LLVMGetUser(use));
    /* A load of the best so far, as in best->weight, reads what an earlier iteration has read. */
    return LLVMIsAPHINode(value) || bridge_is_speculatable(value) || influence_is_strcmp(value) ||
           (LLVMIsALoadInst(value) && bridge_plain_address(value));
}

/* Whether a test such as `best != NULL`, which fails at first, is all that steers `block`. A chunk
 * passes that test no sooner than sequential code does. */
static bool needs_only_an_incumbent(const struct spread *spread, LLVMBasicBlockRef block)
{
    g_autoptr(GPtrArray) predecessors = bridge_predecessors(block);
    LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(predecessors->pdata[0]));
    if (predecessors->len > 1 || !branch || !LLVMIsConditional(branch) ||
        g_hash_table_contains(spread->influence->steered, predecessors->pdata[0]))
        return false;
    LLVMValueRef test = LLVMIsAICmpInst(LLVMGetCondition(branch));
    LLVMValueRef phi = test ? LLVMIsAPHINode(LLVMGetOperand(test, 0)) : NULL;
    if (!phi || LLVMGetInstructionParent(phi) != spread->loop->header ||
        !LLVMIsAConstant(LLVMGetOperand(test, 1)))
        return false;
    LLVMValueRef first = ir_incoming(phi, spread->loop->preheader);
    bool holds =
        loop_proves(spread->loop, LLVMGetICmpPredicate(test), first, LLVMGetOperand(test, 1));
    return LLVMIsAConstant(first) && LLVMGetSuccessor(branch, holds ? 1 : 0) == block;
}

/* A chunk starts from a worse candidate than sequential code has, so it runs the steered blocks
 * more often. They may read more fields of an object that the iteration reads anyway, or the
 * element of another array that goes with it. */
static bool may_run_in_vain(const struct spread *spread, LLVMValueRef instruction)
{
    if (LLVMIsATerminatorInst(instruction) || influence_reaches(spread->influence, instruction) ||
        bridge_is_speculatable(instruction))
        return true;
    LLVMValueRef address = LLVMIsALoadInst(instruction) ? bridge_plain_address(instruction) : NULL;
    if (!address)
        return false;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    if (needs_only_an_incumbent(spread, block))
        return true;
    while (g_hash_table_contains(spread->influence->steered, block)) {
        g_autoptr(GPtrArray) predecessors = bridge_predecessors(block);
        block = predecessors->pdata[0];
    }
    return loop_dereferences(spread->loop, bridge_strip_constant_offsets(address), block) ||
           loop_is_affine(spread->loop, address);
}

static bool is_harmless(struct spread *spread)
{
    while (spread->pending->len)
        if (!follow(spread, g_ptr_array_steal_index(spread->pending, spread->pending->len - 1)))
            return false;
    g_autoptr(GPtrArray) instructions = ir_instructions(spread->loop->blocks);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
        if (g_hash_table_contains(spread->influence->steered, block) &&
            !may_run_in_vain(spread, instruction))
            return false;
        if (block == spread->loop->header && LLVMIsAPHINode(instruction) &&
            influence_reaches(spread->influence, instruction))
            g_ptr_array_add(spread->influence->live_ins, instruction);
    }
    return true;
}

struct influence *influence_new(const struct loop *loop, LLVMValueRef live_in)
{
    struct influence *influence = g_new(struct influence, 1);
    *influence = (struct influence){g_ptr_array_new(), g_hash_table_new(NULL, NULL),
                                    g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    struct spread spread = {loop, influence, pending};
    reach(&spread, live_in);
    if (is_harmless(&spread))
        return influence;
    influence_free(influence);
    return NULL;
}

void influence_free(struct influence *influence)
{
    g_ptr_array_unref(influence->live_ins);
    g_hash_table_unref(influence->values);
    g_hash_table_unref(influence->steered);
    g_hash_table_unref(influence->rejoined);
    g_free(influence);
}
