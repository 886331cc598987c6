/* Variables in memory that the loop's body declares. They hold nothing from one trip to the next,
 * so each thread can have its own, and their lines stay in its cache. */
#include "compiler-support/loops/outline.h"

#include <llvm-c/DebugInfo.h>

static bool starts_life(LLVMValueRef value)
{
    return ir_is_intrinsic(value, "llvm.lifetime.start");
}

static bool is_lifetime_marker(LLVMValueRef value)
{
    return starts_life(value) || ir_is_intrinsic(value, "llvm.lifetime.end");
}

static LLVMValueRef marked_variable(LLVMValueRef marker)
{
    return bridge_underlying_object(LLVMGetOperand(marker, 1));
}

/* Whether `end` comes before anything behind one of the loop's exits could use the variable. */
static bool ends_on_leaving(const struct loop *loop, LLVMValueRef end)
{
    for (LLVMValueRef earlier = end; earlier; earlier = LLVMGetPreviousInstruction(earlier))
        if (!is_lifetime_marker(earlier) && !LLVMIsAPHINode(earlier))
            return false;
    g_autoptr(GPtrArray) predecessors = bridge_predecessors(LLVMGetInstructionParent(end));
    return predecessors->len && loop_has_block(loop, predecessors->pdata[0]);
}

/* Outside the loop, only constant offsets may be added to the address. */
static bool is_confined(const struct loop *loop, LLVMValueRef address, LLVMBasicBlockRef start)
{
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        bool confined = false;
        if (loop_defines(loop, user))
            confined = loop_dominates(loop, start, LLVMGetInstructionParent(user));
        else if (is_lifetime_marker(user))
            confined = !starts_life(user) && ends_on_leaving(loop, user);
        else
            confined = LLVMIsAGetElementPtrInst(user) &&
                       bridge_strip_constant_offsets(user) != user &&
                       is_confined(loop, user, start);
        if (!confined)
            return false;
    }
    return true;
}

bool locals_is_private(const struct loop *loop, LLVMValueRef variable)
{
    if (!LLVMIsAAllocaInst(variable) || !LLVMIsAConstant(LLVMGetOperand(variable, 0)))
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use))
        if (starts_life(LLVMGetUser(use)) && loop_defines(loop, LLVMGetUser(use)))
            return is_confined(loop, variable, LLVMGetInstructionParent(LLVMGetUser(use)));
    return false;
}

LLVMValueRef locals_copy(LLVMBuilderRef builder, LLVMValueRef address, GHashTable *copies)
{
    LLVMValueRef copy = g_hash_table_lookup(copies, address);
    if (copy)
        return copy;
    copy = LLVMInstructionClone(address);
    if (!LLVMIsAAllocaInst(address))
        LLVMSetOperand(copy, 0, locals_copy(builder, LLVMGetOperand(address, 0), copies));
    LLVMInsertIntoBuilder(builder, copy);
    LLVMInstructionSetDebugLoc(copy, NULL);
    g_hash_table_insert(copies, address, copy);
    return copy;
}

void locals_extend_lifetimes(const struct loop *loop)
{
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) blocks = ir_blocks(loop->function);
    g_autoptr(GPtrArray) all = ir_instructions(blocks);
    for (guint i = 0; i < all->len; i++)
        if (is_lifetime_marker(all->pdata[i]) && loop_defines(loop, all->pdata[i]) &&
            !locals_is_private(loop, marked_variable(all->pdata[i])))
            g_hash_table_add(shared, marked_variable(all->pdata[i]));
    for (guint i = 0; i < all->len; i++)
        if (is_lifetime_marker(all->pdata[i]) &&
            g_hash_table_contains(shared, marked_variable(all->pdata[i])))
            LLVMInstructionEraseFromParent(all->pdata[i]);
}
