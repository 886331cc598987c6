#include "compiler-support/loops/arithmetic.h"

#include <math.h>

struct operation {
    const char *name;
    const char *intrinsic;
    LLVMOpcode opcode;
    bool rounds; /* so that only the user's own flags may reorder it */
};

static const struct operation operations[] = {
    {"sum", NULL, LLVMAdd, false},
    {"product", NULL, LLVMMul, false},
    {"bitwise and", NULL, LLVMAnd, false},
    {"bitwise or", NULL, LLVMOr, false},
    {"bitwise xor", NULL, LLVMXor, false},
    {"sum", NULL, LLVMFAdd, true},
    {"product", NULL, LLVMFMul, true},
    {"minimum", "llvm.smin", LLVMCall, false},
    {"maximum", "llvm.smax", LLVMCall, false},
    {"minimum", "llvm.umin", LLVMCall, false},
    {"maximum", "llvm.umax", LLVMCall, false},
    {"minimum", "llvm.minnum", LLVMCall, false},
    {"maximum", "llvm.maxnum", LLVMCall, false},
};

static bool is_partial(const struct arithmetic *arithmetic, LLVMValueRef value)
{
    return g_hash_table_contains(arithmetic->partials, value);
}

/* The opcode that `instruction` applies to its operand `position`. */
static LLVMOpcode applied_opcode(LLVMValueRef instruction, int position)
{
    LLVMOpcode opcode = ir_opcode(instruction);
    if (opcode == LLVMSub && position == 0)
        return LLVMAdd;
    if ((opcode == LLVMFSub && position == 0) ||
        (ir_is_intrinsic(instruction, "llvm.fmuladd") && position == 2))
        return LLVMFAdd;
    /* The || and && of truth values are selects. */
    LLVMTypeRef truth = LLVMInt1TypeInContext(ir_context(instruction));
    if (opcode == LLVMSelect && LLVMGetOperand(instruction, 1) == LLVMConstAllOnes(truth))
        return LLVMOr;
    if (opcode == LLVMSelect && LLVMGetOperand(instruction, 2) == LLVMConstNull(truth))
        return LLVMAnd;
    return opcode;
}

static const struct operation *find_operation(LLVMValueRef instruction, int position)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        const struct operation *operation = &operations[i];
        if (operation->opcode == applied_opcode(instruction, position) &&
            (!operation->intrinsic || ir_is_intrinsic(instruction, operation->intrinsic)) &&
            (!operation->rounds || LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReassoc))
            return operation;
    }
    return NULL;
}

/* A phi or select must choose among partial results, and an operation must take exactly one. */
static bool continues_chain(struct arithmetic *arithmetic, const struct loop *loop,
                            LLVMValueRef live_in, LLVMValueRef instruction)
{
    if (instruction == live_in)
        return is_partial(arithmetic, ir_incoming(live_in, loop->latch));
    int partials = 0, position = 0;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        if (is_partial(arithmetic, LLVMGetOperand(instruction, i))) {
            partials++;
            position = i;
        }
    }
    if (LLVMIsAPHINode(instruction))
        return partials == LLVMGetNumOperands(instruction);
    if (LLVMIsASelectInst(instruction) && partials == 2)
        return !is_partial(arithmetic, LLVMGetOperand(instruction, 0));
    const struct operation *operation = find_operation(instruction, position);
    if (partials != 1 || !operation ||
        (arithmetic->operation && operation != arithmetic->operation))
        return false;
    arithmetic->operation = operation;
    arithmetic->example = instruction;
    return true;
}

static bool is_selected(GPtrArray *selections, LLVMValueRef value)
{
    for (guint i = 0; i < selections->len; i++)
        if (selection_variable(selections->pdata[i], value) >= 0)
            return true;
    return false;
}

static void collect_partials(struct arithmetic *arithmetic, const struct loop *loop,
                             GPtrArray *selections, LLVMValueRef value)
{
    if (!loop_defines(loop, value) || is_selected(selections, value) ||
        !g_hash_table_add(arithmetic->partials, value))
        return;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        collect_partials(arithmetic, loop, selections, LLVMGetUser(use));
}

/* The merge can add the earlier chunks' sum to a payload that takes nothing but partial results. */
static bool find_payloads(struct arithmetic *arithmetic, const struct selection *selection)
{
    for (unsigned variable = 0; variable < selection_size(selection); variable++) {
        g_autoptr(GPtrArray) taken = selection_new_values(selection, variable);
        guint partials = 0;
        for (guint i = 0; i < taken->len; i++)
            partials += is_partial(arithmetic, taken->pdata[i]);
        if (partials == 0)
            continue;
        if (partials < taken->len || selection_reads(selection, variable) ||
            arithmetic->operation->opcode != LLVMAdd)
            return false;
        g_ptr_array_add(arithmetic->payloads, selection->influence->live_ins->pdata[variable]);
    }
    return true;
}

LLVMValueRef arithmetic_live_out(const struct arithmetic *arithmetic, LLVMValueRef exit)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(exit); i++)
        if (is_partial(arithmetic, LLVMGetOperand(exit, i)))
            return LLVMGetOperand(exit, i);
    return NULL;
}

static bool is_reduction(struct arithmetic *arithmetic, const struct outline *outline,
                         LLVMValueRef live_in, GPtrArray *selections)
{
    collect_partials(arithmetic, outline->loop, selections, live_in);
    g_autoptr(GPtrArray) instructions = ir_instructions(outline->loop->blocks);
    for (guint i = 0; i < instructions->len; i++)
        if (is_partial(arithmetic, instructions->pdata[i]) &&
            !continues_chain(arithmetic, outline->loop, live_in, instructions->pdata[i]))
            return false;
    /* A chunk reports one partial result. */
    for (guint i = 0; i < outline->exits->len; i++) {
        LLVMValueRef exit = outline->exits->pdata[i];
        for (unsigned k = 0; k < LLVMGetNumArgOperands(exit); k++)
            if (is_partial(arithmetic, LLVMGetOperand(exit, k)) &&
                LLVMGetOperand(exit, k) != arithmetic_live_out(arithmetic, exit))
                return false;
    }
    LLVMTypeRef type = LLVMTypeOf(live_in);
    if (!arithmetic->operation || LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        return false;
    /* A truth value could also steer a selection. */
    if (selections->len && type == LLVMInt1TypeInContext(ir_context(live_in)))
        return false;
    for (guint i = 0; i < selections->len; i++)
        if (!find_payloads(arithmetic, selections->pdata[i]))
            return false;
    return true;
}

struct arithmetic *arithmetic_new(const struct outline *outline, LLVMValueRef live_in,
                                  GPtrArray *selections)
{
    struct arithmetic *arithmetic = g_new0(struct arithmetic, 1);
    arithmetic->partials = g_hash_table_new(NULL, NULL);
    arithmetic->payloads = g_ptr_array_new();
    if (is_reduction(arithmetic, outline, live_in, selections))
        return arithmetic;
    arithmetic_free(arithmetic);
    return NULL;
}

void arithmetic_free(struct arithmetic *arithmetic)
{
    g_hash_table_unref(arithmetic->partials);
    g_ptr_array_unref(arithmetic->payloads);
    g_free(arithmetic);
}

void arithmetic_drop_assumptions(const struct arithmetic *arithmetic)
{
    g_autoptr(GList) partials = g_hash_table_get_keys(arithmetic->partials);
    for (GList *partial = partials; partial; partial = partial->next)
        bridge_drop_poison_flags(partial->data);
}

const char *arithmetic_name(const struct arithmetic *arithmetic)
{
    return arithmetic->payloads->len ? "position" : arithmetic->operation->name;
}

LLVMValueRef arithmetic_identity(const struct arithmetic *arithmetic)
{
    LLVMTypeRef type = LLVMTypeOf(arithmetic->example);
    bool is_integer = LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
    switch (arithmetic->operation->opcode) {
    case LLVMMul:
        return LLVMConstInt(type, 1, false);
    case LLVMAnd:
        return LLVMConstAllOnes(type);
    case LLVMFAdd:
        return LLVMConstReal(type, -0.0);
    case LLVMFMul:
        return LLVMConstReal(type, 1);
    case LLVMCall:
        return is_integer ? bridge_identity(arithmetic->example) : LLVMConstReal(type, NAN);
    default:
        return LLVMConstNull(type);
    }
}

LLVMValueRef arithmetic_combine(const struct arithmetic *arithmetic, LLVMBuilderRef builder,
                                LLVMValueRef a, LLVMValueRef b)
{
    if (arithmetic->operation->intrinsic)
        return ir_call(builder, LLVMGetCalledValue(arithmetic->example), (LLVMValueRef[]){a, b}, 2);
    return LLVMBuildBinOp(builder, arithmetic->operation->opcode, a, b, "");
}
