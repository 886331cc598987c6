/* The hardware makes loads, stores, calls and faults safe. What remains illegal is code that is
 * tied to its own stack frame or thread, or whose control flow cannot be copied. */
#include "compiler-support/loops/outline.h"
#include "compiler-support/loops/words.h"
#include "compiler-support/spice/spice.h"

static const char *const frame_intrinsics[] = {
    "llvm.frameaddress", "llvm.returnaddress", "llvm.addressofreturnaddress", "llvm.eh.dwarf.cfa",
    "llvm.va_start",     "llvm.stacksave",     "llvm.stackrestore",           "llvm.read_register",
};

static const char *const context_functions[] = {
    "pthread_create", "thrd_create", "clone", "makecontext", "swapcontext", "setcontext",
};

static const char *instruction_obstacle(LLVMValueRef instruction)
{
    if (LLVMIsAInvokeInst(instruction) || bridge_may_throw(instruction))
        return "a call in the loop may throw an exception";
    if (LLVMIsAIndirectBrInst(instruction) || LLVMIsACallBrInst(instruction))
        return "the loop holds a computed goto or asm goto";
    if (bridge_returns_twice(instruction))
        return "the loop calls setjmp or another function that returns twice";
    bool uses_frame = LLVMIsAAllocaInst(instruction);
    for (size_t i = 0; i < G_N_ELEMENTS(frame_intrinsics); i++)
        uses_frame |= ir_is_intrinsic(instruction, frame_intrinsics[i]);
    if (uses_frame)
        return "the loop grows or inspects its stack frame (alloca, a variable-length array or "
               "va_start); move that into a function that is not inlined";
    return NULL;
}

static bool all_travel(GPtrArray *values)
{
    g_autoptr(GPtrArray) owned = values;
    for (guint i = 0; i < owned->len; i++)
        if (!words_needed(LLVMTypeOf(owned->pdata[i])))
            return false;
    return true;
}

static bool switches_contexts(LLVMModuleRef module)
{
    for (size_t i = 0; i < G_N_ELEMENTS(context_functions); i++) {
        LLVMValueRef function = LLVMGetNamedFunction(module, context_functions[i]);
        if (function && LLVMIsDeclaration(function) && LLVMGetFirstUse(function))
            return true;
    }
    return false;
}

const char *spice_obstacle(const struct loop *loop)
{
    if (ir_has_attribute(loop->function, "optnone"))
        return "its function is not optimised; compile it with -O1 or higher";
    if (switches_contexts(LLVMGetGlobalParent(loop->function)))
        return "the program has threads or contexts of its own";
    g_autoptr(GPtrArray) instructions = ir_instructions(loop->blocks);
    for (guint i = 0; i < instructions->len; i++) {
        const char *obstacle = instruction_obstacle(instructions->pdata[i]);
        if (obstacle)
            return obstacle;
    }
    if (!loop->simplified)
        return "a computed goto or asm goto enters the loop or its exit";
    g_autoptr(GArray) exits = loop_exits(loop);
    if (exits->len == 0)
        return "the loop has no exit";
    bool travel = all_travel(outline_invariants(loop)) && all_travel(ir_phis(loop->header));
    for (guint i = 0; i < exits->len; i++)
        travel &= all_travel(ir_phis(g_array_index(exits, struct edge, i).to));
    return travel ? NULL : "a whole structure is live in registers across the loop's boundary";
}
