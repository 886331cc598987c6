#include "compiler-support/choice/cost.h"

/* The share of branches that are mispredicted, and of a block's longest chain that unrolling and
 * predication do not overlap with other blocks. */
#define MISPREDICTED 0.1
#define EXPOSED 0.7

static bool is_float(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

bool cost_is_free(LLVMValueRef instruction)
{
    switch (ir_opcode(instruction)) {
    case LLVMPHI:
    case LLVMAlloca:
    case LLVMTrunc:
    case LLVMSExt:
    case LLVMZExt:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMFreeze:
    case LLVMICmp:
        return true;
    case LLVMGetElementPtr:
        return LLVMIsAConstant(LLVMGetOperand(instruction, LLVMGetNumOperands(instruction) - 1));
    default:
        return ir_is_annotation(instruction);
    }
}

static double latency(const struct machine *machine, LLVMValueRef instruction)
{
    switch (ir_opcode(instruction)) {
    case LLVMLoad:
        if (is_float(instruction))
            return machine->l2_latency + machine->float_load;
        return machine->l1_latency +
               (LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMPointerTypeKind
                    ? machine->load_to_address
                    : 0);
    case LLVMMul:
        return machine->multiply;
    case LLVMSDiv:
    case LLVMUDiv:
    case LLVMSRem:
    case LLVMURem:
        return LLVMIsAConstant(LLVMGetOperand(instruction, 1)) ? machine->multiply
                                                               : machine->divide;
    case LLVMFDiv:
        return machine->float_divide;
    case LLVMFCmp:
        return machine->float_compare;
    case LLVMFPToSI:
    case LLVMFPToUI:
    case LLVMSIToFP:
    case LLVMUIToFP:
        return machine->float_operation + machine->transfer;
    default:
        return is_float(instruction) ? machine->float_operation : machine->alu;
    }
}

struct cost cost_of_block(const struct machine *machine, LLVMBasicBlockRef block)
{
    g_autoptr(GHashTable) ready = g_hash_table_new(NULL, NULL); /* cycles from the block's start */
    struct cost cost = {0};
    guint longest = 0;
    for (LLVMValueRef instruction = ir_first_non_phi(block); instruction;
         instruction = LLVMGetNextInstruction(instruction)) {
        guint cycle = 0;
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            void *operand = g_hash_table_lookup(ready, LLVMGetOperand(instruction, i));
            cycle = MAX(cycle, GPOINTER_TO_UINT(operand));
        }
        if (!cost_is_free(instruction)) {
            cycle += latency(machine, instruction);
            cost.instructions++;
        }
        g_hash_table_insert(ready, instruction, GUINT_TO_POINTER(cycle));
        longest = MAX(longest, cycle);
    }
    bool branches = LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)) > 1;
    cost.cycles = MAX(EXPOSED * longest, cost.instructions / machine->issue_width) +
                  (branches ? MISPREDICTED * machine->mispredict : 0);
    return cost;
}
