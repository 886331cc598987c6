#include "compiler-support/coproc/piece.h"

#include "compiler-support/coproc/editing.h"
#include "compiler-support/loops/outline.h"
#include "compiler-support/loops/words.h"
#include "compiler-support/runtime/launch.h"

#include <llvm-c/DebugInfo.h>

/* Unlike words_store, this adds no freeze, which would hide an induction from the optimiser. */
static void store(LLVMBuilderRef builder, LLVMValueRef frame, unsigned word, LLVMValueRef value)
{
    LLVMSetAlignment(LLVMBuildStore(builder, value, words_address(builder, frame, word)),
                     sizeof(uint64_t));
}

static LLVMValueRef load(LLVMBuilderRef builder, LLVMValueRef frame, unsigned word,
                         LLVMTypeRef type)
{
    LLVMValueRef value = LLVMBuildLoad2(builder, type, words_address(builder, frame, word), "");
    LLVMSetAlignment(value, sizeof(uint64_t));
    return value;
}

static unsigned words_of(GPtrArray *values, unsigned count)
{
    unsigned words = 0;
    for (unsigned i = 0; i < count; i++)
        words += words_needed(LLVMTypeOf(values->pdata[i]));
    return words;
}

static bool is_local(const struct piece *piece, LLVMValueRef value)
{
    if (LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMPointerTypeKind)
        return false;
    return piece_is_loop(piece)
               ? locals_is_private(piece->region, bridge_strip_constant_offsets(value))
               : bridge_is_static_alloca(value);
}

static struct piece *piece_new(struct loop *region)
{
    struct piece *piece = g_new0(struct piece, 1);
    *piece = (struct piece){region, ir_phis(region->header), g_ptr_array_new(),
                            .exits = g_ptr_array_new()};
    piece->carried = piece->inputs->len;
    g_autoptr(GPtrArray) invariants = outline_invariants(region);
    for (guint i = 0; i < invariants->len; i++)
        g_ptr_array_add(is_local(piece, invariants->pdata[i]) ? piece->locals : piece->inputs,
                        invariants->pdata[i]);
    piece->words = piece->first_result =
        FRAME_FIRST_VALUE + words_of(piece->inputs, piece->inputs->len);
    g_autoptr(GArray) edges = loop_exits(region);
    for (guint i = 0; i < edges->len; i++) {
        LLVMBasicBlockRef exit = g_array_index(edges, struct edge, i).to;
        g_autoptr(GPtrArray) results = ir_phis(exit);
        piece->words = MAX(piece->words, piece->first_result + words_of(results, results->len));
        if (!g_ptr_array_find(piece->exits, exit, NULL))
            g_ptr_array_add(piece->exits, exit);
    }
    return piece;
}

struct piece *piece_of_loop(struct analysis *analysis, LLVMBasicBlockRef header)
{
    return piece_new(loop_new(analysis, header));
}

static LLVMBasicBlockRef add_entry(LLVMValueRef function)
{
    LLVMBasicBlockRef first = LLVMGetEntryBasicBlock(function);
    LLVMBasicBlockRef entry = LLVMInsertBasicBlockInContext(ir_context(function), first, "");
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    for (LLVMValueRef at = LLVMGetFirstInstruction(first); at; at = LLVMGetNextInstruction(at))
        if (LLVMIsAAllocaInst(at) && LLVMIsAConstant(LLVMGetOperand(at, 0)))
            g_ptr_array_add(variables, at);
    g_autoptr(Builder) builder = ir_builder_at_end(entry);
    LLVMValueRef branch = LLVMBuildBr(builder, first);
    for (guint i = 0; i < variables->len; i++)
        bridge_move_before(variables->pdata[i], branch);
    return entry;
}

static void gather_returns(LLVMValueRef function, GPtrArray *blocks)
{
    LLVMBasicBlockRef exit = ir_append_block(function, "");
    g_autoptr(Builder) builder = ir_builder_at_end(exit);
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    LLVMValueRef result =
        LLVMGetTypeKind(type) == LLVMVoidTypeKind ? NULL : LLVMBuildPhi(builder, type, "");
    LLVMBuildRet(builder, result);
    for (guint i = 0; i < blocks->len; i++) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(blocks->pdata[i]);
        if (!LLVMIsAReturnInst(last))
            continue;
        if (result)
            ir_add_incoming(result, LLVMGetOperand(last, 0), blocks->pdata[i]);
        g_autoptr(Builder) leaver = ir_builder_instead_of_terminator(blocks->pdata[i]);
        LLVMBuildBr(leaver, exit);
    }
}

struct piece *piece_of_function(struct analysis *analysis, LLVMValueRef function)
{
    LLVMMetadataRef source = LLVMGetSubprogram(function);
    struct loop *body = editing_body(analysis, function);
    if (source)
        body->location = LLVMDIBuilderCreateDebugLocation(
            ir_context(function), LLVMDISubprogramGetLine(source), 0, source, NULL);
    body->preheader = add_entry(function);
    gather_returns(function, body->blocks);
    analysis_forget(analysis, function);
    return piece_new(body);
}

void piece_free(struct piece *piece)
{
    loop_free(piece->region);
    g_ptr_array_unref(piece->inputs);
    g_ptr_array_unref(piece->locals);
    g_ptr_array_unref(piece->exits);
    g_free(piece);
}

LLVMValueRef piece_first_value(const struct piece *piece, unsigned input)
{
    LLVMValueRef value = piece->inputs->pdata[input];
    if (input >= piece->carried)
        return value;
    return LLVMGetIncomingValue(value, LLVMGetIncomingBlock(value, 0) == piece->region->latch);
}

static LLVMValueRef declare(const struct piece *piece, const char *suffix)
{
    LLVMValueRef model = piece->region->function;
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    g_ptr_array_add(types, LLVMTypeOf(model));
    g_ptr_array_add(types, words_type(model));
    for (guint i = 0; i < piece->inputs->len; i++)
        g_ptr_array_add(types, LLVMTypeOf(piece->inputs->pdata[i]));
    size_t length = 0;
    g_autofree char *name = g_strconcat(LLVMGetValueName2(model, &length), suffix, NULL);
    return bridge_add_sibling(model, name,
                              LLVMFunctionType(LLVMVoidTypeInContext(ir_context(model)),
                                               (LLVMTypeRef *)types->pdata, types->len, false));
}

/* A block that stores the values from `word` on, and returns with `exit`. */
static LLVMBasicBlockRef add_return(LLVMValueRef copy, unsigned exit, unsigned word,
                                    GPtrArray *values)
{
    LLVMBasicBlockRef block = ir_append_block(copy, "");
    g_autoptr(Builder) builder = ir_builder_at_end(block);
    LLVMValueRef frame = LLVMGetParam(copy, COPY_FRAME);
    store(builder, frame, FRAME_EXIT, words_constant(copy, exit));
    for (guint i = 0; i < values->len; i++)
        store(builder, frame, word + words_of(values, i), values->pdata[i]);
    LLVMBuildRetVoid(builder);
    return block;
}

static void copy_exits(const struct piece *piece, LLVMValueRef copy, GHashTable *copies)
{
    g_autoptr(GArray) edges = loop_exits(piece->region);
    for (guint i = 0; i < edges->len; i++) {
        struct edge edge = g_array_index(edges, struct edge, i);
        g_autoptr(GPtrArray) results = ir_phis(edge.to);
        for (guint k = 0; k < results->len; k++) {
            LLVMValueRef value = ir_incoming(results->pdata[k], edge.from);
            results->pdata[k] = LLVMIsAConstant(value) ? value : g_hash_table_lookup(copies, value);
        }
        guint exit = 0;
        g_ptr_array_find(piece->exits, edge.to, &exit);
        ir_replace_successor(LLVMGetBasicBlockTerminator(g_hash_table_lookup(copies, edge.from)),
                             edge.to, add_return(copy, exit + 1, piece->first_result, results));
    }
}

/* The latch keeps one test, of both its own condition and the trips, so that a counted loop stays
 * one that can be unrolled. Which of them ended it is found out afterwards. */
static LLVMValueRef add_pause(LLVMValueRef copy, LLVMBasicBlockRef header, LLVMBasicBlockRef latch)
{
    LLVMValueRef old = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(latch));
    if (!old || (LLVMIsConditional(old) && ir_successor(latch, 0) == ir_successor(latch, 1))) {
        latch = bridge_split_edge(latch, header);
        old = LLVMGetBasicBlockTerminator(latch);
    }
    g_autoptr(GPtrArray) next = ir_phis(header);
    for (guint i = 0; i < next->len; i++)
        next->pdata[i] = ir_incoming(next->pdata[i], latch);
    LLVMBasicBlockRef after = add_return(copy, EXIT_PAUSED, FRAME_FIRST_VALUE, next);

    g_autoptr(Builder) builder = ir_builder_before(LLVMGetFirstInstruction(header));
    LLVMValueRef trip = LLVMBuildPhi(builder, words_type(copy), "trip");
    LLVMPositionBuilderBefore(builder, old);
    LLVMValueRef done = LLVMBuildNSWAdd(builder, trip, words_constant(copy, 1), "");
    ir_add_incoming(trip, words_constant(copy, 0), LLVMGetEntryBasicBlock(copy));
    ir_add_incoming(trip, done, latch);
    LLVMValueRef goes_on =
        LLVMBuildICmp(builder, LLVMIntNE, done, LLVMGetParam(copy, COPY_TRIPS), "");
    LLVMValueRef repeats = goes_on;
    if (LLVMIsConditional(old)) {
        bool is_first = ir_successor(latch, 0) == header;
        LLVMValueRef wants =
            is_first ? LLVMGetCondition(old) : LLVMBuildNot(builder, LLVMGetCondition(old), "");
        repeats = LLVMBuildAnd(builder, wants, goes_on, "");
        LLVMBasicBlockRef choice = ir_append_block(copy, ""), other = ir_successor(latch, is_first);
        g_autoptr(Builder) chooser = ir_builder_at_end(choice);
        LLVMBuildCondBr(chooser, wants, after, other);
        bridge_replace_incoming_block(other, latch, choice);
        after = choice;
    }
    ir_move_loop_hints(old, LLVMBuildCondBr(builder, repeats, header, after));
    LLVMInstructionEraseFromParent(old);
    return goes_on;
}

/* The marks of a variable's life may name only a variable of the same function. */
static void drop_foreign_lifetimes(LLVMValueRef copy)
{
    g_autoptr(GPtrArray) blocks = ir_blocks(copy);
    g_autoptr(GPtrArray) all = ir_instructions(blocks);
    for (guint i = 0; i < all->len; i++)
        if ((ir_is_intrinsic(all->pdata[i], "llvm.lifetime.start") ||
             ir_is_intrinsic(all->pdata[i], "llvm.lifetime.end")) &&
            !LLVMIsAAllocaInst(LLVMGetOperand(all->pdata[i], 1)))
            LLVMInstructionEraseFromParent(all->pdata[i]);
}

LLVMValueRef piece_copy(const struct piece *piece, const char *suffix, GHashTable *copies,
                        LLVMValueRef *goes_on)
{
    const struct loop *region = piece->region;
    LLVMValueRef copy = declare(piece, suffix);
    LLVMBasicBlockRef entry = ir_append_block(copy, "entry");
    g_autoptr(Builder) builder = ir_builder_at_end(entry);
    g_hash_table_insert(copies, region->preheader, entry);
    for (guint i = 0; i < piece->inputs->len; i++) {
        LLVMValueRef parameter = LLVMGetParam(copy, COPY_FIRST_INPUT + i);
        if (i >= piece->carried)
            g_hash_table_insert(copies, piece->inputs->pdata[i], parameter);
        if (piece_is_loop(piece))
            loop_export_range(region, piece->inputs->pdata[i], parameter);
    }
    for (guint i = 0; i < piece->locals->len; i++)
        locals_copy(builder, piece->locals->pdata[i], copies);
    bridge_copy_blocks(region->blocks, copy, copies);
    LLVMBasicBlockRef header = g_hash_table_lookup(copies, region->header);
    LLVMBuildBr(builder, header);
    for (unsigned i = 0; i < piece->carried; i++)
        ir_set_incoming(g_hash_table_lookup(copies, piece->inputs->pdata[i]), entry,
                        LLVMGetParam(copy, COPY_FIRST_INPUT + i));
    copy_exits(piece, copy, copies);
    *goes_on = piece_is_loop(piece)
                   ? add_pause(copy, header, g_hash_table_lookup(copies, region->latch))
                   : NULL;
    drop_foreign_lifetimes(copy);
    bridge_adopt_locations(copy, region->location);
    return copy;
}

LLVMValueRef piece_load_parameter(const struct piece *piece, LLVMBuilderRef builder,
                                  LLVMValueRef frame, unsigned index)
{
    if (index == COPY_TRIPS)
        return load(builder, frame, FRAME_TRIPS, words_type(frame));
    unsigned input = index - COPY_FIRST_INPUT;
    return load(builder, frame, FRAME_FIRST_VALUE + words_of(piece->inputs, input),
                LLVMTypeOf(piece->inputs->pdata[input]));
}

void piece_read_parameters(const struct piece *piece, LLVMValueRef copy, LLVMValueRef frame)
{
    g_autoptr(Builder) builder =
        ir_builder_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(copy)));
    for (unsigned i = COPY_TRIPS; i < LLVMCountParams(copy); i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(copy, i),
                               piece_load_parameter(piece, builder, frame, i));
}

LLVMValueRef piece_call(const struct piece *piece, LLVMBuilderRef builder, LLVMValueRef copy,
                        LLVMValueRef frame)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, frame);
    for (unsigned i = COPY_TRIPS; i < LLVMCountParams(copy); i++)
        g_ptr_array_add(arguments, piece_load_parameter(piece, builder, frame, i));
    return ir_call(builder, copy, (LLVMValueRef *)arguments->pdata, arguments->len);
}

void piece_store_inputs(const struct piece *piece, LLVMBuilderRef builder, LLVMValueRef frame)
{
    for (guint i = 0; i < piece->inputs->len; i++)
        store(builder, frame, FRAME_FIRST_VALUE + words_of(piece->inputs, i),
              piece_first_value(piece, i));
}

void piece_leave(const struct piece *piece, LLVMBuilderRef builder, LLVMValueRef frame)
{
    LLVMValueRef taken = load(builder, frame, FRAME_EXIT, words_type(frame)), choice = NULL;
    for (guint i = 0; i < piece->exits->len; i++) {
        LLVMBasicBlockRef block = ir_append_block(piece->region->function, "");
        if (choice)
            LLVMAddCase(choice, words_constant(frame, i + 1), block);
        else
            choice = LLVMBuildSwitch(builder, taken, block, piece->exits->len);
        LLVMPositionBuilderAtEnd(builder, block);
        g_autoptr(GPtrArray) results = ir_phis(piece->exits->pdata[i]);
        for (guint k = 0; k < results->len; k++)
            ir_add_incoming(results->pdata[k],
                            load(builder, frame, piece->first_result + words_of(results, k),
                                 LLVMTypeOf(results->pdata[k])),
                            block);
        LLVMBuildBr(builder, piece->exits->pdata[i]);
    }
}
