/* The qualitative analysis. Code for the coprocessor can call no library, not even the compiler's,
 * and can read no table that the back end would put in main memory. */
#include "compiler-support/coproc/paths.h"

#include "compiler-support/loops/words.h"

static const char *const intrinsics[] = {
    "llvm.annotation",
    "llvm.abs",
    "llvm.smin",
    "llvm.smax",
    "llvm.umin",
    "llvm.umax",
    "llvm.sadd.sat",
    "llvm.uadd.sat",
    "llvm.ssub.sat",
    "llvm.usub.sat",
    "llvm.fshl",
    "llvm.fshr",
    "llvm.bitreverse",
    "llvm.bswap",
    "llvm.ctpop",
    "llvm.ctlz",
    "llvm.cttz",
    "llvm.fabs",
    "llvm.copysign",
    "llvm.fma",
    "llvm.fmuladd",
    "llvm.sqrt",
    "llvm.minnum",
    "llvm.maxnum",
    "llvm.is.fpclass",
    "llvm.expect",
    "llvm.sadd.with.overflow",
    "llvm.uadd.with.overflow",
    "llvm.ssub.with.overflow",
    "llvm.usub.with.overflow",
    "llvm.smul.with.overflow",
    "llvm.umul.with.overflow",
    "llvm.floor",
    "llvm.ceil",
    "llvm.trunc",
    "llvm.round",
    "llvm.scmp",
    "llvm.ucmp",
};

static bool is_named(LLVMValueRef value, const char *name)
{
    size_t length = 0;
    return g_str_equal(LLVMGetValueName2(value, &length), name);
}

bool paths_is_square_root(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_is_call(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    if (!callee || !LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee) ||
        LLVMGetNumArgOperands(instruction) != 1 ||
        LLVMTypeOf(LLVMGetOperand(instruction, 0)) != LLVMTypeOf(instruction))
        return false;
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(instruction));
    return (kind == LLVMDoubleTypeKind && is_named(callee, "sqrt")) ||
           (kind == LLVMFloatTypeKind && is_named(callee, "sqrtf"));
}

static const char *type_lack(const struct machine *machine, LLVMValueRef value, bool is_plain)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    switch (LLVMGetTypeKind(type)) {
    case LLVMFloatTypeKind:
        return machine->coproc_single ? NULL : "single-precision floating point";
    case LLVMDoubleTypeKind:
        return machine->coproc_double ? NULL : "double-precision floating point";
    case LLVMHalfTypeKind:
    case LLVMBFloatTypeKind:
    case LLVMFP128TypeKind:
        return "half or quadruple precision";
    case LLVMVectorTypeKind:
        return "vectors";
    case LLVMIntegerTypeKind:
        return is_plain || words_needed(type) == 1 ? NULL : "that operation on 128 bits";
    default:
        return LLVMIsAGlobalVariable(value) && LLVMIsThreadLocal(value) ? "thread-local data"
                                                                        : NULL;
    }
}

static bool is_copy_or_fill(LLVMValueRef call)
{
    return LLVMIsAMemIntrinsic(call) && LLVMIsNull(LLVMGetOperand(call, 3));
}

static char *call_lack(LLVMValueRef call)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee))
        return g_strdup("inline assembly");
    bool is_known = ir_is_annotation(call) || is_copy_or_fill(call) || paths_is_square_root(call);
    for (size_t i = 0; i < G_N_ELEMENTS(intrinsics); i++)
        is_known |= ir_is_intrinsic(call, intrinsics[i]);
    if (is_known || !LLVMIsAFunction(callee))
        return NULL;
    size_t length = 0;
    const char *name = LLVMGetValueName2(callee, &length);
    if (LLVMIsDeclaration(callee))
        return g_strdup_printf("the library and its system calls (%s)", name);
    LLVMTypeRef type = LLVMGlobalGetValueType(callee);
    if (LLVMIsFunctionVarArg(type) || type != LLVMGetCalledFunctionType(call))
        return g_strdup_printf("a prototype with fixed arguments for %s", name);
    return NULL;
}

char *paths_lack(const struct machine *machine, LLVMValueRef instruction)
{
    bool is_plain = true;
    switch (ir_opcode(instruction)) {
    case LLVMLoad:
    case LLVMStore:
        if (!bridge_plain_address(instruction))
            return g_strdup("volatile or atomic accesses");
        break;
    case LLVMAtomicCmpXchg:
    case LLVMAtomicRMW:
    case LLVMFence:
        return g_strdup("volatile or atomic accesses");
    case LLVMAlloca:
        return bridge_is_static_alloca(instruction) ? NULL : g_strdup("variable-length arrays");
    case LLVMFRem:
        return g_strdup("the library and its system calls (fmod)");
    case LLVMIndirectBr:
    case LLVMCallBr:
    case LLVMInvoke:
    case LLVMLandingPad:
    case LLVMResume:
    case LLVMVAArg:
        return g_strdup("computed gotos, exceptions and variable arguments");
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
    case LLVMFPToUI:
    case LLVMFPToSI:
    case LLVMUIToFP:
    case LLVMSIToFP:
        is_plain = false;
        break;
    default:
        break;
    }
    const char *lack = type_lack(machine, instruction, is_plain);
    for (int i = 0; !lack && i < LLVMGetNumOperands(instruction); i++)
        lack = type_lack(machine, LLVMGetOperand(instruction, i), is_plain);
    if (lack)
        return g_strdup(lack);
    return LLVMIsACallInst(instruction) ? call_lack(instruction) : NULL;
}
