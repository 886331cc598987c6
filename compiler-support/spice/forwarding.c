/* Forwarding, for a loop that counts its trips and yet predicts other live-ins. Chunks then end at
 * known trips, so no thread has to look for its successor's row: it stores what it ends with into
 * that row, and the hardware restarts the successor if that changes a word that it has read.
 *
 * A chunk therefore reads a word only when it first uses it. A tally that it never touches cannot
 * squash it, and is passed along after the commit. */
#include "compiler-support/spice/chunk.h"

#include <string.h>

enum { FARTHEST_WORD = 256 }; /* that a load's offset reaches */

/* A deferred live-in is kept in a whole word, and no value of it extends to this. */
static LLVMValueRef unread(LLVMValueRef in_same_context)
{
    return words_constant(in_same_context, UINT64_C(1) << 32);
}

bool forwarding_defers(const struct chunk *chunk, const struct live_in *live_in)
{
    LLVMTypeRef type = LLVMTypeOf(live_in->phi);
    return chunk->live_ins->counted && live_in->kind == LIVE_IN_PREDICTED && !live_in->is_source &&
           live_in->word < FARTHEST_WORD && LLVMGetTypeKind(type) == LLVMIntegerTypeKind &&
           LLVMGetIntTypeWidth(type) <= 32 && LLVMIsAPHINode(live_in->next) &&
           LLVMGetInstructionParent(live_in->next) != chunk->outline->loop->header &&
           loop_defines(chunk->outline->loop, live_in->next);
}

void forwarding_seed(const struct chunk *chunk, const struct emitter *emitter,
                     const struct live_in *live_in, LLVMValueRef state, LLVMValueRef row)
{
    words_store(emitter->builder, state, live_in->word,
                forwarding_defers(chunk, live_in)
                    ? unread(row)
                    : words_load(emitter->builder, row, live_in->word, LLVMTypeOf(live_in->phi)));
}

/* One live-in on its way to being deferred. */
struct deferral {
    struct chunk *chunk;
    const struct loop *loop;
    struct live_in *live_in;
    GHashTable *carriers; /* the phis that its value may reach unchanged */
    GPtrArray *phis;      /* those of them that lead to the next iteration, */
    GHashTable *wide;     /* and their replacements */
};

static void find_carriers(struct deferral *deferral, LLVMValueRef phi)
{
    if (!g_hash_table_add(deferral->carriers, phi))
        return;
    for (LLVMUseRef use = LLVMGetFirstUse(phi); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAPHINode(user) && LLVMGetInstructionParent(user) != deferral->loop->header)
            find_carriers(deferral, user);
    }
}

/* `value` as a whole word, at the end of `block`. */
static LLVMValueRef widen(struct deferral *deferral, LLVMValueRef value, LLVMBasicBlockRef block)
{
    if (!g_hash_table_contains(deferral->carriers, value)) {
        g_autoptr(Builder) builder = ir_builder_before(LLVMGetBasicBlockTerminator(block));
        return words_first(builder, value);
    }
    LLVMValueRef wide = g_hash_table_lookup(deferral->wide, value);
    if (wide)
        return wide;
    g_autoptr(Builder) builder = ir_builder_before(value);
    wide = LLVMBuildPhi(builder, words_type(value), "deferred");
    g_hash_table_insert(deferral->wide, value, wide);
    g_ptr_array_add(deferral->phis, value);
    g_autoptr(GHashTable) edges = g_hash_table_new(NULL, NULL); /* a switch may repeat one */
    for (unsigned i = 0; i < LLVMCountIncoming(value); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(value, i);
        ir_add_incoming(wide,
                        g_hash_table_add(edges, from)
                            ? widen(deferral, LLVMGetIncomingValue(value, i), from)
                            : ir_incoming(wide, from),
                        from);
    }
    return wide;
}

/* This is assembly so that the load stays conditional, and the core predicates it. The row is
 * filled in once the function that knows it exists. */
static LLVMValueRef read_before(const struct deferral *deferral, LLVMValueRef phi,
                                LLVMValueRef place)
{
    static const char constraints[] = "=r,0,r,r";
    g_autofree char *text =
        g_strdup_printf("bne $0, $2, 1f\nld $0, %u($3)\n1:", 8 * deferral->live_in->word);
    LLVMTypeRef word = words_type(phi), pointer = LLVMPointerTypeInContext(ir_context(phi), 0);
    LLVMTypeRef type = LLVMFunctionType(word, (LLVMTypeRef[]){word, word, pointer}, 3, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                         true, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef arguments[] = {g_hash_table_lookup(deferral->wide, phi), unread(phi),
                                LLVMGetPoison(pointer)};
    g_autoptr(Builder) builder = ir_builder_before(place);
    LLVMValueRef read = LLVMBuildCall2(builder, type, code, arguments, 3, "");
    bridge_mark_harmless(read, false);
    g_ptr_array_add(deferral->chunk->row_reads, read);
    return LLVMBuildTrunc(builder, read, LLVMTypeOf(phi), "");
}

/* Where operand `index` is needed. */
static LLVMValueRef place_of_use(LLVMValueRef user, int index)
{
    return LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, index))
                                : user;
}

/* Walks the loop in order, so that each block reads the word once, ahead of all its uses. */
static void read_at_uses(const struct deferral *deferral, LLVMValueRef phi)
{
    g_autoptr(GHashTable) reads = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) users = ir_instructions(deferral->loop->blocks);
    for (int for_phis = 0; for_phis < 2; for_phis++) {
        for (guint i = 0; i < users->len; i++) {
            LLVMValueRef user = users->pdata[i];
            if (!!LLVMIsAPHINode(user) != for_phis || g_hash_table_contains(deferral->wide, user))
                continue;
            for (int k = 0; k < LLVMGetNumOperands(user); k++) {
                if (LLVMGetOperand(user, k) != phi)
                    continue;
                LLVMValueRef place = place_of_use(user, k);
                LLVMBasicBlockRef block = LLVMGetInstructionParent(place);
                if (!g_hash_table_contains(reads, block))
                    g_hash_table_insert(reads, block, read_before(deferral, phi, place));
                LLVMSetOperand(user, k, g_hash_table_lookup(reads, block));
            }
        }
    }
}

static void defer(struct chunk *chunk, struct live_in *live_in)
{
    g_autoptr(GHashTable) carriers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) phis = g_ptr_array_new();
    g_autoptr(GHashTable) wide = g_hash_table_new(NULL, NULL);
    struct deferral deferral = {chunk, chunk->outline->loop, live_in, carriers, phis, wide};
    find_carriers(&deferral, live_in->phi);
    live_in->phi = widen(&deferral, live_in->phi, deferral.loop->header);
    live_in->first = ir_incoming(live_in->phi, deferral.loop->preheader);
    for (guint i = 0; i < phis->len; i++)
        read_at_uses(&deferral, phis->pdata[i]);

    /* What is left are the exits, which take the word as it is, and the old phis themselves. */
    for (guint i = 0; i < phis->len; i++) {
        LLVMValueRef phi = phis->pdata[i], replacement = g_hash_table_lookup(wide, phi);
        g_autoptr(GPtrArray) users = ir_users(phi);
        for (guint k = 0; k < users->len; k++)
            for (int n = 0; n < LLVMGetNumOperands(users->pdata[k]); n++)
                if (LLVMGetOperand(users->pdata[k], n) == phi)
                    LLVMSetOperand(users->pdata[k], n,
                                   LLVMIsAPHINode(users->pdata[k]) ? LLVMGetPoison(LLVMTypeOf(phi))
                                                                   : replacement);
        g_hash_table_insert(chunk->deferred, replacement, live_in);
        LLVMInstructionEraseFromParent(phi);
    }
}

void forwarding_defer_reads(struct chunk *chunk)
{
    struct live_in *all = chunk->live_ins->all, *end = all + chunk->live_ins->count;
    for (struct live_in *live_in = all; live_in < end; live_in++) {
        if (!forwarding_defers(chunk, live_in))
            continue;
        defer(chunk, live_in);
        for (struct live_in *each = all; each < end; each++)
            each->next = ir_incoming(each->phi, chunk->outline->loop->latch);
    }
}

static void settle_word(const struct emitter *emitter, unsigned word, const struct live_in *live_in)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef state = LLVMGetParam(emitter->function, 0);
    LLVMValueRef own = words_load(builder, state, word, words_type(state));
    LLVMValueRef given =
        words_load(builder, LLVMGetParam(emitter->function, 1), live_in->word, words_type(state));
    LLVMValueRef is_unread = LLVMBuildICmp(builder, LLVMIntEQ, own, unread(own), "");
    words_store(builder, state, word, LLVMBuildSelect(builder, is_unread, given, own, ""));
}

LLVMValueRef forwarding_build_settle(struct chunk *chunk)
{
    struct emitter emitter = chunk_begin_function(chunk, ".settle", "vpp");
    for (unsigned i = 0; i < chunk->live_ins->count; i++) {
        const struct live_in *live_in = &chunk->live_ins->all[i];
        if (g_hash_table_contains(chunk->deferred, live_in->phi))
            settle_word(&emitter, live_in->word, live_in);
    }
    GPtrArray *exits = chunk->outline->exits;
    for (guint i = 0; i < exits->len; i++) {
        const unsigned *words = chunk->live_outs->pdata[i];
        for (unsigned k = 0; k < LLVMGetNumArgOperands(exits->pdata[i]); k++) {
            const struct live_in *live_in =
                g_hash_table_lookup(chunk->deferred, LLVMGetOperand(exits->pdata[i], k));
            if (live_in)
                settle_word(&emitter, words[k], live_in);
        }
    }
    LLVMBuildRetVoid(emitter.builder);
    return chunk_end_function(chunk, &emitter);
}
