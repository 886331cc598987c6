#include "compiler-support/spmt/replay.h"

#include "compiler-support/loops/words.h"

enum { MOST_RUNS = 512, MOST_STEPS = 8, MOST_OPERATIONS = 16 };

/* The chain's operations in one block. They take one of its values, and yield one. */
struct replay_step {
    LLVMValueRef before, after;
    GPtrArray *inputs; /* that vary with the trip */
    unsigned operations;
};

static bool in_chain(const struct replay *replay, LLVMValueRef value)
{
    return g_hash_table_contains(replay->chain, value);
}

static bool collect_chain(struct replay *replay, LLVMValueRef value)
{
    if (!loop_defines(replay->loop, value) || !g_hash_table_add(replay->chain, value))
        return true;
    if (!LLVMIsAPHINode(value) && !bridge_is_pure(value))
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (!collect_chain(replay, LLVMGetUser(use)))
            return false;
    return true;
}

static void add_reachable(GHashTable *reached, LLVMBasicBlockRef from, LLVMBasicBlockRef barrier,
                          const struct loop *loop)
{
    for (unsigned i = 0; loop_has_block(loop, from) && i < ir_successors(from); i++)
        if (ir_successor(from, i) != barrier && g_hash_table_add(reached, ir_successor(from, i)))
            add_reachable(reached, ir_successor(from, i), barrier, loop);
}

static bool is_used_after(const struct loop *loop, LLVMValueRef value, LLVMBasicBlockRef block)
{
    g_autoptr(GHashTable) later = g_hash_table_new(NULL, NULL);
    add_reachable(later, block, LLVMGetInstructionParent(value), loop);
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMBasicBlockRef other = LLVMGetInstructionParent(bridge_place_of_use(use));
        if (g_hash_table_contains(later, other) ||
            (other == block && LLVMIsAPHINode(LLVMGetUser(use))))
            return true;
    }
    return false;
}

static bool is_within_step(LLVMValueRef value, LLVMBasicBlockRef block)
{
    return LLVMGetInstructionParent(value) == block && !LLVMIsAPHINode(value);
}

/* Whether no earlier value of the chain is used once the step has run. One that is would undo it,
 * as when a trip throws its sum away, or the step has been hoisted out of a condition. */
static bool is_final(const struct replay *replay, const struct replay_step *step)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(step->after);
    g_autoptr(GList) values = g_hash_table_get_keys(replay->chain);
    for (GList *value = values; value; value = value->next)
        if (!is_within_step(value->data, block) &&
            loop_is_available(replay->loop, value->data, block) &&
            is_used_after(replay->loop, value->data, block))
            return false;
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
        runs = runs > MOST_RUNS ? 0 : runs;
        block = inner->preheader;
    }
    return runs;
}

static bool set_once(LLVMValueRef *place, LLVMValueRef value)
{
    *place = *place ? *place : value;
    return *place == value;
}

static bool add_operation(const struct replay *replay, struct replay_step *step,
                          LLVMValueRef operation)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(operation);
    bool fits = ++step->operations <= MOST_OPERATIONS;
    for (int i = 0; i < LLVMGetNumOperands(operation); i++) {
        LLVMValueRef operand = LLVMGetOperand(operation, i);
        if (in_chain(replay, operand)) {
            fits &= is_within_step(operand, block) || set_once(&step->before, operand);
        } else if (loop_defines(replay->loop, operand) &&
                   !g_ptr_array_find(step->inputs, operand, NULL)) {
            fits &= words_needed(LLVMTypeOf(operand)) == 1;
            g_ptr_array_add(step->inputs, operand);
        }
    }
    for (LLVMUseRef use = LLVMGetFirstUse(operation); use; use = LLVMGetNextUse(use))
        fits &= is_within_step(LLVMGetUser(use), block) || set_once(&step->after, operation);
    return fits;
}

static bool merges_chain(const struct replay *replay, LLVMValueRef phi, LLVMValueRef live_in)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (!in_chain(replay, LLVMGetIncomingValue(phi, i)) &&
            !(phi == live_in && LLVMGetIncomingBlock(phi, i) == replay->loop->preheader))
            return false;
    return LLVMTypeOf(phi) == LLVMTypeOf(live_in);
}

/* One value of the chain is live at any time, and goes through every step that runs. */
static bool add_block(struct replay *replay, LLVMBasicBlockRef block, LLVMValueRef live_in)
{
    struct replay_step step = {.inputs = g_ptr_array_new()};
    unsigned phis = 0;
    bool fits = true;
    for (LLVMValueRef value = LLVMGetFirstInstruction(block); value && fits;
         value = LLVMGetNextInstruction(value))
        if (in_chain(replay, value))
            fits = LLVMIsAPHINode(value) ? ++phis == 1 && merges_chain(replay, value, live_in)
                                         : add_operation(replay, &step, value);
    if (!step.operations) {
        g_ptr_array_unref(step.inputs);
        return fits;
    }
    g_array_append_val(replay->steps, step);
    return fits && step.after && LLVMTypeOf(step.after) == LLVMTypeOf(live_in) &&
           replay->steps->len <= MOST_STEPS && is_final(replay, &step);
}

static const struct replay_step *step_at(const struct replay *replay, guint index)
{
    return &g_array_index(replay->steps, struct replay_step, index);
}

/* An entry begins with the step's number, unless there is only one step and it has inputs. */
static unsigned tag_words(const struct replay *replay)
{
    return replay->steps->len > 1 || step_at(replay, 0)->inputs->len == 0;
}

static bool analyse(struct replay *replay, LLVMValueRef live_in)
{
    const struct loop *loop = replay->loop;
    if (!collect_chain(replay, live_in))
        return false;
    for (guint i = 0; i < loop->blocks->len; i++)
        if (!add_block(replay, loop->blocks->pdata[i], live_in))
            return false;
    for (guint i = 0; i < replay->steps->len; i++) {
        const struct replay_step *step = step_at(replay, i);
        unsigned runs = runs_in_a_trip(loop, LLVMGetInstructionParent(step->after));
        if (runs == 0)
            return false;
        replay->words += runs * (tag_words(replay) + step->inputs->len);
        replay->operations += runs * step->operations;
    }
    return replay->steps->len && !loop_is_irreducible(loop);
}

static void clear_step(void *step)
{
    g_ptr_array_unref(((struct replay_step *)step)->inputs);
}

struct replay *replay_new(const struct loop *loop, LLVMValueRef live_in)
{
    struct replay *replay = g_new(struct replay, 1);
    *replay = (struct replay){.loop = loop,
                              .chain = g_hash_table_new(NULL, NULL),
                              .steps = g_array_new(false, false, sizeof(struct replay_step))};
    g_array_set_clear_func(replay->steps, clear_step);
    if (analyse(replay, live_in))
        return replay;
    replay_free(replay);
    return NULL;
}

void replay_free(struct replay *replay)
{
    g_hash_table_unref(replay->chain);
    g_array_unref(replay->steps);
    g_free(replay);
}

/* The address of the word at `*index`, which moves on. */
static LLVMValueRef next_word(const struct replay *replay, LLVMBuilderRef builder,
                              LLVMValueRef *index)
{
    LLVMValueRef address = LLVMBuildGEP2(builder, LLVMTypeOf(*index), replay->log, index, 1, "");
    *index = LLVMBuildNUWAdd(builder, *index, words_constant(*index, 1), "");
    return address;
}

void replay_record(struct replay *replay, unsigned trips)
{
    LLVMValueRef function = replay->loop->function;
    LLVMTypeRef word = words_type(function);
    replay->log = ir_add_slot(function, LLVMArrayType2(word, (uint64_t)trips * replay->words));
    replay->count = ir_add_slot(function, word);
    for (guint i = 0; i < replay->steps->len; i++) {
        const struct replay_step *step = step_at(replay, i);
        g_autoptr(Builder) builder =
            ir_builder_before(LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(step->after)));
        LLVMValueRef index = LLVMBuildLoad2(builder, word, replay->count, "");
        if (tag_words(replay))
            LLVMBuildStore(builder, words_constant(function, i),
                           next_word(replay, builder, &index));
        for (guint k = 0; k < step->inputs->len; k++)
            LLVMBuildStore(builder, step->inputs->pdata[k], next_word(replay, builder, &index));
        LLVMBuildStore(builder, index, replay->count);
    }
}

void replay_start(const struct replay *replay, LLVMBuilderRef builder)
{
    LLVMBuildStore(builder, words_constant(replay->count, 0), replay->count);
}

static void run_step(const struct replay *replay, const struct replay_step *step,
                     LLVMBuilderRef builder, LLVMValueRef index, LLVMValueRef phis[2])
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(known, step->before, phis[1]);
    for (guint i = 0; i < step->inputs->len; i++)
        g_hash_table_insert(known, step->inputs->pdata[i],
                            LLVMBuildLoad2(builder, LLVMTypeOf(step->inputs->pdata[i]),
                                           next_word(replay, builder, &index), ""));
    struct inputs inputs = {.loop = replay->loop};
    struct emitter emitter = {builder, replay->loop->function, &inputs};
    ir_add_incoming(phis[0], index, LLVMGetInsertBlock(builder));
    ir_add_incoming(phis[1], emit_expression(&emitter, step->after, known),
                    LLVMGetInsertBlock(builder));
    LLVMBuildBr(builder, LLVMGetInstructionParent(phis[0]));
}

LLVMValueRef replay_run(const struct replay *replay, LLVMBuilderRef builder, LLVMValueRef first)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMValueRef function = replay->loop->function;
    LLVMBasicBlockRef test = ir_append_block(function, "replay");
    LLVMBasicBlockRef done = ir_append_block(function, "");
    LLVMTypeRef word = words_type(first);
    LLVMValueRef count = LLVMBuildLoad2(builder, word, replay->count, "");
    LLVMBuildBr(builder, test);

    LLVMPositionBuilderAtEnd(builder, test);
    LLVMValueRef index = LLVMBuildPhi(builder, word, "");
    LLVMValueRef phis[] = {index, LLVMBuildPhi(builder, LLVMTypeOf(first), "")};
    ir_add_incoming(phis[0], words_constant(first, 0), before);
    ir_add_incoming(phis[1], first, before);
    ir_continue_if(builder, LLVMBuildICmp(builder, LLVMIntULT, index, count, ""), done);
    LLVMValueRef tag = tag_words(replay)
                           ? LLVMBuildLoad2(builder, word, next_word(replay, builder, &index), "")
                           : NULL;
    for (guint i = replay->steps->len - 1; i > 0; i--) {
        LLVMBasicBlockRef other = ir_append_block(function, "");
        ir_continue_if(builder, LLVMBuildICmp(builder, LLVMIntEQ, tag, words_constant(tag, i), ""),
                       other);
        run_step(replay, step_at(replay, i), builder, index, phis);
        LLVMPositionBuilderAtEnd(builder, other);
    }
    run_step(replay, step_at(replay, 0), builder, index, phis);
    LLVMPositionBuilderAtEnd(builder, done);
    return phis[1];
}
