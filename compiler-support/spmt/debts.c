/* Sets a counter's count aside at each join, and adds it back where the stretch ends. */
#include "compiler-support/spmt/counters.h"

static void clear_before(LLVMValueRef place, LLVMValueRef counter)
{
    g_autoptr(Builder) builder = ir_builder_before(place);
    LLVMBuildStore(builder, LLVMConstNull(LLVMGlobalGetValueType(counter)), counter);
}

/* The load is volatile so that no prelude takes it for a value that it could precompute. */
static LLVMValueRef set_aside(LLVMBasicBlockRef block, LLVMValueRef counter)
{
    g_autoptr(Builder) builder = ir_builder_before(LLVMGetBasicBlockTerminator(block));
    LLVMValueRef count = LLVMBuildLoad2(builder, LLVMGlobalGetValueType(counter), counter, "");
    LLVMSetVolatile(count, true);
    clear_before(LLVMGetBasicBlockTerminator(block), counter);
    return count;
}

static void repay(LLVMBasicBlockRef block, LLVMValueRef counter, LLVMValueRef debt)
{
    g_autoptr(Builder) builder = ir_builder_before(LLVMGetBasicBlockTerminator(block));
    LLVMValueRef count = LLVMBuildLoad2(builder, LLVMTypeOf(debt), counter, "");
    LLVMBuildStore(builder, LLVMBuildAdd(builder, count, debt, ""), counter);
}

/* A part of the count may overflow where the whole does not. */
static void drop_assumptions(LLVMValueRef value, GHashTable *seen)
{
    bool continues =
        LLVMIsAPHINode(value) || LLVMIsASelectInst(value) || LLVMIsABinaryOperator(value);
    if (!continues || !g_hash_table_add(seen, value))
        return;
    bridge_drop_poison_flags(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        drop_assumptions(LLVMGetOperand(value, i), seen);
}

void counter_reload(struct counter_copy copy)
{
    g_autoptr(Builder) builder =
        ir_builder_before(ir_first_non_phi(LLVMGetInstructionParent(copy.phi)));
    LLVMReplaceAllUsesWith(copy.phi,
                           LLVMBuildLoad2(builder, LLVMTypeOf(copy.phi), copy.counter, ""));
    LLVMInstructionEraseFromParent(copy.phi);
}

static void privatise_in_loop(LLVMValueRef counter, const struct loop *loop)
{
    LLVMValueRef top = ir_first_non_phi(loop->header);
    g_autoptr(Builder) builder = ir_builder_before(top);
    LLVMValueRef debt = LLVMBuildPhi(builder, LLVMGlobalGetValueType(counter), "debt");
    clear_before(top, counter);
    ir_add_incoming(debt, set_aside(loop->preheader, counter), loop->preheader);
    LLVMValueRef count = set_aside(loop->latch, counter);
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(loop->latch));
    LLVMValueRef next = LLVMBuildAdd(builder, debt, count, "");
    ir_add_incoming(debt, next, loop->latch);
    g_autoptr(GArray) exits = loop_exits(loop);
    for (guint i = 0; i < exits->len; i++) {
        struct edge edge = g_array_index(exits, struct edge, i);
        repay(bridge_split_edge(edge.from, edge.to), counter,
              edge.from == loop->latch ? next : debt);
    }
}

static void privatise_after_join(LLVMValueRef counter, struct analysis *analysis,
                                 struct stretch stretch)
{
    g_autoptr(GPtrArray) blocks = stretch_blocks(analysis, stretch);
    g_autoptr(GHashTable) inside = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < blocks->len; i++)
        g_hash_table_add(inside, blocks->pdata[i]);
    LLVMBasicBlockRef first = LLVMGetInstructionParent(stretch.join);
    LLVMValueRef debt = set_aside(analysis_dominator(analysis, first), counter);
    clear_before(LLVMGetFirstInstruction(first), counter);
    for (guint i = 0; i < blocks->len; i++) {
        LLVMBasicBlockRef block = blocks->pdata[i];
        bool goes_on = false;
        for (unsigned k = 0; k < ir_successors(block); k++)
            goes_on |= g_hash_table_contains(inside, ir_successor(block, k));
        if (!goes_on)
            repay(block, counter, debt);
        for (unsigned k = 0; goes_on && k < ir_successors(block); k++) {
            if (g_hash_table_contains(inside, ir_successor(block, k)))
                continue;
            LLVMBasicBlockRef edge = bridge_split_edge(block, ir_successor(block, k));
            g_hash_table_add(inside, edge);
            repay(edge, counter, debt);
        }
    }
}

void counter_privatise(LLVMValueRef counter, struct analysis *analysis, struct stretch stretch)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (LLVMUseRef use = LLVMGetFirstUse(counter); use; use = LLVMGetNextUse(use))
        if (LLVMIsAStoreInst(LLVMGetUser(use)))
            drop_assumptions(LLVMGetOperand(LLVMGetUser(use), 0), seen);
    LLVMBasicBlockRef block =
        stretch.join ? LLVMGetInstructionParent(stretch.join) : stretch.header;
    analysis_forget(analysis, LLVMGetBasicBlockParent(block));
    if (stretch.join) {
        privatise_after_join(counter, analysis, stretch);
    } else {
        g_autoptr(Loop) loop = loop_new(analysis, stretch.header);
        privatise_in_loop(counter, loop);
    }
}
