#include "compiler-support/coproc/schedule.h"

#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/overlap.h"

/* Values that may wait in registers for their stores. */
enum { MOST_INTEGERS = 8, MOST_FLOATS = 16 };

struct sinking {
    GPtrArray *stores;    /* in order; they still stand where they were */
    unsigned have_passed; /* so many of the first have a load to pass */
};

static bool stores_float(LLVMValueRef store)
{
    LLVMTypeKind kind = LLVMGetTypeKind(ir_access_type(store));
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

static bool has_room(const struct sinking *sinking, LLVMValueRef store)
{
    int held = 0;
    for (guint i = 0; i < sinking->stores->len; i++) {
        LLVMValueRef other = sinking->stores->pdata[i];
        held += stores_float(other) == stores_float(store) && !LLVMIsNull(LLVMGetOperand(other, 0));
    }
    return held < (stores_float(store) ? MOST_FLOATS : MOST_INTEGERS);
}

/* Puts the first `count` stores before `place`, behind a barrier that keeps the back end from
 * taking them up again. */
static void settle(struct sinking *sinking, unsigned count, LLVMValueRef place)
{
    if (count && sinking->have_passed) {
        g_autoptr(Builder) builder = ir_builder_before(place);
        build_assembly(builder, "", "~{memory}", NULL, NULL, 0);
        LLVMSetCurrentDebugLocation2(builder, NULL);
        for (unsigned i = 0; i < count; i++) {
            LLVMInstructionRemoveFromParent(sinking->stores->pdata[i]);
            LLVMInsertIntoBuilder(builder, sinking->stores->pdata[i]);
        }
    }
    g_ptr_array_remove_range(sinking->stores, 0, count);
    sinking->have_passed -= MIN(sinking->have_passed, count);
}

static void sink_in_block(struct analysis *analysis, LLVMBasicBlockRef block)
{
    g_autoptr(GPtrArray) stores = g_ptr_array_new();
    struct sinking sinking = {stores, 0};
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (LLVMValueRef at = ir_first_non_phi(block); at != end; at = LLVMGetNextInstruction(at)) {
        if (LLVMIsAStoreInst(at)) {
            if (!has_room(&sinking, at))
                settle(&sinking, stores->len, at);
            g_ptr_array_add(stores, at);
            continue;
        }
        unsigned feeding = stores->len;
        while (feeding && !overlap_is_possible(analysis, stores->pdata[feeding - 1], at))
            feeding--;
        settle(&sinking, feeding, at);
        if (LLVMIsALoadInst(at))
            sinking.have_passed = stores->len;
    }
    settle(&sinking, stores->len, end);
}

void schedule_sink_stores(struct analysis *analysis, LLVMValueRef code)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(code); block;
         block = LLVMGetNextBasicBlock(block))
        sink_in_block(analysis, block);
}
