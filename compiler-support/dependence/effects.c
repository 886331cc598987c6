#include "compiler-support/dependence/effects.h"

#include "compiler-support/profile/keys.h"

enum { MOST_EFFECTS = 32 }; /* in a set; that keeps the analysis linear */

/* Of an effect that is allowed, but of which nothing more is known. */
#define UNKNOWN_CHANCE 0.5
/* That a library function which may do anything makes a system call. Most only use a buffer. */
#define SYSTEM_CALL_CHANCE 0.1

GArray *effects_new(void)
{
    return g_array_new(false, false, sizeof(struct effect));
}

static LLVMValueRef object_of(const struct effect *effect)
{
    return effect->location.pointer ? bridge_underlying_object(effect->location.pointer) : NULL;
}

LLVMValueRef effect_variable(const struct effect *effect)
{
    LLVMValueRef object = object_of(effect);
    return object && (LLVMIsAGlobalVariable(object) || LLVMIsAAllocaInst(object)) ? object : NULL;
}

static bool is_constant(const struct effect *effect)
{
    LLVMValueRef variable = effect_variable(effect);
    return variable && LLVMIsAGlobalVariable(variable) && LLVMIsGlobalConstant(variable);
}

static void add_to_step(GArray *all, struct step_effect step, struct effect effect)
{
    step.effect = effect;
    if (!is_constant(&effect))
        g_array_append_val(all, step);
}

/* Reads come at the start of a call, and writes at its end. */
static void add_unknown(GArray *all, struct step_effect step, struct effect effect, double length,
                        bool reads, bool writes)
{
    effect.origin = step.step.instruction;
    effect.kind = EFFECT_READ;
    if (reads)
        add_to_step(all, step, effect);
    effect.kind = EFFECT_WRITE;
    effect.position = length;
    if (writes)
        add_to_step(all, step, effect);
}

/* A library function that may only write the program's memory is one that may set errno. */
static void add_opaque_call(GArray *all, struct step_effect step, double length)
{
    LLVMValueRef call = step.step.instruction;
    bool is_library = LLVMIsAFunction(LLVMGetCalledValue(call));
    struct call_reach reach = estimates_call_reach(call);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        struct effect effect = {.location = {.pointer = LLVMGetOperand(call, i)},
                                .is_sweep = !ir_is_call(call),
                                .chance = ir_is_call(call) ? UNKNOWN_CHANCE : 1};
        add_unknown(all, step, effect, length, estimates_reaches_argument(call, i, false),
                    estimates_reaches_argument(call, i, true));
    }
    if (!is_library) {
        add_unknown(all, step, (struct effect){.chance = UNKNOWN_CHANCE}, length,
                    reach.reads_program, reach.writes_program);
        return;
    }
    add_unknown(all, step, (struct effect){.is_library = true, .chance = 1}, length,
                reach.has_state, reach.has_state);
    if (reach.reads_program && reach.writes_program)
        add_to_step(all, step,
                    (struct effect){EFFECT_WAIT, .chance = SYSTEM_CALL_CHANCE, .origin = call});
}

static void add_callee(GArray *all, struct step_effect step, const GArray *summary)
{
    LLVMValueRef call = step.step.instruction;
    for (guint i = 0; i < summary->len; i++) {
        struct effect effect = g_array_index(summary, struct effect, i);
        LLVMValueRef *pointer = &effect.location.pointer;
        if (*pointer && LLVMIsAArgument(*pointer)) {
            unsigned place = 0;
            while (LLVMGetParam(LLVMGetCalledValue(call), place) != *pointer)
                place++;
            /* Old C may pass too few arguments, or an integer. */
            *pointer = place < LLVMGetNumArgOperands(call) &&
                               LLVMTypeOf(LLVMGetOperand(call, place)) == LLVMTypeOf(*pointer)
                           ? LLVMGetOperand(call, place)
                           : NULL;
        }
        add_to_step(all, step, effect);
    }
}

static void add_instruction(const struct facts *facts, GArray *all, struct step_effect step)
{
    LLVMValueRef instruction = step.step.instruction;
    const struct function_facts *callee = callee_facts(facts, instruction);
    bool is_store = LLVMIsAStoreInst(instruction);
    struct effect effect = {.chance = 1, .origin = instruction};
    if (is_store || LLVMIsALoadInst(instruction)) {
        effect.kind = is_store ? EFFECT_WRITE : EFFECT_READ;
        effect.location = (struct location){LLVMGetOperand(instruction, is_store), instruction};
        effect.is_fixed = true;
        add_to_step(all, step, effect);
    } else if (callee) {
        add_callee(all, step, callee->summary);
    } else if (ir_is_call(instruction) || LLVMIsAMemIntrinsic(instruction)) {
        add_opaque_call(all, step, facts_instruction_length(facts, instruction));
    } else if (keys_is_access(instruction)) {
        effect.location.pointer = LLVMGetOperand(instruction, 0);
        effect.is_fixed = true;
        add_unknown(all, step, effect, 0, true, true);
    }
}

/* Returns the length of an invocation. */
static double add_loop(GArray *all, struct step_effect step, const struct scope_facts *loop)
{
    double trips = loop->scope.trips, length = loop->scope.lengths.mean;
    for (guint i = 0; i < loop->effects->len; i++) {
        struct effect effect = g_array_index(loop->effects, struct effect, i);
        effect.chance = MIN(effect.chance * trips, 1);
        effect.position += effect.kind == EFFECT_WRITE ? (trips - 1) * length : 0;
        add_to_step(all, step, effect);
    }
    return trips * length;
}

GArray *effects_of_steps(const struct facts *facts, const struct scope_facts *scope)
{
    GArray *all = g_array_new(false, false, sizeof(struct step_effect));
    struct step_effect step = {.start = 0};
    for (guint i = 0; i < scope->blocks->len; i++) {
        LLVMBasicBlockRef block = scope->blocks->pdata[i];
        const struct scope_facts *inner = block_facts(facts, block)->scope;
        step.frequency = frequency_in(facts, scope, inner == scope ? block : inner->preheader);
        if (inner != scope) {
            step.step = (struct step){LLVMGetBasicBlockTerminator(inner->preheader), block};
            step.start += step.frequency * add_loop(all, step, inner);
            continue;
        }
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
             instruction = LLVMGetNextInstruction(instruction)) {
            step.step = (struct step){.instruction = instruction};
            add_instruction(facts, all, step);
            step.start += step.frequency * facts_instruction_length(facts, instruction);
        }
    }
    return all;
}

static bool same_place(const struct effect *a, const struct effect *b)
{
    return a->location.pointer == b->location.pointer && a->is_library == b->is_library &&
           a->is_fixed == b->is_fixed && a->offset == b->offset &&
           estimates_type_tag(a->location.access) == estimates_type_tag(b->location.access);
}

/* A variable that is nearly always written before it is read is scratch. */
static bool hides(const struct effect *write, const struct effect *read)
{
    return write->kind == EFFECT_WRITE && read->kind == EFFECT_READ &&
           write->chance >= NEARLY_ALWAYS * read->chance &&
           (read->is_fixed && write->is_fixed && LLVMIsAConstant(read->location.pointer)
                ? write->location.pointer == read->location.pointer && write->offset == read->offset
                : effect_variable(read) && effect_variable(read) == effect_variable(write));
}

/* A full set keeps the likeliest. */
static void add_to_set(GArray *set, const struct effect *effect)
{
    struct effect *rarest = NULL;
    for (guint i = 0; i < set->len; i++) {
        struct effect *old = &g_array_index(set, struct effect, i);
        if (old->kind == effect->kind && same_place(old, effect)) {
            old->is_sweep |= effect->is_sweep;
            old->chance = MAX(old->chance, effect->chance);
            old->position = effect->kind == EFFECT_WRITE ? effect->position : old->position;
            return;
        }
        if (hides(old, effect))
            return;
        rarest = !rarest || old->chance < rarest->chance ? old : rarest;
    }
    if (set->len < MOST_EFFECTS)
        g_array_append_vals(set, effect, 1);
    else if (rarest && rarest->chance < effect->chance)
        *rarest = *effect;
}

static bool advances(const struct facts *facts, const struct scope *scope, LLVMValueRef pointer)
{
    struct offset offset;
    return scope->header && pointer &&
           estimates_offset(facts->analysis, scope->function, scope->header, pointer, pointer,
                            &offset) &&
           offset.stride;
}

static void summarise_scope(const struct facts *facts, struct scope_facts *scope)
{
    g_autoptr(GArray) steps = effects_of_steps(facts, scope);
    g_array_set_size(scope->effects, 0);
    for (guint i = 0; i < steps->len; i++) {
        const struct step_effect *step = &g_array_index(steps, struct step_effect, i);
        struct effect effect = step->effect;
        effect.chance = MIN(effect.chance * step->frequency, 1);
        effect.position = MIN(effect.position + step->start, scope->scope.lengths.mean);
        effect.is_sweep |= advances(facts, &scope->scope, effect.location.pointer);
        if (effect.chance > 0)
            add_to_set(scope->effects, &effect);
    }
}

/* Callers know globals and reference parameters. Of other memory they know only the type. */
static void summarise_function(const struct facts *facts, struct function_facts *function)
{
    for (guint i = function->scopes->len; i-- > 0;)
        summarise_scope(facts, function->scopes->pdata[i]);
    const GArray *effects = body_facts(function)->effects;
    g_array_set_size(function->summary, 0);
    for (guint i = 0; i < effects->len; i++) {
        struct effect effect = g_array_index(effects, struct effect, i);
        LLVMValueRef object = object_of(&effect);
        if (object && LLVMIsAAllocaInst(object))
            continue;
        if (object && !LLVMIsAGlobalVariable(object) && !LLVMIsAArgument(object))
            object = NULL;
        struct offset offset = {0};
        effect.is_fixed &= object &&
                           estimates_offset(facts->analysis, body_facts(function)->scope.function,
                                            NULL, effect.location.pointer, object, &offset) &&
                           offset.is_exact;
        effect.offset = effect.is_fixed ? effect.offset + offset.gap : 0;
        effect.location.pointer = object;
        add_to_set(function->summary, &effect);
    }
}

/* In recursion, a second round brings in what the first learnt of the callees. */
void effects_summarise(struct facts *facts, const struct component *component)
{
    for (int round = 0; round <= component->is_recursive; round++)
        for (guint i = 0; i < component->functions->len; i++)
            summarise_function(facts, function_facts(facts, component->functions->pdata[i]));
}
