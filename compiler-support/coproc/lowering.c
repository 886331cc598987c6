#include "compiler-support/coproc/lowering.h"

#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/schedule.h"
#include "compiler-support/loops/words.h"

#include <string.h>

/* Moves units of `type` at the offsets from `first` up to `end`, or else down from `end`. */
static void add_move_loop(LLVMValueRef call, LLVMTypeRef type, LLVMValueRef first, LLVMValueRef end,
                          bool goes_down)
{
    LLVMBasicBlockRef before = LLVMGetInstructionParent(call), after = bridge_split_block(call);
    LLVMBasicBlockRef body = LLVMInsertBasicBlockInContext(ir_context(call), after, "");
    g_autoptr(Builder) builder = ir_builder_instead_of_terminator(before);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, first, end, ""), body, after);
    LLVMPositionBuilderAtEnd(builder, body);
    LLVMValueRef phi = LLVMBuildPhi(builder, words_type(call), "");
    int64_t size = LLVMGetIntTypeWidth(type) / 8;
    LLVMValueRef next =
        LLVMBuildNSWAdd(builder, phi, words_constant(call, goes_down ? -size : size), "");
    LLVMValueRef offset = goes_down ? next : phi, unit = LLVMGetOperand(call, 1);
    LLVMTypeRef byte = LLVMInt8TypeInContext(ir_context(call));
    if (LLVMIsAMemSetInst(call))
        unit = LLVMBuildMul(builder, LLVMBuildZExt(builder, unit, type, ""),
                            LLVMConstInt(type, UINT64_MAX / UINT8_MAX, false), "");
    else
        unit =
            LLVMBuildLoad2(builder, type, LLVMBuildGEP2(builder, byte, unit, &offset, 1, ""), "");
    LLVMBuildStore(builder, unit,
                   LLVMBuildGEP2(builder, byte, LLVMGetOperand(call, 0), &offset, 1, ""));
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntNE, next, goes_down ? first : end, ""),
                    body, after);
    ir_add_incoming(phi, goes_down ? end : first, before);
    ir_add_incoming(phi, next, body);
}

/* Local memory takes words at any address. */
static void expand_move(LLVMValueRef call)
{
    g_autoptr(Builder) builder = ir_builder_before(call);
    LLVMTypeRef word = words_type(call), byte = LLVMInt8TypeInContext(ir_context(call));
    LLVMValueRef zero = words_constant(call, 0), down = zero;
    LLVMValueRef up = LLVMBuildZExt(builder, LLVMGetOperand(call, 2), word, "");
    if (LLVMIsAMemMoveInst(call)) {
        LLVMValueRef lead =
            LLVMBuildPtrDiff2(builder, byte, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), "");
        down = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, lead, up, ""), up, zero,
                               "");
        up = LLVMBuildSub(builder, up, down, "");
    }
    LLVMValueRef whole = LLVMBuildAnd(builder, up, words_constant(call, -sizeof(uint64_t)), "");
    add_move_loop(call, word, zero, whole, false);
    add_move_loop(call, byte, whole, up, false);
    if (down != zero)
        add_move_loop(call, byte, zero, down, true);
    LLVMInstructionEraseFromParent(call);
}

static void add_text_attribute(LLVMValueRef function, const char *name, const char *value)
{
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(ir_context(function), name, strlen(name), value, strlen(value)));
}

void lowering_restrict(LLVMValueRef code)
{
    add_text_attribute(code, "no-builtins", "");
    add_text_attribute(code, "no-jump-tables", "true");
    ir_add_attribute(code, "null_pointer_is_valid");
}

static void expand_moves(LLVMValueRef code)
{
    g_autoptr(GPtrArray) all = function_instructions(code);
    for (guint i = 0; i < all->len; i++)
        if (LLVMIsAMemIntrinsic(all->pdata[i]))
            expand_move(all->pdata[i]);
}

void lowering_prepare(LLVMValueRef code)
{
    expand_moves(code);
    g_autoptr(GPtrArray) all = function_instructions(code);
    for (guint i = 0; i < all->len; i++)
        if (ir_is_intrinsic(all->pdata[i], "llvm.assume"))
            LLVMInstructionEraseFromParent(all->pdata[i]);
}

/* The back end would use a table. */
static LLVMValueRef count_trailing_zeros(LLVMBuilderRef builder, LLVMValueRef value)
{
    LLVMValueRef below =
        LLVMBuildAnd(builder, LLVMBuildNot(builder, value, ""),
                     LLVMBuildAdd(builder, value, LLVMConstAllOnes(LLVMTypeOf(value)), ""), "");
    return build_intrinsic(builder, "llvm.ctpop", &below, 1);
}

/* As the back end does it, but without its constant in main memory. */
static LLVMValueRef round_to_integer(LLVMBuilderRef builder, LLVMValueRef value, const char *mode)
{
    LLVMTypeRef type = LLVMTypeOf(value), word = words_type(value);
    g_autofree char *text = g_strdup_printf(
        "fcvt.l.%c $0, $1, %s", LLVMGetTypeKind(type) == LLVMFloatTypeKind ? 's' : 'd', mode);
    LLVMValueRef is_small =
        LLVMBuildFCmp(builder, LLVMRealOLT, build_intrinsic(builder, "llvm.fabs", &value, 1),
                      LLVMConstReal(type, 0x1p52), "");
    LLVMValueRef safe = LLVMBuildSelect(builder, is_small, value, LLVMConstNull(type), "");
    LLVMValueRef parts[] = {
        LLVMBuildSIToFP(builder, build_assembly(builder, text, "=r,f", word, &safe, 1), type, ""),
        value};
    return LLVMBuildSelect(builder, is_small, build_intrinsic(builder, "llvm.copysign", parts, 2),
                           value, "");
}

static void expand_intrinsic(LLVMValueRef call)
{
    static const char *const roundings[][2] = {
        {"llvm.floor", "rdn"}, {"llvm.ceil", "rup"}, {"llvm.trunc", "rtz"}, {"llvm.round", "rmm"}};
    g_autoptr(Builder) builder = ir_builder_before(call);
    LLVMValueRef result = ir_is_intrinsic(call, "llvm.cttz")
                              ? count_trailing_zeros(builder, LLVMGetOperand(call, 0))
                              : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(roundings); i++)
        if (ir_is_intrinsic(call, roundings[i][0]))
            result = round_to_integer(builder, LLVMGetOperand(call, 0), roundings[i][1]);
    if (!result)
        return;
    LLVMReplaceAllUsesWith(call, result);
    LLVMInstructionEraseFromParent(call);
}

/* Floating-point constants are made from integers as the thread begins. */
static void hide_constants(LLVMValueRef code)
{
    g_autoptr(GPtrArray) all = function_instructions(code);
    g_autoptr(GHashTable) made = g_hash_table_new(NULL, NULL);
    g_autoptr(Builder) builder = ir_builder_before(all->pdata[0]);
    for (guint i = 0; i < all->len; i++) {
        for (int k = 0; k < LLVMGetNumOperands(all->pdata[i]); k++) {
            LLVMValueRef constant = LLVMGetOperand(all->pdata[i], k);
            if (!LLVMIsAConstantFP(constant) || LLVMIsNull(constant))
                continue;
            if (!g_hash_table_contains(made, constant)) {
                LLVMTypeRef type = LLVMTypeOf(constant);
                bool is_single = LLVMGetTypeKind(type) == LLVMFloatTypeKind;
                LLVMValueRef bits = LLVMBuildBitCast(
                    builder, constant, LLVMIntTypeInContext(ir_context(code), is_single ? 32 : 64),
                    "");
                g_hash_table_insert(made, constant,
                                    build_assembly(builder,
                                                   is_single ? "fmv.w.x $0, $1" : "fmv.d.x $0, $1",
                                                   "=f,r", type, &bits, 1));
            }
            LLVMSetOperand(all->pdata[i], k, g_hash_table_lookup(made, constant));
        }
    }
}

void lowering_finish(LLVMModuleRef module, LLVMTargetMachineRef machine)
{
    struct analysis *analysis = analysis_new(module, machine);
    g_autoptr(GPtrArray) functions = ir_defined_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        LLVMValueRef code = functions->pdata[i];
        if (!LLVMGetSection(code) || !g_str_has_prefix(LLVMGetSection(code), THREAD_SECTION))
            continue;
        expand_moves(code);
        schedule_sink_stores(analysis, code);
        g_autoptr(GPtrArray) all = function_instructions(code);
        for (guint k = 0; k < all->len; k++)
            if (LLVMIsAIntrinsicInst(all->pdata[k]))
                expand_intrinsic(all->pdata[k]);
        hide_constants(code);
        checks_lower(code);
    }
    analysis_free(analysis);
    LLVMValueRef memory = local_memory(module);
    LLVMReplaceAllUsesWith(memory, LLVMConstNull(LLVMTypeOf(memory)));
    LLVMDeleteGlobal(memory);
}
