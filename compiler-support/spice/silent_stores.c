/* A walk that refreshes its nodes mostly stores what is already there. That is free on one core,
 * but with several each such store takes the line from the caches of the threads whose nodes share
 * it. So the threads store to the node that they visit only what differs. */
#include "compiler-support/spice/chunk.h"

/* The pointer, carried around some loop, whose field `access` reads or writes; or NULL. */
static LLVMValueRef visited_node(const struct loop *loop, LLVMValueRef access)
{
    LLVMValueRef address = bridge_plain_address(access);
    LLVMValueRef node = address ? bridge_strip_constant_offsets(address) : NULL;
    return LLVMIsAPHINode(node) && loop_defines(loop, node) ? node : NULL;
}

/* A field that the loop also reads is being updated, and its stores are seldom silent. If it reads
 * nothing of the node, the comparison would wait for a miss that the store does not. */
static bool may_be_silent(const struct loop *loop, GPtrArray *instructions, LLVMValueRef store)
{
    LLVMValueRef node = visited_node(loop, store);
    LLVMTypeRef type = ir_access_type(store);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (!node || words_needed(type) != 1 ||
        (kind != LLVMIntegerTypeKind && kind != LLVMPointerTypeKind))
        return false;
    bool reads_node = false;
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef load = LLVMIsALoadInst(instructions->pdata[i]);
        if (!load || visited_node(loop, load) != node)
            continue;
        if (bridge_plain_address(load) == bridge_plain_address(store))
            return false;
        reads_node = true;
    }
    return reads_node;
}

GPtrArray *silent_stores_find(const struct loop *loop)
{
    GPtrArray *stores = g_ptr_array_new();
    g_autoptr(GPtrArray) instructions = ir_instructions(loop->blocks);
    for (guint i = 0; i < instructions->len; i++)
        if (LLVMIsAStoreInst(instructions->pdata[i]) &&
            may_be_silent(loop, instructions, instructions->pdata[i]))
            g_ptr_array_add(stores, instructions->pdata[i]);
    return stores;
}

void silent_stores_skip(LLVMValueRef store)
{
    LLVMBasicBlockRef before = LLVMGetInstructionParent(store);
    LLVMBasicBlockRef after = bridge_split_block(LLVMGetNextInstruction(store));
    LLVMBasicBlockRef storing = bridge_split_block(store);
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(before);
    g_autoptr(Builder) builder = ir_builder_before(jump);
    /* Volatile, as the field may be uninitialised and its real bits decide. */
    LLVMValueRef old =
        LLVMBuildLoad2(builder, ir_access_type(store), bridge_plain_address(store), "");
    LLVMSetAlignment(old, LLVMGetAlignment(store));
    LLVMSetVolatile(old, true);
    LLVMValueRef differs = LLVMBuildICmp(builder, LLVMIntNE, old, LLVMGetOperand(store, 0), "");
    LLVMBuildCondBr(builder, LLVMBuildFreeze(builder, differs, ""), storing, after);
    LLVMInstructionEraseFromParent(jump);
}
