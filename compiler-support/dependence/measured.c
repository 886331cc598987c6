/* Ties the flows of a profile to the instructions and loops of their scopes. */
#include "compiler-support/dependence/tables.h"
#include "compiler-support/profile/keys.h"

/* The accesses and calls of a block, by their indices. */
struct block_steps {
    GPtrArray *instructions, *calls;
};

struct resolver {
    const struct facts *facts;
    const struct scope_facts *scope;
    GHashTable *blocks; /* to their struct block_steps, as they are needed */
};

static void free_steps(void *pointer)
{
    struct block_steps *steps = pointer;
    g_ptr_array_unref(steps->instructions);
    g_ptr_array_unref(steps->calls);
    g_free(steps);
}

static const struct block_steps *steps_of(const struct resolver *resolver, LLVMBasicBlockRef block)
{
    struct block_steps *steps = g_hash_table_lookup(resolver->blocks, block);
    if (!steps) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, block);
        steps = g_new(struct block_steps, 1);
        *steps = (struct block_steps){ir_instructions(one), keys_calls(block)};
        g_hash_table_insert(resolver->blocks, block, steps);
    }
    return steps;
}

static LLVMValueRef element(const GPtrArray *array, uint64_t index)
{
    return index < array->len ? array->pdata[index] : NULL;
}

static LLVMValueRef named_access(const struct resolver *resolver, struct profiled_step step)
{
    LLVMValueRef access = element(steps_of(resolver, step.block)->instructions, step.index - 1);
    return access && keys_is_access(access) ? access : NULL;
}

/* The tail call or the `ret` by which a block leaves its function; or NULL. */
static LLVMValueRef way_out(LLVMBasicBlockRef block)
{
    LLVMValueRef last = LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block));
    LLVMValueRef before = last ? LLVMGetPreviousInstruction(last) : NULL;
    return before && keys_is_tail_call(before) && ir_is_call(before) ? before : last;
}

/* The back end merges some accesses, and gives them no place. Or a library made this one. */
static LLVMValueRef likely_access(const struct resolver *resolver, LLVMBasicBlockRef block,
                                  bool is_store)
{
    LLVMValueRef out = way_out(block), found = NULL;
    if (out && ir_is_call(out))
        return out;
    const GPtrArray *instructions = steps_of(resolver, block)->instructions;
    for (guint i = 0; i < instructions->len && (is_store || !found); i++) {
        LLVMValueRef each = instructions->pdata[i];
        if (keys_is_access(each) && ir_opcode(each) != (is_store ? LLVMLoad : LLVMStore))
            found = each;
    }
    return found || is_store ? found : out;
}

/* A signal handler or a longjmp can leave steps that lie outside the scope. They have no
 * instruction. */
static struct step resolve(const struct resolver *resolver, struct profiled_step step,
                           bool is_store)
{
    const struct block_facts *block = step.block ? block_facts(resolver->facts, step.block) : NULL;
    if (!block)
        return (struct step){0};
    const struct scope_facts *holder = block->scope;
    if (step.kind == STEP_LOOP && holder->scope.outer == &resolver->scope->scope)
        return (struct step){LLVMGetBasicBlockTerminator(holder->preheader), holder->first};
    if (step.kind == STEP_LOOP || holder != resolver->scope)
        return (struct step){0};
    if (step.kind == STEP_CALL)
        return (struct step){.instruction =
                                 element(steps_of(resolver, step.block)->calls, step.index)};
    if (step.kind == STEP_RETURN)
        return (struct step){.instruction = way_out(step.block)};
    LLVMValueRef access = named_access(resolver, step);
    return (struct step){.instruction =
                             access ? access : likely_access(resolver, step.block, is_store)};
}

static LLVMValueRef variable_of(const struct resolver *resolver, struct profiled_step load)
{
    LLVMValueRef access = load.kind == STEP_ACCESS ? named_access(resolver, load) : NULL;
    return access && LLVMIsALoadInst(access)
               ? LLVMIsAGlobalVariable(bridge_underlying_object(LLVMGetOperand(access, 0)))
               : NULL;
}

static void add_flow(const struct resolver *resolver, const struct profiled_flow *flow,
                     double watched)
{
    const struct flow_profile *sums = &flow->sums;
    double runs = sums->runs;
    struct dependence dependence = {
        .is_wait = flow->producer.kind == STEP_NONE,
        .is_measured = true,
        .producer = resolve(resolver, flow->producer, true),
        .consumer = resolve(resolver, flow->consumer, false),
        .distance = sums->trips / runs,
        .frequency = MIN(runs / watched, 1),
        .last_store = sums->last_store / runs,
        .first_load = sums->first_load / runs,
        .lag = ((double)sums->last_store - sums->first_load - sums->slack) / runs,
        .predictable = MIN((double)sums->predictable / MAX(sums->compared, 1), 1),
        .variable = variable_of(resolver, flow->sole_load),
        .store_place = flow->store_place,
        .load_place = flow->load_place,
    };
    if (!dependence.consumer.instruction ||
        !(dependence.is_wait || dependence.producer.instruction))
        return;
    double consumers = frequency_in(resolver->facts, resolver->scope,
                                    LLVMGetInstructionParent(dependence.consumer.instruction));
    dependence.probability = dependence.frequency / MAX(consumers, dependence.frequency);
    g_array_append_val(resolver->scope->scope.dependences, dependence);
}

void measured_add(struct facts *facts, struct scope_facts *scope)
{
    const struct profiled_block *counts =
        scope->scope.is_measured ? profile_of(facts->profile, scope->first) : NULL;
    scope->has_flows = counts && counts->scope && counts->scope->watched;
    if (!scope->has_flows)
        return;
    g_autoptr(GHashTable) blocks = g_hash_table_new_full(NULL, NULL, NULL, free_steps);
    struct resolver resolver = {facts, scope, blocks};
    for (guint i = 0; i < counts->flows->len; i++)
        add_flow(&resolver, &g_array_index(counts->flows, struct profiled_flow, i),
                 counts->scope->watched);
}
