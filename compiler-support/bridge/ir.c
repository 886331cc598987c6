#include "compiler-support/bridge/ir.h"

#include <string.h>

LLVMOpcode ir_opcode(LLVMValueRef value)
{
    return LLVMGetInstructionOpcode(value);
}

bool ir_is_intrinsic(LLVMValueRef value, const char *name)
{
    return LLVMIsAIntrinsicInst(value) && LLVMGetIntrinsicID(LLVMGetCalledValue(value)) ==
                                              LLVMLookupIntrinsicID(name, strlen(name));
}

bool ir_is_call(LLVMValueRef instruction)
{
    return (LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction)) &&
           !LLVMIsAIntrinsicInst(instruction) && !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

bool ir_is_annotation(LLVMValueRef instruction)
{
    return ir_is_intrinsic(instruction, "llvm.lifetime.start") ||
           ir_is_intrinsic(instruction, "llvm.lifetime.end") ||
           ir_is_intrinsic(instruction, "llvm.assume") ||
           ir_is_intrinsic(instruction, "llvm.experimental.noalias.scope.decl");
}

LLVMValueRef ir_incoming(LLVMValueRef phi, LLVMBasicBlockRef predecessor)
{
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != predecessor)
        i++;
    return LLVMGetIncomingValue(phi, i);
}

void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef predecessor)
{
    LLVMAddIncoming(phi, &value, &predecessor, 1);
}

void ir_set_incoming(LLVMValueRef phi, LLVMBasicBlockRef predecessor, LLVMValueRef value)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (LLVMGetIncomingBlock(phi, i) == predecessor)
            LLVMSetOperand(phi, i, value);
}

LLVMValueRef ir_first_non_phi(LLVMBasicBlockRef block)
{
    LLVMValueRef instruction = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

LLVMTypeRef ir_access_type(LLVMValueRef access)
{
    return LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
}

unsigned ir_successors(LLVMBasicBlockRef block)
{
    return LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block));
}

LLVMBasicBlockRef ir_successor(LLVMBasicBlockRef block, unsigned index)
{
    return LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), index);
}

void ir_move_loop_hints(LLVMValueRef from, LLVMValueRef to)
{
    static const char name[] = "llvm.loop";
    unsigned kind = LLVMGetMDKindIDInContext(ir_context(from), name, strlen(name));
    LLVMSetMetadata(to, kind, LLVMGetMetadata(from, kind));
    LLVMSetMetadata(from, kind, NULL);
}

void ir_replace_successor(LLVMValueRef terminator, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        if (LLVMGetSuccessor(terminator, i) == from)
            LLVMSetSuccessor(terminator, i, to);
}

GPtrArray *ir_users(LLVMValueRef value)
{
    GPtrArray *users = g_ptr_array_new();
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (!g_ptr_array_find(users, LLVMGetUser(use), NULL))
            g_ptr_array_add(users, LLVMGetUser(use));
    return users;
}

GPtrArray *ir_phis(LLVMBasicBlockRef block)
{
    GPtrArray *phis = g_ptr_array_new();
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        g_ptr_array_add(phis, phi);
    return phis;
}

bool ir_is_defined(LLVMValueRef function)
{
    return !LLVMIsDeclaration(function) &&
           LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage;
}

GPtrArray *ir_defined_functions(LLVMModuleRef module)
{
    GPtrArray *functions = g_ptr_array_new();
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (ir_is_defined(function))
            g_ptr_array_add(functions, function);
    return functions;
}

GPtrArray *ir_blocks(LLVMValueRef function)
{
    GPtrArray *blocks = g_ptr_array_new();
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        g_ptr_array_add(blocks, block);
    return blocks;
}

GPtrArray *ir_instructions(GPtrArray *blocks)
{
    GPtrArray *instructions = g_ptr_array_new();
    for (guint i = 0; i < blocks->len; i++)
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(blocks->pdata[i]); instruction;
             instruction = LLVMGetNextInstruction(instruction))
            g_ptr_array_add(instructions, instruction);
    return instructions;
}

LLVMContextRef ir_context(LLVMValueRef value)
{
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

LLVMBasicBlockRef ir_append_block(LLVMValueRef function, const char *name)
{
    return LLVMAppendBasicBlockInContext(ir_context(function), function, name);
}

LLVMBuilderRef ir_builder_before(LLVMValueRef instruction)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(ir_context(instruction));
    LLVMPositionBuilderBefore(builder, instruction);
    return builder;
}

LLVMBuilderRef ir_builder_at_end(LLVMBasicBlockRef block)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(ir_context(LLVMBasicBlockAsValue(block)));
    LLVMPositionBuilderAtEnd(builder, block);
    return builder;
}

LLVMBuilderRef ir_builder_instead_of_terminator(LLVMBasicBlockRef block)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    LLVMBuilderRef builder = ir_builder_before(terminator); /* which takes its source line */
    LLVMInstructionEraseFromParent(terminator);
    LLVMPositionBuilderAtEnd(builder, block);
    return builder;
}

LLVMValueRef ir_call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *arguments,
                     unsigned count)
{
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, count,
                          "");
}

LLVMValueRef ir_build_assembly(LLVMBuilderRef builder, LLVMTypeRef result, const char *text,
                               const char *constraints, LLVMValueRef operand, bool pure)
{
    LLVMTypeRef operand_type = operand ? LLVMTypeOf(operand) : NULL;
    LLVMTypeRef type = LLVMFunctionType(result, &operand_type, operand != NULL, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                         !pure, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(builder, type, code, &operand, operand != NULL, "");
    bridge_mark_harmless(call, pure);
    return call;
}

LLVMValueRef ir_build_opaque_decrement(LLVMBuilderRef builder, LLVMValueRef value)
{
    return ir_build_assembly(builder, LLVMTypeOf(value), "addi $0, $1, -1", "=r,0", value, true);
}

void ir_continue_if(LLVMBuilderRef builder, LLVMValueRef condition, LLVMBasicBlockRef otherwise)
{
    LLVMBasicBlockRef onward = ir_append_block(LLVMGetBasicBlockParent(otherwise), "");
    LLVMBuildCondBr(builder, condition, onward, otherwise);
    LLVMPositionBuilderAtEnd(builder, onward);
}

LLVMValueRef ir_add_slot(LLVMValueRef function, LLVMTypeRef type)
{
    g_autoptr(Builder) builder =
        ir_builder_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    return LLVMBuildAlloca(builder, type, "");
}

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void ir_add_attribute(LLVMValueRef function, const char *name)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(ir_context(function), attribute_kind(name), 0));
}

void ir_add_call_attribute(LLVMValueRef call, const char *name)
{
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(ir_context(call), attribute_kind(name), 0));
}

bool ir_has_attribute(LLVMValueRef function, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

bool loop_has_block(const struct loop *loop, LLVMBasicBlockRef block)
{
    return g_hash_table_contains(loop->block_set, block);
}

bool loop_defines(const struct loop *loop, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && loop_has_block(loop, LLVMGetInstructionParent(value));
}

bool loop_is_available(const struct loop *loop, LLVMValueRef value, LLVMBasicBlockRef block)
{
    return !LLVMIsAInstruction(value) ||
           loop_dominates(loop, LLVMGetInstructionParent(value), block);
}

bool loop_dereferences(const struct loop *loop, LLVMValueRef pointer, LLVMBasicBlockRef block)
{
    if (LLVMIsAConstant(pointer))
        return LLVMIsAGlobalVariable(pointer) && !LLVMIsDeclaration(pointer);
    g_autoptr(GPtrArray) users = ir_users(pointer);
    for (guint i = 0; i < users->len; i++) {
        LLVMValueRef user = users->pdata[i];
        if (bridge_plain_address(user) == pointer) {
            if (loop_is_available(loop, user, block) ||
                (loop_has_block(loop, block) && loop_is_available(loop, user, loop->latch)))
                return true;
        } else if (LLVMIsAGetElementPtrInst(user) &&
                   bridge_strip_constant_offsets(user) == bridge_strip_constant_offsets(pointer) &&
                   loop_dereferences(loop, user, block)) {
            return true;
        }
    }
    return false;
}

GArray *ir_edges_out(GPtrArray *blocks, GHashTable *inside)
{
    GArray *exits = g_array_new(false, false, sizeof(struct edge));
    for (guint i = 0; i < blocks->len; i++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(blocks->pdata[i]);
        for (unsigned k = 0; k < LLVMGetNumSuccessors(terminator); k++) {
            struct edge edge = {blocks->pdata[i], LLVMGetSuccessor(terminator, k)};
            if (!g_hash_table_contains(inside, edge.to) && g_hash_table_add(seen, edge.to))
                g_array_append_val(exits, edge);
        }
    }
    return exits;
}
