#include "compiler-support/choice/guess.h"

#include "compiler-support/choice/cost.h"
#include "compiler-support/choice/gain.h"

enum {
    WALK_TRIPS = 500,   /* assumed of a walk along one lasting structure */
    UNKNOWN_TRIPS = 16, /* of any other loop without a constant bound */
    CALL_CYCLES = 40,
    LEAST_LENGTH = 6, /* of an invocation, in overheads */
    DEEPEST_SEARCH = 8,
};

/* Whether `value` is computed from a live-in of the loop, other than by way of memory. */
static bool follows_live_in(const struct loop *loop, LLVMValueRef value, GHashTable *seen)
{
    if (!loop_defines(loop, value) || LLVMIsALoadInst(value) || !g_hash_table_add(seen, value))
        return false;
    if (LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == loop->header)
        return true;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (follows_live_in(loop, LLVMGetOperand(value, i), seen))
            return true;
    return false;
}

/* Whether the address seems to be one that no other trip uses. */
static bool belongs_to_trip(const struct loop *loop, GPtrArray *instructions, LLVMValueRef address)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    LLVMValueRef object = bridge_underlying_object(address);
    for (guint i = 0; !loop_defines(loop, object) && i < instructions->len; i++) {
        LLVMValueRef other = bridge_plain_address(instructions->pdata[i]);
        if (other && LLVMIsALoadInst(instructions->pdata[i]) && other != address &&
            bridge_underlying_object(other) == object)
            return false;
    }
    return follows_live_in(loop, address, seen);
}

static bool may_conflict(const struct loop *loop, const struct spice_survey *survey)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(loop->blocks);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        LLVMValueRef address = bridge_plain_address(instruction);
        if (!bridge_has_side_effects(instruction) || ir_is_annotation(instruction))
            continue;
        if (!address || !(g_ptr_array_find(survey->reductions, address, NULL) ||
                          belongs_to_trip(loop, instructions, address)))
            return true;
    }
    return false;
}

static bool is_lasting(LLVMValueRef pointer, unsigned depth);

static bool is_always_given_lasting(LLVMValueRef parameter, unsigned depth)
{
    LLVMValueRef function = LLVMGetParamParent(parameter);
    unsigned place = 0;
    while (LLVMGetParam(function, place) != parameter)
        place++;
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMGetUser(use);
        if (ir_is_call(call) && LLVMGetCalledValue(call) == function &&
            place < LLVMGetNumArgOperands(call) && !is_lasting(LLVMGetOperand(call, place), depth))
            return false;
    }
    return true;
}

/* A cursor goes to a field of what it points at; a list's head only now and then. */
static bool is_cursor(LLVMValueRef phi)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef next = LLVMGetIncomingValue(phi, i);
        if (bridge_underlying_object(LLVMIsALoadInst(next) ? LLVMGetOperand(next, 0) : next) == phi)
            return true;
    }
    return false;
}

/* Whether the pointer seems to lead to the same structure each time, and not to one of many, as a
 * hash bucket or a field of an outer loop's node does. */
static bool is_lasting(LLVMValueRef pointer, unsigned depth)
{
    pointer = bridge_strip_constant_offsets(pointer);
    if (depth == DEEPEST_SEARCH || LLVMIsAGetElementPtrInst(pointer) || LLVMIsASelectInst(pointer))
        return false;
    if (LLVMIsAArgument(pointer))
        return is_always_given_lasting(pointer, depth + 1);
    if (!LLVMIsALoadInst(pointer))
        return !LLVMIsAPHINode(pointer) || !is_cursor(pointer);
    LLVMValueRef holder = bridge_strip_constant_offsets(LLVMGetOperand(pointer, 0));
    return !LLVMIsAPHINode(holder) && is_lasting(holder, depth + 1);
}

/* A walk that stops at what it seeks may be short, however long the list is. */
static bool ends_only_at_null(const struct loop *loop)
{
    g_autoptr(GArray) exits = loop_exits(loop);
    for (guint i = 0; i < exits->len; i++) {
        struct edge exit = g_array_index(exits, struct edge, i);
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(exit.from);
        LLVMValueRef test = LLVMIsABranchInst(branch) ? LLVMGetCondition(branch) : NULL;
        if (!LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(exit.to)) &&
            !(LLVMIsAICmpInst(test) && LLVMIsAConstantPointerNull(LLVMGetOperand(test, 1))))
            return false;
    }
    return true;
}

/* What is predicted is the cursor, or else a pointer into the node before, from which it follows.
 */
static bool walks_one_structure(const struct loop *loop, const struct spice_survey *survey)
{
    if (survey->counted || survey->predicted->len != 1)
        return false;
    LLVMValueRef predicted = survey->predicted->pdata[0];
    if (LLVMGetTypeKind(LLVMTypeOf(predicted)) != LLVMPointerTypeKind)
        return false;
    LLVMValueRef cursor = survey->has_cursor
                              ? predicted
                              : bridge_strip_constant_offsets(ir_incoming(predicted, loop->latch));
    return LLVMIsAPHINode(cursor) && LLVMGetInstructionParent(cursor) == loop->header &&
           ends_only_at_null(loop) && is_lasting(ir_incoming(cursor, loop->preheader), 0);
}

static double guess_trips(const struct loop *loop)
{
    unsigned trips = loop_constant_trips(loop);
    return trips ? trips : UNKNOWN_TRIPS;
}

/* A block that not every trip reaches is taken to run in half of them. */
static double trip_cycles(const struct loop *loop, const struct machine *machine)
{
    g_autoptr(GPtrArray) headers = analysis_loop_headers(loop->analysis, loop->function);
    double *runs = g_new0(double, loop->blocks->len);
    for (guint i = 0; i < loop->blocks->len; i++)
        runs[i] = loop_dominates(loop, loop->blocks->pdata[i], loop->latch) ? 1 : 0.5;
    for (guint i = 0; i < headers->len; i++) {
        if (headers->pdata[i] == loop->header || !loop_has_block(loop, headers->pdata[i]))
            continue;
        g_autoptr(Loop) inner = loop_new(loop->analysis, headers->pdata[i]);
        double trips = guess_trips(inner);
        for (guint k = 0; k < loop->blocks->len; k++)
            runs[k] *= loop_has_block(inner, loop->blocks->pdata[k]) ? trips : 1;
    }
    double cycles = 0;
    for (guint i = 0; i < loop->blocks->len; i++) {
        cycles += runs[i] * cost_of_block(machine, loop->blocks->pdata[i]).cycles;
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(loop->blocks->pdata[i]);
             instruction; instruction = LLVMGetNextInstruction(instruction))
            cycles += ir_is_call(instruction) ? runs[i] * CALL_CYCLES : 0;
    }
    g_free(runs);
    return cycles;
}

static const char *doubt(const struct loop *loop, const struct spice_survey *survey,
                         const struct target *target)
{
    bool predicts = survey->predicted->len > 0;
    if (predicts && !walks_one_structure(loop, survey))
        return "nothing suggests that its live-ins recur";
    if (may_conflict(loop, survey))
        return "its stores or calls may make one trip depend on another";
    double trips = predicts ? WALK_TRIPS : guess_trips(loop);
    if (trips < target->threads ||
        trips * trip_cycles(loop, &target->machine) < LEAST_LENGTH * gain_overhead(target))
        return "it may be too short to pay for starting threads";
    return NULL;
}

void guess_choose(GArray *candidates, struct analysis *analysis, const struct target *target)
{
    g_autoptr(Loop) chosen = NULL; /* the last one */
    g_autofree char *chosen_place = NULL;
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = candidate_at(candidates, i);
        if (candidate->obstacle) {
            candidate_decide(candidate, false, "%s", candidate->obstacle);
            continue;
        }
        if (chosen && loop_has_block(chosen, candidate->header)) {
            candidate_decide(candidate, false, "it lies inside the loop at %s", chosen_place);
            continue;
        }
        g_autoptr(Loop) loop = loop_new(analysis, candidate->header);
        struct spice_survey survey = spice_survey(loop);
        const char *reason = doubt(loop, &survey, target);
        spice_survey_clear(&survey);
        if (reason) {
            candidate_decide(candidate, false, "%s; --train would tell", reason);
            continue;
        }
        candidate_decide(candidate, true, "it looks long, and its trips independent");
        g_clear_pointer(&chosen, loop_free);
        g_free(chosen_place);
        chosen = g_steal_pointer(&loop);
        chosen_place = candidate_short_place(candidate);
    }
}
