/* An inlined comparison function yields a verdict, which its caller tests against zero. The proof
 * of a selection needs the comparisons of the keys themselves. */
#include "compiler-support/loops/outline.h"

enum { DEEPEST_CHOICE = 8 };

static bool is_exact_difference(LLVMValueRef value)
{
    return ir_opcode(value) == LLVMSub && LLVMGetNSW(value);
}

/* Whether `value` only chooses among differences and constants, as an inlined comparison function's
 * result does. */
static bool is_verdict(const struct loop *loop, LLVMValueRef value, unsigned depth)
{
    if (LLVMIsAConstantInt(value))
        return true;
    if (!loop_defines(loop, value) || depth == DEEPEST_CHOICE)
        return false;
    if (!LLVMIsAPHINode(value) && !LLVMIsASelectInst(value))
        return is_exact_difference(value);
    if (LLVMGetNextUse(LLVMGetFirstUse(value)) ||
        (LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == loop->header))
        return false;
    for (int i = LLVMIsASelectInst(value) ? 1 : 0; i < LLVMGetNumOperands(value); i++)
        if (!is_verdict(loop, LLVMGetOperand(value, i), depth + 1))
            return false;
    return true;
}

/* Whether the verdict stands to zero as `predicate` says. */
static LLVMValueRef test_verdict(LLVMBuilderRef builder, LLVMIntPredicate predicate,
                                 LLVMValueRef verdict)
{
    if (LLVMIsAConstantInt(verdict))
        return LLVMBuildICmp(builder, predicate, verdict, LLVMConstNull(LLVMTypeOf(verdict)), "");
    g_autoptr(Builder) here = ir_builder_before(verdict);
    if (is_exact_difference(verdict))
        return LLVMBuildICmp(here, predicate, LLVMGetOperand(verdict, 0),
                             LLVMGetOperand(verdict, 1), "");
    if (LLVMIsASelectInst(verdict)) {
        LLVMValueRef then = test_verdict(here, predicate, LLVMGetOperand(verdict, 1));
        LLVMValueRef otherwise = test_verdict(here, predicate, LLVMGetOperand(verdict, 2));
        return LLVMBuildSelect(here, LLVMGetOperand(verdict, 0), then, otherwise, "");
    }
    LLVMValueRef phi = LLVMBuildPhi(here, LLVMInt1TypeInContext(ir_context(verdict)), "");
    g_autoptr(GHashTable) tests = g_hash_table_new(NULL, NULL); /* a switch may repeat an edge */
    for (unsigned i = 0; i < LLVMCountIncoming(verdict); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(verdict, i);
        if (!g_hash_table_contains(tests, value))
            g_hash_table_insert(tests, value, test_verdict(here, predicate, value));
        ir_add_incoming(phi, g_hash_table_lookup(tests, value), LLVMGetIncomingBlock(verdict, i));
    }
    return phi;
}

LLVMIntPredicate verdict_predicate(LLVMValueRef test)
{
    LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(test, 1));
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    if (!constant || LLVMGetIntTypeWidth(LLVMTypeOf(constant)) > 64 ||
        (predicate != LLVMIntSLT && predicate != LLVMIntSGT))
        return 0;
    long long number = LLVMConstIntGetSExtValue(constant);
    if (predicate == LLVMIntSLT && number == 1)
        return LLVMIntSLE;
    if (predicate == LLVMIntSGT && number == -1)
        return LLVMIntSGE;
    return number == 0 ? predicate : 0;
}

/* Erases a verdict that nothing uses any more, as it would still count as a use of the keys. */
static void erase_verdict(LLVMValueRef verdict)
{
    if (!LLVMIsAInstruction(verdict) || LLVMGetFirstUse(verdict))
        return;
    if (!is_exact_difference(verdict)) {
        for (int i = LLVMIsASelectInst(verdict) ? 1 : 0; i < LLVMGetNumOperands(verdict); i++) {
            LLVMValueRef operand = LLVMGetOperand(verdict, i);
            LLVMSetOperand(verdict, i, LLVMGetPoison(LLVMTypeOf(operand)));
            erase_verdict(operand);
        }
    }
    LLVMInstructionEraseFromParent(verdict);
}

void verdicts_expose(const struct loop *loop)
{
    g_autoptr(GPtrArray) tests = ir_instructions(loop->blocks);
    for (guint i = tests->len; i-- > 0;)
        if (!LLVMIsAICmpInst(tests->pdata[i]) || !verdict_predicate(tests->pdata[i]))
            g_ptr_array_remove_index(tests, i);
    for (guint i = 0; i < tests->len; i++) {
        LLVMValueRef test = tests->pdata[i], verdict = LLVMGetOperand(test, 0);
        if (!is_verdict(loop, verdict, 0))
            continue;
        g_autoptr(Builder) builder = ir_builder_before(test);
        LLVMReplaceAllUsesWith(test, test_verdict(builder, verdict_predicate(test), verdict));
        LLVMInstructionEraseFromParent(test);
        erase_verdict(verdict);
    }
}
