/* Lays out a chunk's state, and builds the functions that start it and that merge it. */
#include "compiler-support/spice/chunk.h"

#include <string.h>

struct emitter chunk_begin_function(struct chunk *chunk, const char *suffix, const char *signature)
{
    LLVMValueRef model = chunk->outline->function;
    LLVMContextRef context = ir_context(model);
    static const char letters[] = "vbwp";
    const LLVMTypeRef meanings[] = {LLVMVoidTypeInContext(context), LLVMInt1TypeInContext(context),
                                    words_type(model), LLVMPointerTypeInContext(context, 0)};
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    for (const char *letter = signature; *letter; letter++)
        g_ptr_array_add(types, meanings[strchr(letters, *letter) - letters]);
    size_t length = 0;
    g_autofree char *name = g_strconcat(LLVMGetValueName2(model, &length), suffix, NULL);
    LLVMValueRef function = bridge_add_sibling(
        model, name,
        LLVMFunctionType(types->pdata[0], (LLVMTypeRef *)types->pdata + 1, types->len - 1, false));
    ir_add_attribute(function, "alwaysinline");
    return (struct emitter){ir_builder_at_end(ir_append_block(function, "entry")), function,
                            &chunk->inputs};
}

LLVMValueRef chunk_end_function(const struct chunk *chunk, const struct emitter *emitter)
{
    LLVMDisposeBuilder(emitter->builder);
    bridge_adopt_locations(emitter->function, chunk->outline->original->location);
    return emitter->function;
}

unsigned chunk_flag_word(const struct chunk *chunk, const struct selection *selection)
{
    GPtrArray *selections = chunk->live_ins->selections;
    unsigned word = chunk->first_flag;
    for (guint i = 0; i < selections->len && selections->pdata[i] != selection; i++)
        word += ((const struct selection *)selections->pdata[i])->witness >= 0;
    return word;
}

unsigned chunk_redo_word(const struct chunk *chunk)
{
    return chunk_flag_word(chunk, NULL);
}

static struct live_in *variable_of(const struct chunk *chunk, const struct selection *selection,
                                   unsigned index)
{
    return live_ins_find(chunk->live_ins, selection->influence->live_ins->pdata[index]);
}

/* The reduction that `value` is a partial result of, or NULL. */
static const struct live_in *reduction_of(const struct chunk *chunk, LLVMValueRef value)
{
    const struct live_ins *live_ins = chunk->live_ins;
    for (unsigned i = 0; i < live_ins->count; i++) {
        const struct arithmetic *arithmetic = live_ins->all[i].arithmetic;
        if (arithmetic && g_hash_table_contains(arithmetic->partials, value))
            return &live_ins->all[i];
    }
    for (guint i = 0; i < live_ins->selections->len; i++) {
        const struct selection *selection = live_ins->selections->pdata[i];
        if (selection_variable(selection, value) >= 0)
            return variable_of(chunk, selection, selection_variable(selection, value));
    }
    return NULL;
}

static unsigned count_deferred_live_outs(const struct chunk *chunk)
{
    GPtrArray *exits = chunk->outline->exits;
    unsigned count = 0;
    for (guint i = 0; i < exits->len; i++)
        for (unsigned k = 0; k < LLVMGetNumArgOperands(exits->pdata[i]); k++)
            count += g_hash_table_contains(chunk->deferred, LLVMGetOperand(exits->pdata[i], k));
    return count;
}

/* Exits share the output words, as only one is taken; but not those that `settle` fills in. */
static void lay_out_live_outs(struct chunk *chunk)
{
    GPtrArray *exits = chunk->outline->exits;
    unsigned next_deferred = chunk->sizes.first_output + (exits->len > 1);
    unsigned first_shared = next_deferred + count_deferred_live_outs(chunk);
    for (guint i = 0; i < exits->len; i++) {
        unsigned count = LLVMGetNumArgOperands(exits->pdata[i]);
        unsigned *words = g_new(unsigned, count);
        unsigned end = first_shared;
        for (unsigned k = 0; k < count; k++) {
            LLVMValueRef live_out = LLVMGetOperand(exits->pdata[i], k);
            const struct live_in *reduction = reduction_of(chunk, live_out);
            if (reduction) {
                words[k] = reduction->word;
            } else if (g_hash_table_contains(chunk->deferred, live_out)) {
                words[k] = next_deferred++;
            } else {
                words[k] = end;
                end += words_needed(LLVMTypeOf(live_out));
            }
        }
        g_ptr_array_add(chunk->live_outs, words);
        chunk->sizes.state_words = MAX(chunk->sizes.state_words, end);
    }
}

static void lay_out(struct chunk *chunk)
{
    unsigned end = 0;
    for (unsigned i = 0; i < chunk->live_ins->count; i++) {
        struct live_in *live_in = &chunk->live_ins->all[i];
        live_in->word = end;
        end += words_needed(LLVMTypeOf(live_in->phi));
        if (live_in->kind == LIVE_IN_PREDICTED)
            chunk->sizes.row_words = end;
        if (live_in->kind < LIVE_IN_ARITHMETIC)
            chunk->sizes.first_reduction = end;
    }
    chunk->first_flag = end;
    GPtrArray *selections = chunk->live_ins->selections;
    for (guint i = 0; i < selections->len; i++)
        chunk->may_redo |= ((const struct selection *)selections->pdata[i])->nan_can_win;
    chunk->sizes.first_output = chunk_redo_word(chunk) + chunk->may_redo;
}

static LLVMValueRef load_live_in(const struct emitter *emitter, LLVMValueRef state,
                                 const struct live_in *live_in)
{
    return words_load(emitter->builder, state, live_in->word, LLVMTypeOf(live_in->phi));
}

/* Starts a predicted or induction live-in, and tells `known` what that says of the trip before. */
static void seed_source(const struct emitter *emitter, const struct live_in *live_in,
                        GHashTable *known)
{
    LLVMValueRef state = LLVMGetParam(emitter->function, 1);
    if (live_in->kind == LIVE_IN_INDUCTION)
        words_store(emitter->builder, state, live_in->word,
                    live_in_advance(emitter, live_in, emit_input(emitter, live_in->first),
                                    LLVMGetParam(emitter->function, 2), false));
    if (!live_in->is_source)
        return;
    LLVMValueRef value = load_live_in(emitter, state, live_in);
    g_hash_table_insert(known, live_in->next, value);
    if (live_in->step)
        g_hash_table_insert(
            known, live_in->phi,
            live_in_advance(emitter, live_in, value, words_constant(value, 1), true));
}

static void seed_selection(const struct chunk *chunk, const struct emitter *emitter,
                           const struct selection *selection)
{
    LLVMValueRef state = LLVMGetParam(emitter->function, 1);
    for (unsigned i = 0; i < selection_size(selection); i++) {
        const struct live_in *variable = variable_of(chunk, selection, i);
        words_store(emitter->builder, state, variable->word,
                    selection_reads(selection, i) ? emit_input(emitter, variable->first)
                                                  : LLVMConstNull(LLVMTypeOf(variable->phi)));
    }
    if (selection->witness >= 0)
        words_store(emitter->builder, state, chunk_flag_word(chunk, selection),
                    words_constant(state, 0));
}

static LLVMValueRef build_seed(struct chunk *chunk)
{
    struct emitter emitter = chunk_begin_function(chunk, ".seed", "vppwp");
    LLVMValueRef state = LLVMGetParam(emitter.function, 1);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < chunk->live_ins->count; i++) {
        const struct live_in *live_in = &chunk->live_ins->all[i];
        if (live_in->kind == LIVE_IN_PREDICTED)
            forwarding_seed(chunk, &emitter, live_in, state, LLVMGetParam(emitter.function, 3));
        if (live_in->kind < LIVE_IN_DERIVED)
            seed_source(&emitter, live_in, known);
        else if (live_in->kind == LIVE_IN_DERIVED)
            words_store(emitter.builder, state, live_in->word,
                        emit_expression(&emitter, live_in->next, known));
        else if (live_in->kind == LIVE_IN_ARITHMETIC)
            words_store(emitter.builder, state, live_in->word,
                        arithmetic_identity(live_in->arithmetic));
    }
    for (guint i = 0; i < chunk->live_ins->selections->len; i++)
        seed_selection(chunk, &emitter, chunk->live_ins->selections->pdata[i]);
    LLVMBuildRetVoid(emitter.builder);
    return chunk_end_function(chunk, &emitter);
}

static void merge_selection(const struct chunk *chunk, const struct emitter *emitter,
                            const struct selection *selection)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef state = LLVMGetParam(emitter->function, 1);
    LLVMValueRef next = LLVMGetParam(emitter->function, 2);
    unsigned count = selection_size(selection);
    g_autofree LLVMValueRef *incumbent = g_new(LLVMValueRef, count);
    g_autofree LLVMValueRef *candidate = g_new(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        incumbent[i] = load_live_in(emitter, state, variable_of(chunk, selection, i));
        candidate[i] = load_live_in(emitter, next, variable_of(chunk, selection, i));
    }
    LLVMBasicBlockRef take = ir_append_block(emitter->function, "take");
    LLVMBasicBlockRef keep = ir_append_block(emitter->function, "keep");
    if (selection->witness >= 0) {
        LLVMBasicBlockRef compare = ir_append_block(emitter->function, "compare");
        LLVMValueRef flag =
            words_load(builder, next, chunk_flag_word(chunk, selection), words_type(next));
        LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, flag, ""), keep, compare);
        LLVMPositionBuilderAtEnd(builder, compare);
    }
    selection_emit_choice(selection, emitter, incumbent, candidate, take, keep,
                          words_address(builder, state, chunk_redo_word(chunk)));
    LLVMPositionBuilderAtEnd(builder, take);
    for (unsigned i = 0; i < count; i++)
        words_store(builder, state, variable_of(chunk, selection, i)->word, candidate[i]);
    LLVMBuildBr(builder, keep);
    LLVMPositionBuilderAtEnd(builder, keep);
}

/* Stores into `array` what `ours`, of the earlier chunks, makes of the next chunk's `live_in`. */
static void combine_into(const struct emitter *emitter, const struct arithmetic *arithmetic,
                         LLVMValueRef ours, const struct live_in *live_in, LLVMValueRef array)
{
    LLVMValueRef theirs = load_live_in(emitter, LLVMGetParam(emitter->function, 2), live_in);
    words_store(emitter->builder, array, live_in->word,
                arithmetic_combine(arithmetic, emitter->builder, ours, theirs));
}

static LLVMValueRef build_merge(struct chunk *chunk)
{
    struct emitter emitter = chunk_begin_function(chunk, ".merge", "vppp");
    LLVMValueRef state = LLVMGetParam(emitter.function, 1);
    for (unsigned i = 0; i < chunk->live_ins->count; i++) {
        const struct live_in *live_in = &chunk->live_ins->all[i];
        const struct arithmetic *arithmetic = live_in->arithmetic;
        if (!arithmetic)
            continue;
        LLVMValueRef ours = load_live_in(&emitter, state, live_in);
        combine_into(&emitter, arithmetic, ours, live_in, state);
        for (guint k = 0; k < arithmetic->payloads->len; k++)
            combine_into(&emitter, arithmetic, ours,
                         live_ins_find(chunk->live_ins, arithmetic->payloads->pdata[k]),
                         LLVMGetParam(emitter.function, 2));
    }
    for (guint i = 0; i < chunk->live_ins->selections->len; i++)
        merge_selection(chunk, &emitter, chunk->live_ins->selections->pdata[i]);
    LLVMBuildRetVoid(emitter.builder);
    return chunk_end_function(chunk, &emitter);
}

struct chunk *chunk_new(const struct outline *outline, struct live_ins *live_ins,
                        const struct spice_settings *settings)
{
    if (settings->features & SPICE_FORWARDING)
        live_ins_count_trips(live_ins);
    unsigned reserved = live_ins->counted ? SPICE_COUNTED_INPUTS : 0;
    struct chunk *chunk = g_new(struct chunk, 1);
    *chunk = (struct chunk){
        .outline = outline,
        .live_ins = live_ins,
        .sizes = {.threads = settings->threads,
                  .features = settings->features,
                  .message_cycles = settings->message_cycles,
                  .counted = live_ins->counted,
                  .has_cursor = live_ins->has_cursor},
        .inputs = {outline->loop, g_ptr_array_new(), reserved, reserved},
        .bound = live_ins->counted ? loop_expand_latch_trips(outline->loop) : NULL,
        .live_outs = g_ptr_array_new_with_free_func(g_free),
        .deferred = g_hash_table_new(NULL, NULL),
        .row_reads = g_ptr_array_new(),
    };
    analysis_forget(outline->loop->analysis, outline->function);
    lay_out(chunk);
    chunk->seed = build_seed(chunk);
    chunk->merge = build_merge(chunk);
    forwarding_defer_reads(chunk);
    lay_out_live_outs(chunk);
    chunk->settle = forwarding_build_settle(chunk);
    chunk->run = chunk_build_run(chunk);
    chunk->sizes.input_words = chunk->inputs.end_word;
    return chunk;
}

void chunk_free(struct chunk *chunk)
{
    g_ptr_array_unref(chunk->inputs.values);
    g_ptr_array_unref(chunk->live_outs);
    g_hash_table_unref(chunk->deferred);
    g_ptr_array_unref(chunk->row_reads);
    g_free(chunk);
}
