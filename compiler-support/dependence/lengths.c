/* How long calls, blocks and scopes take. */
#include "compiler-support/dependence/tables.h"
#include "compiler-support/profile/keys.h"

#include <math.h>

enum {
    UNKNOWN_CALL = 60, /* instructions */
    COPIED_BYTES = 3,  /* for each instruction of memcpy */
    /* A recursion that was not measured makes two to the power of so many calls. */
    TREE_LEVELS = 10,
    CHAIN_LEVELS = 4, /* if each makes one at most */
};

#define LONGEST 1e12 /* estimates multiply along chains of calls */

double lengths_share_from(const struct lengths *lengths, double least)
{
    double share = 0;
    for (int i = 0; i < PROFILE_LENGTH_CLASSES; i++)
        share += lengths->classes[i] * CLAMP(2 - least / ldexp(1, i), 0, 1);
    return share;
}

static struct lengths always(double length)
{
    struct lengths lengths = {.mean = MIN(length, LONGEST)};
    lengths.classes[length_class(lengths.mean)] = 1;
    return lengths;
}

static int recursion_levels(const struct facts *facts, const struct component *component)
{
    int levels = 0;
    for (guint i = 0; component->is_recursive && i < component->functions->len; i++) {
        g_autoptr(GPtrArray) instructions =
            ir_instructions(function_facts(facts, component->functions->pdata[i])->blocks);
        unsigned calls = 0;
        for (guint k = 0; k < instructions->len; k++) {
            const struct function_facts *callee = callee_facts(facts, instructions->pdata[k]);
            if (callee && callee->component == component)
                calls +=
                    facts_scope_of(facts, LLVMGetInstructionParent(instructions->pdata[k]))->header
                        ? 2
                        : 1;
        }
        levels = MAX(levels, calls > 1 ? TREE_LEVELS : CHAIN_LEVELS);
    }
    return levels;
}

/* Each level has half as many calls as the one below it, and they are twice as long. */
static struct lengths recursive(double leaf, int levels)
{
    leaf = MIN(leaf, LONGEST);
    struct lengths lengths = {.mean = leaf * levels};
    for (int level = 0; level < levels; level++)
        lengths.classes[length_class(ldexp(leaf, level))] += ldexp(1, -1 - level);
    return lengths;
}

static struct lengths measured(const struct length_profile *profile)
{
    double runs = 0;
    for (int i = 0; i < PROFILE_LENGTH_CLASSES; i++)
        runs += profile->classes[i];
    struct lengths lengths = {.mean = profile->instructions / runs};
    for (int i = 0; i < PROFILE_LENGTH_CLASSES; i++)
        lengths.classes[i] = profile->classes[i] / runs;
    return lengths;
}

static void set_call(struct facts *facts, LLVMValueRef call, struct lengths lengths)
{
    g_hash_table_insert(facts->calls, call, g_memdup2(&lengths, sizeof lengths));
}

static const struct profiled_block *profiled(const struct facts *facts, LLVMBasicBlockRef block)
{
    return facts->profile ? profile_of(facts->profile, block) : NULL;
}

/* An older profile has only the means. */
static void measure_calls(struct facts *facts, LLVMBasicBlockRef block)
{
    const struct profiled_block *counts = profiled(facts, block);
    if (!counts)
        return;
    g_autoptr(GPtrArray) calls = keys_calls(block);
    for (guint i = 0; i < counts->calls->len; i++) {
        const struct profiled_call *call = &g_array_index(counts->calls, struct profiled_call, i);
        if (call->place < calls->len && call->calls)
            set_call(facts, calls->pdata[call->place],
                     always((double)call->instructions / call->calls));
    }
    for (guint i = 0; i < counts->call_lengths->len; i++) {
        const struct profiled_lengths *call =
            &g_array_index(counts->call_lengths, struct profiled_lengths, i);
        if (call->place < calls->len)
            set_call(facts, calls->pdata[call->place], measured(&call->lengths));
    }
}

static struct lengths estimate_call(const struct facts *facts, const struct function_facts *caller,
                                    LLVMValueRef call)
{
    const struct function_facts *callee = callee_facts(facts, call);
    if (callee) {
        const struct scope *body = &body_facts(callee)->scope;
        return body->is_recursive && callee->component != caller->component
                   ? always(body->outermost_length)
                   : body->lengths;
    }
    LLVMValueRef size = ir_is_call(call) ? NULL : LLVMIsAConstantInt(LLVMGetOperand(call, 2));
    return always(size ? (double)LLVMConstIntGetZExtValue(size) / COPIED_BYTES : UNKNOWN_CALL);
}

/* Calls within a component count as nothing until its functions have lengths. */
static void find_block_length(struct facts *facts, const struct function_facts *function,
                              LLVMBasicBlockRef block)
{
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    for (LLVMValueRef call = first; call; call = LLVMGetNextInstruction(call))
        if (ir_is_call(call) || keys_is_library_copy(call))
            set_call(facts, call, estimate_call(facts, function, call));
    measure_calls(facts, block);
    double length = 0;
    for (LLVMValueRef each = first; each; each = LLVMGetNextInstruction(each))
        length += facts_instruction_length(facts, each);
    block_facts(facts, block)->length = length;
}

static double sum_of_steps(const struct facts *facts, const struct scope_facts *scope)
{
    double length = 0;
    for (guint i = 0; i < scope->blocks->len; i++) {
        const struct block_facts *block = block_facts(facts, scope->blocks->pdata[i]);
        const struct scope_facts *inner = block->scope;
        length += inner == scope
                      ? frequency_in(facts, scope, scope->blocks->pdata[i]) * block->length
                      : frequency_in(facts, scope, inner->preheader) * inner->scope.trips *
                            inner->scope.lengths.mean;
    }
    return length;
}

/* For the profiler, a function ends at its tail call. */
static double tail_call_length(const struct facts *facts, const struct scope_facts *scope)
{
    double length = 0;
    for (guint i = 0; !scope->scope.header && i < scope->blocks->len; i++) {
        LLVMBasicBlockRef block = scope->blocks->pdata[i];
        LLVMValueRef call = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(block));
        if (call && keys_is_tail_call(call) && callee_facts(facts, call))
            length += facts_frequency(facts, block) * facts_instruction_length(facts, call);
    }
    return length;
}

static void find_scope_length(const struct facts *facts, struct scope_facts *known)
{
    struct scope *scope = &known->scope;
    const struct profiled_block *counts = profiled(facts, known->first);
    scope->typical_trips = scope->trips;
    if (!counts || !counts->scope) {
        scope->lengths = always(sum_of_steps(facts, known));
        scope->outermost_length = scope->lengths.mean;
        return;
    }
    const struct scope_profile *profile = counts->scope;
    double tail = tail_call_length(facts, known);
    scope->lengths = measured(&profile->lengths);
    scope->typical_trips = MAX(profile->squared_trips / MAX(scope->runs, 1), scope->trips);
    scope->is_recursive |= profile->outermost_instructions < profile->lengths.instructions;
    scope->outermost_length =
        tail + (double)profile->outermost_instructions / MAX(profile->outermost_runs, 1);
    scope->share =
        scope->outermost_length * profile->outermost_runs / MAX(facts->profile->instructions, 1);
    if (tail > scope->lengths.mean)
        scope->lengths = always(scope->lengths.mean + tail);
    else
        scope->lengths.mean += tail;
}

/* The body is left as it is if `first` is 1. */
static void find_function_lengths(struct facts *facts, const struct function_facts *function,
                                  guint first)
{
    for (guint i = 0; i < function->blocks->len; i++)
        find_block_length(facts, function, function->blocks->pdata[i]);
    for (guint i = function->scopes->len; i-- > first;)
        find_scope_length(facts, function->scopes->pdata[i]);
}

void lengths_find(struct facts *facts, const struct component *component)
{
    GPtrArray *functions = component->functions;
    for (guint i = 0; i < functions->len; i++)
        find_function_lengths(facts, function_facts(facts, functions->pdata[i]), 0);
    if (!component->is_recursive)
        return;
    int levels = recursion_levels(facts, component);
    for (guint i = 0; i < functions->len; i++) {
        struct scope *body = &body_facts(function_facts(facts, functions->pdata[i]))->scope;
        if (body->is_measured)
            continue;
        body->outermost_length = MIN(ldexp(body->lengths.mean, levels), LONGEST);
        body->lengths = recursive(body->lengths.mean, levels);
    }
    for (guint i = 0; i < functions->len; i++)
        find_function_lengths(facts, function_facts(facts, functions->pdata[i]), 1);
}

static void pass_on_calls(const struct facts *facts, const struct function_facts *caller)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(caller->blocks);
    for (guint i = 0; i < instructions->len; i++) {
        struct function_facts *callee = callee_facts(facts, instructions->pdata[i]);
        if (callee && callee->component != caller->component)
            callee->invocations +=
                body_facts(caller)->scope.runs *
                facts_frequency(facts, LLVMGetInstructionParent(instructions->pdata[i]));
    }
}

/* What nothing is seen to call, such as main, runs once. */
static void estimate_runs(struct facts *facts, const struct component *component)
{
    GPtrArray *functions = component->functions;
    double invocations = 0;
    for (guint i = 0; i < functions->len; i++)
        invocations += function_facts(facts, functions->pdata[i])->invocations;
    double runs = ldexp(invocations > 0 ? invocations : 1, recursion_levels(facts, component));
    for (guint i = 0; i < functions->len; i++) {
        const struct function_facts *function = function_facts(facts, functions->pdata[i]);
        for (guint k = 0; k < function->scopes->len; k++) {
            struct scope_facts *scope = function->scopes->pdata[k];
            scope->scope.runs = MIN(runs * facts_frequency(facts, scope->first), LONGEST);
        }
        if (invocations == 0)
            facts->instructions += body_facts(function)->scope.outermost_length;
        pass_on_calls(facts, function);
    }
}

/* Recursion counts each instruction once for every level above it: some times over, at least. */
static void estimate_shares(const struct facts *facts, const struct function_facts *function)
{
    for (guint i = 0; i < function->scopes->len; i++) {
        struct scope *scope = function->scopes->pdata[i];
        if (scope->share == 0)
            scope->share = scope->runs * scope->lengths.mean / facts->instructions /
                           (scope->is_recursive ? CHAIN_LEVELS : 1);
        scope->share = MIN(scope->share, 1);
    }
}

void lengths_total(struct facts *facts)
{
    for (guint i = facts->components->len; !facts->profile && i-- > 0;)
        estimate_runs(facts, &g_array_index(facts->components, struct component, i));
    facts->instructions =
        MAX(facts->profile ? facts->profile->instructions : facts->instructions, 1);
    GHashTableIter functions;
    g_hash_table_iter_init(&functions, facts->functions);
    for (void *function; g_hash_table_iter_next(&functions, NULL, &function);)
        estimate_shares(facts, function);
}
