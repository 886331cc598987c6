#include "compiler-support/spmt/late.h"

bool late_can_sink(LLVMValueRef instruction)
{
    return !LLVMIsAPHINode(instruction) && bridge_is_pure(instruction);
}

/* Adds users before what they use. */
static void collect(struct analysis *analysis, LLVMValueRef value, LLVMBasicBlockRef fence,
                    GHashTable *seen, GPtrArray *order)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (late_can_sink(user) &&
            analysis_dominates(analysis, fence, LLVMGetInstructionParent(user)) &&
            g_hash_table_add(seen, user)) {
            collect(analysis, user, fence, seen, order);
            g_ptr_array_add(order, user);
        }
    }
}

static LLVMValueRef outside_loops(struct analysis *analysis, LLVMValueRef place,
                                  LLVMBasicBlockRef home)
{
    LLVMBasicBlockRef block = analysis_leave_loops(analysis, LLVMGetInstructionParent(place), home);
    return block == LLVMGetInstructionParent(place) ? place : LLVMGetBasicBlockTerminator(block);
}

/* The last place that comes before every use, and in no loop that `home` is not in. */
static LLVMValueRef latest_place(struct analysis *analysis, LLVMValueRef value,
                                 LLVMBasicBlockRef home)
{
    LLVMValueRef place = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        place = place ? analysis_common_place(analysis, place, bridge_place_of_use(use))
                      : bridge_place_of_use(use);
    return place ? outside_loops(analysis, place, home) : NULL;
}

void late_sink_uses(struct analysis *analysis, GPtrArray *values, LLVMBasicBlockRef fence)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = 0; i < values->len; i++)
        collect(analysis, values->pdata[i], fence, seen, order);
    for (guint i = 0; i < order->len; i++) {
        LLVMValueRef place =
            latest_place(analysis, order->pdata[i], LLVMGetInstructionParent(order->pdata[i]));
        if (place)
            bridge_move_before(order->pdata[i], place);
    }
}

static void store_before(LLVMValueRef place, LLVMValueRef value, LLVMValueRef slot)
{
    g_autoptr(Builder) builder = ir_builder_before(place);
    LLVMSetVolatile(LLVMBuildStore(builder, value, slot), true);
}

/* The loads are volatile, or the optimiser would make the slot a register again. */
static GPtrArray *load_at_uses(struct analysis *analysis, LLVMValueRef phi, LLVMValueRef slot)
{
    GPtrArray *loads = g_ptr_array_new();
    g_autoptr(GHashTable) by_block = g_hash_table_new(NULL, NULL);
    for (LLVMUseRef use = NULL; (use = LLVMGetFirstUse(phi));) {
        LLVMValueRef place =
            outside_loops(analysis, bridge_place_of_use(use), LLVMGetInstructionParent(phi));
        LLVMBasicBlockRef block = LLVMGetInstructionParent(place);
        LLVMValueRef load = g_hash_table_lookup(by_block, block);
        if (!load) {
            g_autoptr(Builder) builder = ir_builder_before(place);
            load = LLVMBuildLoad2(builder, LLVMTypeOf(phi), slot, "");
            LLVMSetVolatile(load, true);
            g_hash_table_insert(by_block, block, load);
            g_ptr_array_add(loads, load);
        } else if (bridge_comes_before(place, load)) {
            bridge_move_before(load, place);
        }
        bridge_set_use(use, load);
    }
    return loads;
}

/* Such a use comes after the join, when the slot already holds the next value. */
static bool feeds_other_variable(LLVMValueRef phi)
{
    for (LLVMUseRef use = LLVMGetFirstUse(phi); use; use = LLVMGetNextUse(use))
        if (LLVMGetInstructionParent(LLVMGetUser(use)) == LLVMGetInstructionParent(phi))
            return true;
    return false;
}

void late_pass_in_slot(struct analysis *analysis, LLVMValueRef phi, LLVMValueRef joined,
                       LLVMBasicBlockRef last)
{
    LLVMBasicBlockRef top = LLVMGetInstructionParent(phi);
    g_autoptr(Loop) loop = loop_new(analysis, top);
    if (feeds_other_variable(phi) || LLVMGetNextUse(LLVMGetFirstUse(joined)) ||
        loop_is_irreducible(loop))
        return;
    LLVMValueRef next = ir_incoming(joined, last);
    LLVMReplaceAllUsesWith(joined, LLVMGetPoison(LLVMTypeOf(joined)));
    LLVMInstructionEraseFromParent(joined);
    LLVMValueRef slot = ir_add_slot(LLVMGetBasicBlockParent(top), LLVMTypeOf(phi));
    LLVMBasicBlockRef preheader = analysis_dominator(analysis, top);
    store_before(LLVMGetBasicBlockTerminator(preheader), ir_incoming(phi, preheader), slot);
    g_autoptr(GPtrArray) loads = load_at_uses(analysis, phi, slot);
    LLVMValueRef early = LLVMIsAPHINode(next) ? ir_first_non_phi(LLVMGetInstructionParent(next))
                                              : LLVMGetNextInstruction(next);
    bool can_be_early = analysis_loop_of(analysis, LLVMGetInstructionParent(next)) == top;
    for (guint i = 0; i < loads->len; i++)
        can_be_early &= loads->pdata[i] != early &&
                        analysis_common_place(analysis, loads->pdata[i], early) == loads->pdata[i];
    store_before(can_be_early ? early : LLVMGetBasicBlockTerminator(last), next, slot);
    LLVMInstructionEraseFromParent(phi);
}
