/* Copies a slice as a child's prelude. */
#include "compiler-support/spmt/slice.h"

struct prelude {
    const struct slice *slice;
    LLVMValueRef function;
    GHashTable *copies;    /* of values and blocks */
    GHashTable *originals; /* of the blocks */
    GHashTable *variables; /* that stand for the locations that the slice stores to */
};

static LLVMValueRef copy_of(const struct prelude *prelude, LLVMValueRef value)
{
    LLVMValueRef resolved = slice_resolve(prelude->slice, value);
    LLVMValueRef copy = g_hash_table_lookup(prelude->copies, resolved);
    return copy ? copy : resolved;
}

static LLVMBasicBlockRef first_copy_from(const struct prelude *prelude, LLVMBasicBlockRef block)
{
    const struct paths *paths = prelude->slice->request->paths;
    int target = prelude->slice->blocks[paths_place(paths, block)].target;
    return g_hash_table_lookup(prelude->copies, paths->blocks->pdata[target]);
}

static void add_variable(struct prelude *prelude, LLVMBuilderRef builder, LLVMValueRef store)
{
    LLVMValueRef address = bridge_plain_address(store);
    if (g_hash_table_contains(prelude->variables, address))
        return;
    LLVMValueRef variable = ir_add_slot(prelude->function, ir_access_type(store));
    LLVMSetAlignment(variable, MAX(LLVMGetAlignment(variable), LLVMGetAlignment(store)));
    LLVMValueRef first = LLVMBuildLoad2(builder, ir_access_type(store), address, "");
    LLVMSetAlignment(first, LLVMGetAlignment(store));
    LLVMBuildStore(builder, first, variable);
    g_hash_table_insert(prelude->variables, address, variable);
}

static void copy_instructions(struct prelude *prelude, LLVMBuilderRef start,
                              LLVMBasicBlockRef block)
{
    LLVMBasicBlockRef copy = ir_append_block(prelude->function, "prelude");
    g_hash_table_insert(prelude->copies, block, copy);
    g_hash_table_insert(prelude->originals, copy, block);
    g_autoptr(Builder) builder = ir_builder_at_end(copy);
    for (LLVMValueRef original = LLVMGetFirstInstruction(block); original;
         original = LLVMGetNextInstruction(original)) {
        if (!g_hash_table_contains(prelude->slice->needed, original) ||
            slice_resolve(prelude->slice, original) != original)
            continue;
        if (LLVMIsAStoreInst(original))
            add_variable(prelude, start, original);
        LLVMValueRef instruction = LLVMIsAPHINode(original)
                                       ? LLVMBuildPhi(builder, LLVMTypeOf(original), "")
                                       : LLVMInstructionClone(original);
        if (!LLVMIsAPHINode(original))
            LLVMInsertIntoBuilder(builder, instruction);
        bridge_drop_annotations(instruction);
        g_hash_table_insert(prelude->copies, original, instruction);
    }
}

static void link_block(const struct prelude *prelude, LLVMBasicBlockRef block,
                       LLVMBasicBlockRef quit)
{
    LLVMBasicBlockRef copy = g_hash_table_lookup(prelude->copies, block);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(copy);
    for (unsigned i = 0; i < ir_successors(block); i++) {
        bool is_kept = slice_keeps_edge(prelude->slice, block, i);
        if (branch) {
            LLVMSetSuccessor(branch, i,
                             is_kept ? first_copy_from(prelude, ir_successor(block, i)) : quit);
        } else if (is_kept) {
            g_autoptr(Builder) builder = ir_builder_at_end(copy);
            LLVMBuildBr(builder, first_copy_from(prelude, ir_successor(block, i)));
            return;
        }
    }
}

static void link_instruction(const struct prelude *prelude, LLVMValueRef original,
                             LLVMValueRef copy)
{
    if (LLVMIsAPHINode(copy)) {
        g_autoptr(GPtrArray) predecessors = bridge_predecessors(LLVMGetInstructionParent(copy));
        for (guint i = 0; i < predecessors->len; i++) {
            LLVMBasicBlockRef from =
                g_hash_table_lookup(prelude->originals, predecessors->pdata[i]);
            ir_add_incoming(copy, copy_of(prelude, ir_incoming(original, from)),
                            predecessors->pdata[i]);
        }
        return;
    }
    for (int i = 0; i < LLVMGetNumOperands(copy); i++)
        if (!LLVMValueIsBasicBlock(LLVMGetOperand(copy, i)))
            LLVMSetOperand(copy, i, copy_of(prelude, LLVMGetOperand(original, i)));
    LLVMValueRef variable = g_hash_table_lookup(prelude->variables, bridge_plain_address(original));
    if (variable)
        LLVMSetOperand(copy, LLVMIsAStoreInst(copy) ? 1 : 0, variable);
}

/* The hardware takes a prelude's store for a prediction. */
static void predict_cells(const struct prelude *prelude, LLVMBuilderRef builder)
{
    for (guint i = 0; i < prelude->slice->cells->len; i++) {
        LLVMValueRef store = prelude->slice->cells->pdata[i], address = bridge_plain_address(store);
        LLVMValueRef last = LLVMBuildLoad2(builder, ir_access_type(store),
                                           g_hash_table_lookup(prelude->variables, address), "");
        LLVMSetAlignment(LLVMBuildStore(builder, last, address), LLVMGetAlignment(store));
    }
}

GHashTable *slice_build_prelude(const struct slice *slice, LLVMBuilderRef builder,
                                LLVMBasicBlockRef quit)
{
    const struct paths *paths = slice->request->paths;
    g_autoptr(GHashTable) originals = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
    struct prelude prelude = {slice, LLVMGetBasicBlockParent(paths->entry),
                              g_hash_table_new(NULL, NULL), originals, variables};
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    for (guint i = 0; i < paths->blocks->len; i++)
        if (g_hash_table_contains(slice->needed, paths->blocks->pdata[i]))
            g_ptr_array_add(blocks, paths->blocks->pdata[i]);
    for (guint i = 0; i < blocks->len; i++)
        copy_instructions(&prelude, builder, blocks->pdata[i]);
    LLVMBuildBr(builder, first_copy_from(&prelude, paths->entry));
    for (guint i = 0; i < blocks->len; i++)
        link_block(&prelude, blocks->pdata[i], quit);
    for (guint i = 0; i < slice->log->len; i++) {
        LLVMValueRef original = slice->log->pdata[i];
        if (LLVMValueIsBasicBlock(original))
            continue;
        if (slice_resolve(slice, original) == original)
            link_instruction(&prelude, original, copy_of(&prelude, original));
        else
            g_hash_table_insert(prelude.copies, original, copy_of(&prelude, original));
    }
    LLVMPositionBuilderAtEnd(builder, g_hash_table_lookup(prelude.copies, paths->last));
    predict_cells(&prelude, builder);
    return prelude.copies;
}
