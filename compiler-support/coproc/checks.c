#include "compiler-support/coproc/checks.h"

#include "compiler-support/coproc/editing.h"
#include "compiler-support/loops/words.h"

#include <string.h>

#define CHECK "llvm.annotation"
#define LOCAL_MEMORY "spmt.local_memory"

enum { CAUSE_OPERAND = 3, MOST_OPERANDS = 3 };

static LLVMValueRef function_at(LLVMBuilderRef builder)
{
    return LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
}

static LLVMValueRef intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef *types,
                              unsigned count)
{
    return LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(function_at(builder)),
                                       LLVMLookupIntrinsicID(name, strlen(name)), types, count);
}

LLVMValueRef build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *operands,
                             unsigned count)
{
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    return ir_call(builder, intrinsic(builder, name, &type, 1), operands, count);
}

LLVMValueRef build_assembly(LLVMBuilderRef builder, const char *text, const char *constraints,
                            LLVMTypeRef result, LLVMValueRef *operands, unsigned count)
{
    LLVMTypeRef word = words_type(function_at(builder)), types[MOST_OPERANDS];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(operands[i]);
    LLVMTypeRef type = LLVMFunctionType(
        result ? result : LLVMVoidTypeInContext(LLVMGetTypeContext(word)), types, count, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                         !result, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(builder, type, code, operands, count, "");
    ir_add_call_attribute(call, "nounwind");
    return call;
}

GPtrArray *function_instructions(LLVMValueRef function)
{
    g_autoptr(GPtrArray) blocks = ir_blocks(function);
    return ir_instructions(blocks);
}

LLVMValueRef local_memory(LLVMModuleRef module)
{
    LLVMValueRef memory = LLVMGetNamedGlobal(module, LOCAL_MEMORY);
    if (memory)
        return memory;
    LLVMTypeRef bytes = LLVMArrayType2(LLVMInt8TypeInContext(LLVMGetModuleContext(module)), 0);
    memory = LLVMAddGlobal(module, bytes, LOCAL_MEMORY);
    LLVMSetAlignment(memory, sizeof(uint64_t));
    return memory;
}

LLVMValueRef check_build(LLVMBuilderRef builder, LLVMValueRef holds, unsigned cause)
{
    LLVMTypeRef types[] = {LLVMTypeOf(holds), LLVMTypeOf(function_at(builder))};
    LLVMValueRef operands[] = {
        holds, LLVMConstNull(types[1]), LLVMConstNull(types[1]),
        LLVMConstInt(LLVMInt32TypeInContext(ir_context(holds)), cause, false)};
    LLVMValueRef check = ir_call(builder, intrinsic(builder, CHECK, types, G_N_ELEMENTS(types)),
                                 operands, G_N_ELEMENTS(operands));
    ir_add_call_attribute(check, "nomerge");
    return check;
}

GPtrArray *checks_find(LLVMValueRef function, unsigned cause)
{
    g_autoptr(GPtrArray) all = function_instructions(function);
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (ir_is_intrinsic(all->pdata[i], CHECK) &&
            LLVMGetIntTypeWidth(LLVMTypeOf(all->pdata[i])) == 1 &&
            LLVMConstIntGetZExtValue(LLVMGetOperand(all->pdata[i], CAUSE_OPERAND)) == cause)
            g_ptr_array_add(found, all->pdata[i]);
    return found;
}

void check_abort_at(LLVMValueRef instruction, enum coproc_cause cause)
{
    g_autoptr(Builder) builder = ir_builder_before(instruction);
    LLVMValueRef number = words_constant(instruction, cause);
    build_assembly(builder, COPROC_ABORT("$0"), "r", NULL, &number, 1);
    editing_cut_off(instruction);
}

bool check_is_abort(LLVMBasicBlockRef block)
{
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    return LLVMIsAUnreachableInst(last) && LLVMGetPreviousInstruction(last);
}

static bool replace_branch(LLVMBasicBlockRef block)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    unsigned count = ir_successors(block), aborts = 0;
    for (unsigned i = 0; i < count; i++)
        aborts += check_is_abort(ir_successor(block, i));
    if (aborts && aborts == count) {
        check_abort_at(branch, COPROC_PATH);
        return true;
    }
    if (!aborts || !LLVMIsABranchInst(branch))
        return false;
    unsigned onward = check_is_abort(ir_successor(block, 0));
    g_autoptr(Builder) builder = ir_builder_before(branch);
    LLVMValueRef condition = LLVMGetCondition(branch);
    check_build(builder, onward ? LLVMBuildNot(builder, condition, "") : condition, COPROC_PATH);
    editing_force_branch(branch, onward);
    return false;
}

void checks_replace_branches(LLVMValueRef function)
{
    g_autoptr(GPtrArray) blocks = bridge_reverse_post_order(function);
    for (bool changed = true; changed;) {
        changed = false;
        for (guint i = blocks->len; i-- > 0;)
            changed |= replace_branch(blocks->pdata[i]);
    }
    editing_remove_dead_blocks(function);
}

/* Sign extension keeps the unsigned order too. */
static LLVMValueRef as_word(LLVMBuilderRef builder, LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind
               ? LLVMBuildPtrToInt(builder, value, words_type(value), "")
               : LLVMBuildSExt(builder, value, words_type(value), "");
}

static void lower(LLVMValueRef check, LLVMValueRef cause)
{
    static const char *const branches[] = {
        [LLVMIntEQ] = "beq",   [LLVMIntNE] = "bne",   [LLVMIntUGT] = "bgtu", [LLVMIntUGE] = "bgeu",
        [LLVMIntULT] = "bltu", [LLVMIntULE] = "bleu", [LLVMIntSGT] = "bgt",  [LLVMIntSGE] = "bge",
        [LLVMIntSLT] = "blt",  [LLVMIntSLE] = "ble"};
    LLVMValueRef holds = LLVMGetOperand(check, 0);
    g_autoptr(Builder) builder = ir_builder_before(check);
    bool compares =
        LLVMIsAICmpInst(holds) && words_needed(LLVMTypeOf(LLVMGetOperand(holds, 0))) == 1;
    if (!LLVMIsAConstantInt(holds) || LLVMIsNull(holds)) {
        LLVMValueRef operands[] = {compares ? as_word(builder, LLVMGetOperand(holds, 0))
                                            : LLVMBuildZExt(builder, holds, words_type(holds), ""),
                                   compares ? as_word(builder, LLVMGetOperand(holds, 1))
                                            : words_constant(holds, 0),
                                   cause};
        g_autofree char *text =
            g_strdup_printf("%s ${0:z}, ${1:z}, 1f\n" COPROC_ABORT("$2") "\n1:",
                            branches[compares ? LLVMGetICmpPredicate(holds) : LLVMIntNE]);
        build_assembly(builder, text, "rJ,rJ,r", NULL, operands, G_N_ELEMENTS(operands));
    }
    LLVMInstructionEraseFromParent(check);
    editing_delete_unused(holds);
}

void checks_lower(LLVMValueRef function)
{
    for (unsigned cause = COPROC_PATH; cause < COPROC_CAUSES; cause++) {
        g_autoptr(GPtrArray) checks = checks_find(function, cause);
        for (guint i = 0; i < checks->len; i++)
            lower(checks->pdata[i], words_constant(function, cause));
    }
}

int64_t access_bytes(LLVMValueRef access)
{
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(access)));
    return (int64_t)LLVMStoreSizeOfType(LLVMGetModuleDataLayout(module), ir_access_type(access));
}

LLVMValueRef add_constant(LLVMModuleRef module, const char *name, LLVMValueRef value)
{
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
}
