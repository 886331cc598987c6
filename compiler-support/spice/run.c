/* Rebuilds the loop as a function that can pause between iterations and resume. It adds two tests
 * beside the loop's own exit test, which issue with it: one word against the successor's row, and a
 * countdown. All else is left to the run-time, at a pause. */
#include "compiler-support/spice/chunk.h"

enum { STATE = 1, WATCHED, LEFT, ROW }; /* parameters, after the inputs */

enum { RARELY = 128 }; /* trips for each pause, as the optimiser is to assume */

struct rebuild {
    struct chunk *chunk;
    const struct loop *loop;
    struct emitter entry; /* stays at the end of the entry block */
    LLVMValueRef state;
    LLVMValueRef left;  /* the countdown, once this iteration is counted */
    GHashTable *locals; /* see locals_copy */
    GHashTable *flags;  /* see selection_emit_flag */
};

static void move_block(LLVMBasicBlockRef block, LLVMValueRef function)
{
    LLVMRemoveBasicBlockFromParent(block);
    LLVMAppendExistingBasicBlock(function, block);
}

static LLVMValueRef read_invariant(const struct rebuild *rebuild, LLVMValueRef invariant)
{
    const struct outline *outline = rebuild->chunk->outline;
    for (guint i = 0; i < outline->invariants->len; i++) {
        LLVMValueRef original = outline->invariants->pdata[i];
        if (invariant == LLVMGetParam(outline->function, 1 + i) &&
            LLVMGetTypeKind(LLVMTypeOf(original)) == LLVMPointerTypeKind &&
            locals_is_private(outline->original, bridge_strip_constant_offsets(original)))
            return locals_copy(rebuild->entry.builder, original, rebuild->locals);
    }
    return emit_input(&rebuild->entry, invariant);
}

static void read_invariants(const struct rebuild *rebuild, LLVMValueRef instruction)
{
    bool is_live_in = live_ins_find(rebuild->chunk->live_ins, instruction);
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (!loop_defines(rebuild->loop, operand) &&
            !(is_live_in && LLVMGetIncomingBlock(instruction, i) == rebuild->loop->preheader))
            LLVMSetOperand(instruction, i, read_invariant(rebuild, operand));
    }
}

static void start_from_state(const struct rebuild *rebuild, LLVMValueRef phi, unsigned word)
{
    unsigned position = LLVMGetIncomingBlock(phi, 0) == rebuild->loop->preheader ? 0 : 1;
    LLVMSetOperand(phi, position,
                   words_load(rebuild->entry.builder, rebuild->state, word, LLVMTypeOf(phi)));
}

static void store_state(const struct rebuild *rebuild, LLVMBuilderRef builder, unsigned word,
                        LLVMValueRef value)
{
    if (!loop_defines(rebuild->loop, value))
        value = emit_input(&rebuild->entry, value);
    words_store(builder, rebuild->state, word, value);
}

static void store_flag(const struct rebuild *rebuild, LLVMBuilderRef builder,
                       const struct selection *selection, LLVMValueRef *versions)
{
    if (selection->witness >= 0)
        words_store(builder, rebuild->state, chunk_flag_word(rebuild->chunk, selection),
                    selection_emit_flag(selection, versions, rebuild->flags));
}

static void build_return(const struct rebuild *rebuild, LLVMBuilderRef builder, bool finished)
{
    LLVMBuildStore(builder, rebuild->left, LLVMGetParam(rebuild->entry.function, LEFT));
    LLVMBuildRet(builder,
                 LLVMConstInt(LLVMInt1TypeInContext(ir_context(rebuild->left)), finished, false));
}

static void store_reductions(const struct rebuild *rebuild, LLVMBuilderRef builder, unsigned index)
{
    const struct live_ins *live_ins = rebuild->chunk->live_ins;
    LLVMValueRef exit = rebuild->chunk->outline->exits->pdata[index];
    for (unsigned i = 0; i < live_ins->count; i++) {
        const struct live_in *live_in = &live_ins->all[i];
        if (live_in->arithmetic && arithmetic_live_out(live_in->arithmetic, exit))
            store_state(rebuild, builder, live_in->word,
                        arithmetic_live_out(live_in->arithmetic, exit));
    }
    for (guint i = 0; i < live_ins->selections->len; i++) {
        const struct selection *selection = live_ins->selections->pdata[i];
        LLVMValueRef *versions = selection->exit_states->pdata[index];
        for (unsigned k = 0; k < selection_size(selection); k++)
            store_state(rebuild, builder,
                        live_ins_find(live_ins, selection->influence->live_ins->pdata[k])->word,
                        versions[k]);
        store_flag(rebuild, builder, selection, versions);
    }
}

static void build_exit(const struct rebuild *rebuild, unsigned index)
{
    const struct chunk *chunk = rebuild->chunk;
    LLVMValueRef exit = chunk->outline->exits->pdata[index];
    LLVMBasicBlockRef block = LLVMGetInstructionParent(exit);
    move_block(block, rebuild->entry.function);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(block));
    g_autoptr(Builder) builder = ir_builder_at_end(block);

    store_reductions(rebuild, builder, index);
    if (chunk->outline->exits->len > 1)
        store_state(rebuild, builder, chunk->sizes.first_output, words_constant(exit, index));
    const unsigned *words = chunk->live_outs->pdata[index];
    for (unsigned i = 0; i < LLVMGetNumArgOperands(exit); i++)
        if (words[i] >= chunk->sizes.first_output)
            store_state(rebuild, builder, words[i], LLVMGetOperand(exit, i));
    build_return(rebuild, builder, true);
    LLVMInstructionEraseFromParent(exit);
}

static LLVMBasicBlockRef build_pause(const struct rebuild *rebuild)
{
    const struct live_ins *live_ins = rebuild->chunk->live_ins;
    LLVMBasicBlockRef block = ir_append_block(rebuild->entry.function, "pause");
    g_autoptr(Builder) builder = ir_builder_at_end(block);
    for (unsigned i = 0; i < live_ins->count; i++)
        store_state(rebuild, builder, live_ins->all[i].word, live_ins->all[i].next);
    for (guint i = 0; i < live_ins->selections->len; i++) {
        const struct selection *selection = live_ins->selections->pdata[i];
        if (selection->witness < 0)
            continue;
        LLVMValueRef flag = selection_emit_flag(
            selection, (LLVMValueRef *)selection->influence->live_ins->pdata, rebuild->flags);
        unsigned word = chunk_flag_word(rebuild->chunk, selection);
        store_state(rebuild, builder, word, ir_incoming(flag, rebuild->loop->latch));
        start_from_state(rebuild, flag, word);
    }
    build_return(rebuild, builder, false);
    return block;
}

static void add_countdown(struct rebuild *rebuild)
{
    const struct loop *loop = rebuild->loop;
    LLVMValueRef first = LLVMBuildLoad2(rebuild->entry.builder, words_type(rebuild->state),
                                        LLVMGetParam(rebuild->entry.function, LEFT), "");
    g_autoptr(Builder) builder = ir_builder_before(ir_first_non_phi(loop->header));
    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(first), "left");
    rebuild->left = rebuild->chunk->bound ? LLVMBuildSub(builder, phi, words_constant(phi, 1), "")
                                          : ir_build_opaque_decrement(builder, phi);
    ir_add_incoming(phi, first, loop->preheader);
    ir_add_incoming(phi, rebuild->left, loop->latch);
}

/* The watched word is converted outside the loop where that is possible. */
static LLVMValueRef build_match(const struct rebuild *rebuild, LLVMBuilderRef builder)
{
    LLVMValueRef watched = LLVMGetParam(rebuild->entry.function, WATCHED);
    LLVMValueRef next = ir_incoming(rebuild->chunk->live_ins->all[0].phi, rebuild->loop->latch);
    LLVMTypeRef type = LLVMTypeOf(next);
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        watched = LLVMBuildIntToPtr(rebuild->entry.builder, watched, type, "");
    else if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && words_needed(type) == 1)
        watched = LLVMBuildTrunc(rebuild->entry.builder, watched, type, "");
    else
        next = words_first(builder, next);
    return LLVMBuildFreeze(builder, LLVMBuildICmp(builder, LLVMIntEQ, next, watched, ""), "");
}

static void pause_if(const struct rebuild *rebuild, LLVMBuilderRef builder, LLVMValueRef condition,
                     LLVMBasicBlockRef pause)
{
    LLVMBasicBlockRef onward = ir_append_block(rebuild->entry.function, "");
    bridge_mark_unlikely(LLVMBuildCondBr(builder, condition, pause, onward), RARELY);
    LLVMPositionBuilderAtEnd(builder, onward);
}

/* The countdown never passes the latch's own bound, so where that is known it replaces the latch's
 * test, and the loop can be unrolled like the original. */
static void add_tests(const struct rebuild *rebuild, LLVMBasicBlockRef pause)
{
    const struct loop *loop = rebuild->loop;
    LLVMValueRef back_branch = LLVMGetBasicBlockTerminator(loop->latch);

    LLVMBasicBlockRef tests = ir_append_block(rebuild->entry.function, "tests");
    g_autoptr(Builder) builder = ir_builder_at_end(tests);
    if (!rebuild->chunk->live_ins->counted)
        pause_if(rebuild, builder, build_match(rebuild, builder), pause);
    if (rebuild->chunk->bound) {
        ir_replace_successor(back_branch, loop->header, pause);
        pause = bridge_split_block(back_branch);
        ir_replace_successor(LLVMGetBasicBlockTerminator(loop->latch), pause, tests);
    } else {
        ir_replace_successor(back_branch, loop->header, tests);
    }
    LLVMValueRef count_branch =
        LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, rebuild->left, ""), pause, loop->header);
    bridge_mark_unlikely(count_branch, RARELY);
    ir_move_loop_hints(back_branch, count_branch);
    bridge_replace_incoming_block(loop->header, loop->latch, LLVMGetInsertBlock(builder));
}

LLVMValueRef chunk_build_run(struct chunk *chunk)
{
    const struct loop *loop = chunk->outline->loop;
    g_autoptr(GHashTable) flags = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) locals = g_hash_table_new(NULL, NULL);
    struct rebuild rebuild = {.chunk = chunk, .loop = loop, .locals = locals, .flags = flags};
    rebuild.entry = chunk_begin_function(chunk, ".run", "bppwpp");
    rebuild.state = LLVMGetParam(rebuild.entry.function, STATE);

    g_autoptr(GPtrArray) silent = silent_stores_find(loop);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(loop->preheader));
    for (guint i = 0; i < loop->blocks->len; i++)
        move_block(loop->blocks->pdata[i], rebuild.entry.function);
    g_autoptr(GPtrArray) instructions = ir_instructions(loop->blocks);
    for (guint i = 0; i < instructions->len; i++)
        read_invariants(&rebuild, instructions->pdata[i]);
    for (unsigned i = 0; i < chunk->live_ins->count; i++) {
        const struct live_in *live_in = &chunk->live_ins->all[i];
        if (live_in->arithmetic)
            arithmetic_drop_assumptions(live_in->arithmetic);
        start_from_state(&rebuild, live_in->phi, live_in->word);
    }
    for (guint i = 0; i < chunk->row_reads->len; i++)
        LLVMSetOperand(chunk->row_reads->pdata[i], 2, LLVMGetParam(rebuild.entry.function, ROW));
    add_countdown(&rebuild);
    for (guint i = 0; i < chunk->outline->exits->len; i++)
        build_exit(&rebuild, i);
    add_tests(&rebuild, build_pause(&rebuild));

    bridge_replace_incoming_block(loop->header, loop->preheader,
                                  LLVMGetInsertBlock(rebuild.entry.builder));
    LLVMBuildBr(rebuild.entry.builder, loop->header);
    for (guint i = 0; i < silent->len && chunk->sizes.features & SPICE_SILENT_STORES; i++)
        silent_stores_skip(silent->pdata[i]);
    return chunk_end_function(chunk, &rebuild.entry);
}
