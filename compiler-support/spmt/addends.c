#include "compiler-support/spmt/addends.h"

#include <string.h>

enum { MOST_IN_A_TRIP = 512 };

static int sum_operand(const struct addends *addends, LLVMValueRef addition)
{
    int position = 0;
    while (!g_hash_table_contains(addends->sum->partials, LLVMGetOperand(addition, position)))
        position++;
    return position;
}

static void add_reachable(GHashTable *reached, LLVMBasicBlockRef from, LLVMBasicBlockRef barrier)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, from);
    while (pending->len) {
        LLVMBasicBlockRef block = g_ptr_array_steal_index(pending, pending->len - 1);
        for (unsigned i = 0; i < ir_successors(block); i++)
            if (ir_successor(block, i) != barrier &&
                g_hash_table_add(reached, ir_successor(block, i)))
                g_ptr_array_add(pending, ir_successor(block, i));
    }
}

/* Whether the sum that the addition starts from is never used again, as it would be if the addition
 * had been hoisted out of a condition. */
static bool consumes_sum(const struct addends *addends, LLVMValueRef addition)
{
    LLVMValueRef before = LLVMGetOperand(addition, sum_operand(addends, addition));
    LLVMBasicBlockRef block = LLVMGetInstructionParent(addition);
    g_autoptr(GHashTable) later = g_hash_table_new(NULL, NULL);
    add_reachable(later, block, LLVMGetInstructionParent(before));
    for (LLVMUseRef use = LLVMGetFirstUse(before); use; use = LLVMGetNextUse(use)) {
        LLVMBasicBlockRef other = LLVMGetInstructionParent(bridge_place_of_use(use));
        if (g_hash_table_contains(later, other) || (other == block && LLVMGetUser(use) != addition))
            return false;
    }
    return true;
}

/* 0 if there is no bound. */
static unsigned runs_in_a_trip(const struct loop *loop, LLVMBasicBlockRef block)
{
    guint64 runs = 1;
    for (LLVMBasicBlockRef header = NULL;
         runs && (header = analysis_loop_of(loop->analysis, block)) != loop->header;) {
        g_autoptr(Loop) inner = loop_new(loop->analysis, header);
        runs *= inner->preheader ? loop_constant_trips(inner) : 0;
        runs = runs > MOST_IN_A_TRIP ? 0 : runs;
        block = inner->preheader;
    }
    return runs;
}

/* One sum is live at any time, and takes every addition that runs. */
static bool is_one_chain(struct addends *addends, const struct loop *loop)
{
    g_autoptr(GHashTable) merges = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) instructions = ir_instructions(loop->blocks);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef partial = instructions->pdata[i];
        LLVMBasicBlockRef block = LLVMGetInstructionParent(partial);
        if (!g_hash_table_contains(addends->sum->partials, partial) ||
            (LLVMIsAPHINode(partial) && g_hash_table_add(merges, block)))
            continue;
        unsigned runs = runs_in_a_trip(loop, block);
        if (LLVMIsAPHINode(partial) || LLVMIsASelectInst(partial) || runs == 0 ||
            !consumes_sum(addends, partial))
            return false;
        g_ptr_array_add(addends->additions, partial);
        addends->each_trip += runs;
        addends->has_products |= LLVMIsACallInst(partial) != NULL;
    }
    return !loop_is_irreducible(loop);
}

struct addends *addends_new(const struct outline *outline, LLVMValueRef live_in)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(live_in));
    struct arithmetic *sum = kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind
                                 ? arithmetic_new_ordered(outline, live_in)
                                 : NULL;
    if (!sum)
        return NULL;
    struct addends *addends = g_new(struct addends, 1);
    *addends = (struct addends){.sum = sum, .additions = g_ptr_array_new()};
    if (is_one_chain(addends, outline->loop))
        return addends;
    addends_free(addends);
    return NULL;
}

void addends_free(struct addends *addends)
{
    arithmetic_free(addends->sum);
    g_ptr_array_unref(addends->additions);
    g_free(addends);
}

static LLVMTypeRef element_type(const struct addends *addends)
{
    return LLVMGetElementType(LLVMGetAllocatedType(addends->array));
}

static LLVMValueRef element(const struct addends *addends, LLVMBuilderRef builder,
                            LLVMValueRef index, unsigned offset)
{
    index = LLVMBuildAdd(builder, index, words_constant(index, offset), "");
    return LLVMBuildGEP2(builder, element_type(addends), addends->array, &index, 1, "");
}

/* Adding x is exactly a fused x * 1, and subtracting it is adding -x. */
static void put_aside(const struct addends *addends, LLVMValueRef addition, int position)
{
    g_autoptr(Builder) builder = ir_builder_before(addition);
    bool is_fused = LLVMIsACallInst(addition);
    LLVMValueRef factors[] = {LLVMGetOperand(addition, is_fused ? 0 : !position),
                              is_fused ? LLVMGetOperand(addition, 1)
                                       : LLVMConstReal(LLVMTypeOf(addition), 1)};
    if (ir_opcode(addition) == LLVMFSub)
        factors[0] = LLVMBuildFNeg(builder, factors[0], "");
    LLVMValueRef count = words_load(builder, addends->count, 0, words_type(addition));
    unsigned width = 1 + addends->has_products;
    for (unsigned i = 0; i < width; i++)
        LLVMBuildStore(builder, factors[i], element(addends, builder, count, i));
    words_store(builder, addends->count, 0,
                LLVMBuildAdd(builder, count, words_constant(count, width), ""));
}

void addends_put_aside(struct addends *addends, unsigned trips)
{
    LLVMValueRef example = addends->sum->example;
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(example));
    unsigned length = trips * addends->each_trip * (1 + addends->has_products);
    addends->array = ir_add_slot(function, LLVMArrayType2(LLVMTypeOf(example), length));
    addends->count = ir_add_slot(function, words_type(example));
    for (guint i = 0; i < addends->additions->len; i++)
        put_aside(addends, addends->additions->pdata[i],
                  sum_operand(addends, addends->additions->pdata[i]));
}

void addends_start(const struct addends *addends, LLVMBuilderRef builder)
{
    words_store(builder, addends->count, 0, words_constant(addends->count, 0));
}

static LLVMValueRef add_one(const struct addends *addends, LLVMBuilderRef builder,
                            LLVMValueRef index, LLVMValueRef sum)
{
    static const char fused[] = "llvm.fmuladd";
    LLVMTypeRef type = LLVMTypeOf(sum);
    LLVMValueRef first = LLVMBuildLoad2(builder, type, element(addends, builder, index, 0), "");
    if (!addends->has_products)
        return LLVMBuildFAdd(builder, sum, first, "");
    LLVMValueRef second = LLVMBuildLoad2(builder, type, element(addends, builder, index, 1), "");
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMValueRef function =
        LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(fused, strlen(fused)), &type, 1);
    return ir_call(builder, function, (LLVMValueRef[]){first, second, sum}, 3);
}

LLVMValueRef addends_add_to(const struct addends *addends, LLVMBuilderRef builder,
                            LLVMValueRef total)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMValueRef function = LLVMGetBasicBlockParent(before);
    LLVMBasicBlockRef test = ir_append_block(function, ""), body = ir_append_block(function, "");
    LLVMBasicBlockRef done = ir_append_block(function, "");
    LLVMValueRef count = words_load(builder, addends->count, 0, words_type(total));
    LLVMBuildBr(builder, test);

    LLVMPositionBuilderAtEnd(builder, test);
    LLVMValueRef index = LLVMBuildPhi(builder, words_type(total), "");
    LLVMValueRef sum = LLVMBuildPhi(builder, LLVMTypeOf(total), "");
    ir_add_incoming(index, words_constant(total, 0), before);
    ir_add_incoming(sum, total, before);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, index, count, ""), body, done);

    LLVMPositionBuilderAtEnd(builder, body);
    ir_add_incoming(sum, add_one(addends, builder, index, sum), body);
    LLVMValueRef width = words_constant(total, 1 + addends->has_products);
    ir_add_incoming(index, LLVMBuildNUWAdd(builder, index, width, ""), body);
    LLVMBuildBr(builder, test);
    LLVMPositionBuilderAtEnd(builder, done);
    return sum;
}
