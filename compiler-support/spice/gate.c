/* The speculative path in the original function: the gate, a call of the outline, and a way from
 * its results to each of the loop's exits. */
#include "compiler-support/marker/marker.h"
#include "compiler-support/spice/chunk.h"
#include "compiler-support/spice/runtime.h"

struct path {
    const struct chunk *chunk;
    const struct loop *loop; /* the original */
    LLVMBuilderRef builder;
    LLVMValueRef results;
    GPtrArray *arguments; /* of the outline */
    GHashTable *joins;    /* from an exit block to where the two paths meet behind it */
};

static void load_cell(struct path *path, const struct cell *cell, LLVMBasicBlockRef sequential)
{
    LLVMValueRef first = cell_load(path->builder, cell);
    g_ptr_array_add(path->arguments, first);
    if (cell->twin)
        ir_continue_if(path->builder, words_compare(path->builder, LLVMIntEQ, first, cell->twin),
                       sequential);
}

/* Splits the exit block after its phis, and repeats them in the second half. */
static LLVMBasicBlockRef join_behind(const struct path *path, LLVMBasicBlockRef exit)
{
    LLVMBasicBlockRef join = g_hash_table_lookup(path->joins, exit);
    if (join)
        return join;
    join = bridge_split_block(ir_first_non_phi(exit));
    g_hash_table_insert(path->joins, exit, join);
    g_autoptr(Builder) builder = ir_builder_before(LLVMGetFirstInstruction(join));
    g_autoptr(GPtrArray) phis = ir_phis(exit);
    for (guint i = 0; i < phis->len; i++) {
        LLVMValueRef joined = LLVMBuildPhi(builder, LLVMTypeOf(phis->pdata[i]), "");
        LLVMReplaceAllUsesWith(phis->pdata[i], joined);
        ir_add_incoming(joined, phis->pdata[i], exit);
    }
    return join;
}

static LLVMValueRef load_result(const struct path *path, unsigned word, LLVMTypeRef type)
{
    return words_load(path->builder, path->results, word - path->chunk->sizes.first_reduction,
                      type);
}

static void leave_by(const struct path *path, unsigned index)
{
    const struct outline *outline = path->chunk->outline;
    const unsigned *words = path->chunk->live_outs->pdata[index];
    LLVMBasicBlockRef join =
        join_behind(path, g_array_index(outline->edges, struct edge, index).to);
    g_autoptr(GPtrArray) phis = ir_phis(join);
    for (guint i = 0; i < outline->cells->len; i++) {
        LLVMValueRef first = path->arguments->pdata[1 + outline->invariants->len + i];
        cell_store(path->builder, &g_array_index(outline->cells, struct cell, i), first,
                   load_result(path, words[phis->len + i], LLVMTypeOf(first)));
    }
    for (guint i = 0; i < phis->len; i++)
        ir_add_incoming(phis->pdata[i], load_result(path, words[i], LLVMTypeOf(phis->pdata[i])),
                        LLVMGetInsertBlock(path->builder));
    LLVMBuildBr(path->builder, join);
}

static void leave(const struct path *path)
{
    unsigned count = path->chunk->outline->edges->len;
    if (count == 1) {
        leave_by(path, 0);
        return;
    }
    LLVMValueRef taken =
        load_result(path, path->chunk->sizes.first_output, words_type(path->results));
    LLVMValueRef choice = NULL;
    LLVMBasicBlockRef chooser = LLVMGetInsertBlock(path->builder);
    for (unsigned i = 0; i < count; i++) {
        LLVMBasicBlockRef block = ir_append_block(path->loop->function, "");
        LLVMPositionBuilderAtEnd(path->builder, chooser);
        if (choice)
            LLVMAddCase(choice, words_constant(taken, i), block);
        else
            choice = LLVMBuildSwitch(path->builder, taken, block, count - 1);
        LLVMPositionBuilderAtEnd(path->builder, block);
        leave_by(path, i);
    }
}

static LLVMValueRef allocate_results(const struct chunk *chunk, LLVMValueRef function)
{
    g_autoptr(Builder) builder =
        ir_builder_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    unsigned words = chunk->sizes.state_words - chunk->sizes.first_reduction;
    return LLVMBuildAlloca(builder, LLVMArrayType2(words_type(function), words), "results");
}

void gate_build(const struct chunk *chunk, LLVMValueRef storage, bool encloses)
{
    const struct outline *outline = chunk->outline;
    const struct loop *loop = outline->original;
    LLVMValueRef entry_branch = LLVMGetBasicBlockTerminator(loop->preheader);
    LLVMBasicBlockRef sequential = bridge_split_block(entry_branch);
    LLVMBasicBlockRef speculative = ir_append_block(loop->function, "speculate");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(loop->preheader));

    g_autoptr(Builder) builder = ir_builder_at_end(loop->preheader);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_autoptr(GHashTable) joins = g_hash_table_new(NULL, NULL);
    struct path path = {chunk,     loop, builder, allocate_results(chunk, loop->function),
                        arguments, joins};
    LLVMSetCurrentDebugLocation2(builder, bridge_call_location(loop->function, loop->location));
    struct marker gate = {MARKER_GATE, SCHEME_SPICE, loop->location, {0, 0}};
    marker_build_branch(builder, &gate, sequential, speculative);

    LLVMPositionBuilderAtEnd(builder, speculative);
    LLVMValueRef question[] = {storage, words_constant(storage, encloses)};
    ir_continue_if(builder, runtime_call(builder, "admit", question, 2), sequential);
    g_ptr_array_add(arguments, path.results);
    g_ptr_array_extend(arguments, outline->invariants, NULL, NULL);
    for (guint i = 0; i < outline->cells->len; i++)
        load_cell(&path, &g_array_index(outline->cells, struct cell, i), sequential);
    ir_call(builder, outline->function, (LLVMValueRef *)arguments->pdata, arguments->len);
    if (chunk->may_redo) {
        LLVMValueRef redo = load_result(&path, chunk_redo_word(chunk), words_type(storage));
        ir_continue_if(builder, LLVMBuildIsNull(builder, redo, ""), sequential);
    }
    leave(&path);
}
