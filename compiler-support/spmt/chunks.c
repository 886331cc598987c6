#include "compiler-support/spmt/chunks.h"

#include "compiler-support/loops/study.h"
#include "compiler-support/spmt/leap.h"
#include "compiler-support/spmt/partials.h"

struct mining {
    const struct chunking *chunking;
    const struct loop *loop;
    const struct live_ins *live_ins;
    const struct partials *partials; /* NULL if nothing is reduced */
    /* Locations have become registers, so the loop might be unrolled where the baseline is not. */
    bool has_cells;
    struct chunks chunks;
    LLVMBasicBlockRef end; /* of a whole chunk */
    LLVMValueRef trips;    /* in such a chunk */
};

/* An exception would leave a cell's location stale. */
static GArray *reducible_cells(const struct loop *loop, bool reduces)
{
    GArray *cells = g_array_new(false, false, sizeof(struct cell));
    g_autoptr(GPtrArray) instructions = ir_instructions(loop->blocks);
    for (guint i = 0; i < instructions->len; i++)
        reduces &= !bridge_may_throw(instructions->pdata[i]);
    if (!reduces)
        return cells;
    struct study study = study_loop(loop);
    for (guint i = 0; i < study.outline->cells->len; i++) {
        struct cell cell = g_array_index(study.outline->cells, struct cell, i);
        if (cell.phi && (!cell.twin || cell_holds_after(bridge_plain_address(cell.store), cell.twin,
                                                        loop->preheader)))
            g_array_append_val(cells, cell);
    }
    study_clear(&study);
    return cells;
}

static const char *reduction_name(const struct mining *mining, const struct live_in *live_in)
{
    return mining->partials ? partials_describe(mining->partials, live_in) : NULL;
}

static bool leaps(const struct mining *mining, const struct live_in *live_in, struct leap *leap)
{
    return mining->chunking->precomputes && mining->chunking->trips > 1 && !live_in->step &&
           !reduction_name(mining, live_in) && leap_of_trip(live_in, leap);
}

/* A leap needs chunks of a fixed size. */
static bool has_leap(const struct mining *mining)
{
    struct leap leap;
    for (unsigned i = 0; i < mining->live_ins->count; i++)
        if (leaps(mining, &mining->live_ins->all[i], &leap))
            return true;
    return false;
}

static LLVMValueRef build_extreme(LLVMBuilderRef builder, LLVMIntPredicate order, LLVMValueRef a,
                                  LLVMValueRef b)
{
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, order, a, b, ""), a, b, "");
}

/* A whole number of the steps in which the trips will be unrolled. */
static LLVMValueRef share_among_cores(LLVMBuilderRef builder, const struct chunking *chunking,
                                      LLVMValueRef all_trips)
{
    unsigned grain = chunking->least_trips >= 16 ? 8 : chunking->least_trips >= 8 ? 4 : 1;

    unsigned round = grain * chunking->cores;
    LLVMValueRef trips =
        build_extreme(builder, LLVMIntULT, all_trips,
                      words_constant(all_trips, (guint64)(chunking->trips / grain) * round));
    trips = LLVMBuildAdd(builder, trips, words_constant(trips, round - 1), "");
    trips = LLVMBuildUDiv(builder, trips, words_constant(trips, round), "");
    trips = LLVMBuildMul(builder, trips, words_constant(trips, grain), "");
    return build_extreme(builder, LLVMIntUGT, trips, words_constant(trips, chunking->least_trips));
}

/* Ends the builder's block with the inner loop's back edge, which takes the loop's hints along. */
static void count_down(const struct mining *mining, LLVMBuilderRef builder, LLVMValueRef trips,
                       LLVMValueRef old_branch, LLVMBasicBlockRef done, bool may_unroll)
{
    LLVMBasicBlockRef header = mining->loop->header;
    g_autoptr(Builder) in_header = ir_builder_before(ir_first_non_phi(header));
    LLVMValueRef phi = LLVMBuildPhi(in_header, LLVMTypeOf(trips), "left");
    LLVMValueRef left = may_unroll ? LLVMBuildSub(builder, phi, words_constant(phi, 1), "")
                                   : ir_build_opaque_decrement(builder, phi);
    bridge_replace_incoming_block(header, LLVMGetInstructionParent(old_branch),
                                  LLVMGetInsertBlock(builder));
    ir_add_incoming(phi, trips, mining->chunks.start);
    ir_add_incoming(phi, left, LLVMGetInsertBlock(builder));
    ir_move_loop_hints(old_branch,
                       LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, left, ""), done, header));
}

/* The count of a chunk's trips replaces the latch's test, so it is unrolled like the original. */
static void mine_counted(struct mining *mining, LLVMValueRef all_trips, LLVMBasicBlockRef preheader)
{
    g_autoptr(Builder) builder = ir_builder_before(LLVMGetBasicBlockTerminator(preheader));
    all_trips = LLVMBuildFreeze(builder, all_trips, "");
    if (mining->chunking->least_trips < mining->chunking->trips && !has_leap(mining))
        mining->trips = share_among_cores(builder, mining->chunking, all_trips);
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(mining->chunks.top));
    LLVMValueRef remaining = LLVMBuildPhi(builder, LLVMTypeOf(all_trips), "remaining");
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(mining->chunks.start));
    /* A count of 0 stands for 2^64. */
    LLVMValueRef repeats = LLVMBuildSub(builder, remaining, words_constant(remaining, 1), "");
    LLVMValueRef trips =
        LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, repeats, mining->trips, ""),
                        remaining, mining->trips, "");

    LLVMValueRef branch = LLVMGetBasicBlockTerminator(mining->loop->latch);
    LLVMBasicBlockRef pause = bridge_split_block(branch);
    g_autoptr(Builder) in_latch = ir_builder_instead_of_terminator(mining->loop->latch);
    count_down(mining, in_latch, trips, branch, pause, !mining->has_cells);
    LLVMPositionBuilderBefore(builder, branch);
    bool stays_if_true = LLVMGetSuccessor(branch, 0) == mining->loop->header;
    LLVMSetCondition(branch, LLVMBuildICmp(builder, stays_if_true ? LLVMIntUGE : LLVMIntULT,
                                           repeats, mining->trips, ""));
    ir_replace_successor(branch, mining->loop->header, mining->end);
    LLVMPositionBuilderAtEnd(builder, mining->end);
    ir_add_incoming(remaining, all_trips, preheader);
    ir_add_incoming(remaining, LLVMBuildSub(builder, remaining, mining->trips, ""),
                    mining->chunks.join);
}

static void mine_uncounted(struct mining *mining)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(mining->loop->latch);
    LLVMBasicBlockRef test = ir_append_block(mining->loop->function, "");
    ir_replace_successor(branch, mining->loop->header, test);
    g_autoptr(Builder) builder = ir_builder_at_end(test);
    count_down(mining, builder, mining->trips, branch, mining->end, false);
}

/* Gives each live-in a phi in the loop over the chunks. */
static void carry_live_ins(struct mining *mining, LLVMBasicBlockRef preheader)
{
    unsigned count = mining->live_ins->count;
    g_autofree LLVMValueRef *outer = g_new(LLVMValueRef, count);
    g_autofree LLVMValueRef *next = g_new(LLVMValueRef, count);
    g_autoptr(Builder) top = ir_builder_before(LLVMGetBasicBlockTerminator(mining->chunks.top));
    g_autoptr(Builder) start = ir_builder_before(LLVMGetBasicBlockTerminator(mining->chunks.start));
    g_autoptr(Builder) end = ir_builder_at_end(mining->end);
    struct inputs inputs = {.loop = mining->loop};
    struct emitter emitter = {end, mining->loop->function, &inputs};
    for (unsigned i = 0; i < count; i++) {
        const struct live_in *live_in = &mining->live_ins->all[i];
        struct leap leap;
        LLVMValueRef first = outer[i] = next[i] = LLVMBuildPhi(top, LLVMTypeOf(live_in->phi), "");
        if (reduction_name(mining, live_in)) {
            first = partials_start(mining->partials, start, live_in);
            g_hash_table_add(mining->chunks.totals, outer[i]);
            g_string_append_printf(mining->chunks.description, ", %s",
                                   reduction_name(mining, live_in));
        } else if (live_in->step && mining->chunking->trips > 1 && mining->chunking->precomputes) {
            next[i] = live_in_advance(&emitter, live_in, outer[i], mining->trips, false);
        } else if (leaps(mining, live_in, &leap)) {
            next[i] = leap_build(leap, mining->chunking->trips, end, outer[i]);
        } else {
            next[i] = live_in->next;
        }
        ir_set_incoming(live_in->phi, mining->chunks.start, first);
    }
    if (mining->partials) {
        partials_merge(mining->partials, end, next);
        partials_finish(mining->partials, outer);
    }
    LLVMBuildBr(end, mining->chunks.join);
    for (unsigned i = 0; i < count; i++) {
        ir_add_incoming(outer[i], mining->live_ins->all[i].first, preheader);
        ir_add_incoming(outer[i], next[i], mining->chunks.join);
    }
}

static void dissolve_phis(LLVMBasicBlockRef header, LLVMBasicBlockRef start)
{
    g_autoptr(GPtrArray) phis = ir_phis(header);
    for (guint i = 0; i < phis->len; i++) {
        LLVMReplaceAllUsesWith(phis->pdata[i], ir_incoming(phis->pdata[i], start));
        LLVMInstructionEraseFromParent(phis->pdata[i]);
    }
}

static void mine(struct mining *mining, LLVMValueRef all_trips)
{
    const struct loop *loop = mining->loop;
    struct chunks *chunks = &mining->chunks;
    chunks->top = bridge_split_block(LLVMGetBasicBlockTerminator(loop->preheader));
    chunks->start = bridge_split_block(LLVMGetBasicBlockTerminator(chunks->top));
    chunks->join = ir_append_block(loop->function, "join");
    g_autoptr(Builder) builder = ir_builder_at_end(chunks->join);
    LLVMValueRef back_branch = LLVMBuildBr(builder, chunks->top);
    mining->end = ir_append_block(loop->function, "end");
    mining->trips = words_constant(back_branch, mining->chunking->trips);
    if (all_trips) {
        mine_counted(mining, all_trips, loop->preheader);
    } else if (mining->chunking->trips > 1) {
        mine_uncounted(mining);
    } else {
        ir_replace_successor(LLVMGetBasicBlockTerminator(loop->latch), loop->header, mining->end);
        ir_move_loop_hints(LLVMGetBasicBlockTerminator(loop->latch), back_branch);
    }
    carry_live_ins(mining, loop->preheader);
    if (mining->chunking->trips == 1)
        dissolve_phis(loop->header, chunks->start);
}

struct chunks chunks_make(struct analysis *analysis, LLVMBasicBlockRef header,
                          const struct chunking *chunking)
{
    analysis_restore_loop(analysis, header);
    g_autoptr(Loop) original = loop_new(analysis, header);
    g_autoptr(GArray) cells = reducible_cells(original, chunking->reduces);
    struct outline *outline = outline_open(original, cells);
    struct live_ins *live_ins = live_ins_new(outline);
    const struct loop *loop = outline->loop;
    LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(loop->latch));
    LLVMValueRef all_trips = chunking->trips > 1 && branch && LLVMIsConditional(branch)
                                 ? loop_expand_latch_trips(loop)
                                 : NULL;
    struct partials *partials =
        chunking->reduces ? partials_new(outline, live_ins, chunking->trips, chunking->most_words)
                          : NULL;
    if (partials)
        partials_prepare(partials);
    struct mining mining = {
        .chunking = chunking,
        .loop = loop,
        .live_ins = live_ins,
        .partials = partials,
        .has_cells = cells->len > 0,
        .chunks = {.totals = g_hash_table_new(NULL, NULL), .description = g_string_new(NULL)},
    };
    mine(&mining, all_trips);
    g_clear_pointer(&partials, partials_free);
    live_ins_free(live_ins);
    outline_close(outline);
    return mining.chunks;
}

void chunks_clear(struct chunks *chunks)
{
    g_hash_table_unref(chunks->totals);
    g_string_free(chunks->description, true);
}
