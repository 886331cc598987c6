#include "compiler-support/spmt/placeholders.h"

#define PREFIX "spmt.placeholder."

static LLVMValueRef declare(LLVMBuilderRef builder, const char *name, LLVMTypeRef type)
{
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    g_autofree char *full_name = g_strconcat(PREFIX, name, NULL);
    LLVMValueRef function = LLVMGetNamedFunction(module, full_name);
    if (!function) {
        function = LLVMAddFunction(module, full_name, type);
        ir_add_attribute(function, "nounwind");
        ir_add_attribute(function, "nomerge");
    }
    return function;
}

/* The first argument is the point. `operands` may be NULL. */
static LLVMValueRef build(LLVMBuilderRef builder, const char *name, const struct marker *marker,
                          LLVMTypeRef (*result_type)(LLVMContextRef), GPtrArray *operands)
{
    LLVMContextRef context = ir_context(LLVMBasicBlockAsValue(LLVMGetInsertBlock(builder)));
    LLVMTypeRef number = LLVMInt32TypeInContext(context);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, LLVMConstInt(number, marker->thread.point, false));
    if (operands)
        g_ptr_array_extend(arguments, operands, NULL, NULL);
    LLVMTypeRef type = LLVMFunctionType(result_type(context), &number, 1, true);
    return ir_call(builder, declare(builder, name, type), (LLVMValueRef *)arguments->pdata,
                   arguments->len);
}

void placeholder_build_spawn(LLVMBuilderRef builder, const struct marker *marker,
                             LLVMBasicBlockRef onward, LLVMBasicBlockRef prelude)
{
    LLVMValueRef is_child = build(builder, "spawn", marker, LLVMInt1TypeInContext, NULL);
    bridge_mark_harmless(is_child, false);
    bridge_mark_unlikely(LLVMBuildCondBr(builder, is_child, prelude, onward), 1 << 20);
}

/* It may change any memory, so that no value that the child should load comes in a register. */
void placeholder_build_join(LLVMBuilderRef builder, const struct marker *marker, GPtrArray *awaited)
{
    LLVMValueRef call = build(builder, "join", marker, LLVMVoidTypeInContext, awaited);
    ir_add_call_attribute(call, "noduplicate");
    ir_add_call_attribute(call, "willreturn");
}

void placeholder_build_cancel(LLVMBuilderRef builder, const struct marker *marker)
{
    bridge_mark_harmless(build(builder, "cancel", marker, LLVMVoidTypeInContext, NULL), false);
}

void placeholder_build_quit(LLVMBuilderRef builder, const struct marker *marker)
{
    ir_add_call_attribute(build(builder, "quit", marker, LLVMVoidTypeInContext, NULL), "noreturn");
    LLVMBuildUnreachable(builder);
}

void placeholder_build_prelude_end(LLVMBuilderRef builder, const struct marker *marker)
{
    build(builder, "end", marker, LLVMVoidTypeInContext, NULL);
}

LLVMValueRef placeholder_build_unknown(LLVMBuilderRef builder, LLVMTypeRef type)
{
    char *text = LLVMPrintTypeToString(type);
    g_autofree char *name = g_strconcat("unknown.", text, NULL);
    LLVMDisposeMessage(text);
    LLVMValueRef call =
        ir_call(builder, declare(builder, name, LLVMFunctionType(type, NULL, 0, false)), NULL, 0);
    bridge_mark_harmless(call, false);
    return call;
}

/* Where the optimiser has done away with the branch, there is no thread. */
static void lower_spawn(LLVMValueRef call, const struct marker *marker)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(call);
    LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(block));
    if (branch && LLVMIsConditional(branch) && LLVMGetCondition(branch) == call) {
        LLVMBasicBlockRef prelude = ir_successor(block, 0), onward = ir_successor(block, 1);
        g_autoptr(Builder) builder = ir_builder_instead_of_terminator(block);
        marker_build_branch(builder, marker, onward, prelude);
    }
}

static void lower_marker(LLVMValueRef call, const char *name, struct marker marker)
{
    g_autoptr(Builder) builder = ir_builder_before(call);
    if (g_str_equal(name, "spawn")) {
        marker.kind = MARKER_SPAWN;
        lower_spawn(call, &marker);
    } else if (g_str_equal(name, "join")) {
        g_autoptr(GPtrArray) awaited = g_ptr_array_new();
        for (unsigned i = 1; i < LLVMGetNumArgOperands(call); i++)
            if (LLVMIsAInstruction(LLVMGetOperand(call, i)))
                g_ptr_array_add(awaited, LLVMGetOperand(call, i));
        marker.kind = MARKER_JOIN;
        marker_build_join(builder, &marker, awaited);
    } else {
        marker.kind = MARKER_CANCEL;
        marker_build(builder, &marker);
    }
}

static void lower_call(LLVMValueRef call, const char *name, const struct marker *markers)
{
    if (LLVMGetNumArgOperands(call) > 0 && !g_str_equal(name, "end"))
        lower_marker(call, name, markers[LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0))]);
    /* A narrow integer that was left undefined would have to be extended behind the join. */
    LLVMTypeRef type = LLVMTypeOf(call);
    bool is_narrow = LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) < 64;
    if (LLVMGetFirstUse(call))
        LLVMReplaceAllUsesWith(call, is_narrow ? LLVMConstNull(type) : LLVMGetUndef(type));
    LLVMInstructionEraseFromParent(call);
}

void placeholders_lower(LLVMModuleRef module, const struct marker *markers)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        size_t length = 0;
        const char *name = LLVMGetValueName2(function, &length);
        while (g_str_has_prefix(name, PREFIX) && LLVMGetFirstUse(function))
            lower_call(LLVMGetUser(LLVMGetFirstUse(function)), name + strlen(PREFIX), markers);
    }
}
