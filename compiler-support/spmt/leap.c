#include "compiler-support/spmt/leap.h"

enum { DEEPEST = 16 };

/* Low bits depend only on low bits, so `mask` says how many of the result's are right. */
static bool evaluate(LLVMValueRef value, LLVMValueRef phi, unsigned depth, struct leap *leap)
{
    if (value == phi)
        return true;
    LLVMValueRef constant =
        LLVMIsABinaryOperator(value) ? LLVMIsAConstantInt(LLVMGetOperand(value, 1)) : NULL;
    if (!constant || depth == DEEPEST || !evaluate(LLVMGetOperand(value, 0), phi, depth + 1, leap))
        return false;
    uint64_t number = LLVMConstIntGetZExtValue(constant);
    switch (ir_opcode(value)) {
    case LLVMAdd:
        leap->addend += number;
        return true;
    case LLVMMul:
        leap->factor *= number;
        leap->addend *= number;
        return true;
    case LLVMAnd:
        leap->mask &= number;
        return (number & (number + 1)) == 0;
    default:
        return false;
    }
}

bool leap_of_trip(const struct live_in *live_in, struct leap *leap)
{
    LLVMTypeRef type = LLVMTypeOf(live_in->phi);
    *leap = (struct leap){1, 0, UINT64_MAX};
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64 &&
           evaluate(live_in->next, live_in->phi, 0, leap) &&
           (leap->mask == UINT64_MAX ||
            (ir_opcode(live_in->next) == LLVMAnd &&
             LLVMConstIntGetZExtValue(LLVMGetOperand(live_in->next, 1)) == leap->mask));
}

LLVMValueRef leap_build(struct leap leap, unsigned trips, LLVMBuilderRef builder, LLVMValueRef from)
{
    uint64_t factor = 1, addend = 0;
    for (unsigned i = 0; i < trips; i++) {
        factor *= leap.factor;
        addend = addend * leap.factor + leap.addend;
    }
    LLVMTypeRef type = LLVMTypeOf(from);
    LLVMValueRef product = LLVMBuildMul(builder, from, LLVMConstInt(type, factor, false), "");
    LLVMValueRef sum = LLVMBuildAdd(builder, product, LLVMConstInt(type, addend, false), "");
    return LLVMBuildAnd(builder, sum, LLVMConstInt(type, leap.mask, false), "");
}
