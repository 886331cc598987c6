/* Pairs the reads of a scope with the writes that may reach them, where no profile has. */
#include "compiler-support/dependence/effects.h"

#include <math.h>

enum { MOST_WRITES = 32 }; /* that one read looks back over; that keeps the analysis linear */

/* That two addresses which may be the same are. Hardware finds out, so estimates may be hopeful. */
#define MAY_ALIAS 0.05
/* That two walks from one place in an array meet. */
#define SWEEPS_MEET 0.8

struct pairing {
    struct facts *facts;
    struct scope_facts *scope;
    GPtrArray *writes; /* of struct step_effect, in order */
};

struct overlap {
    double chance;
    double distance;
};

static const char *place_of(const struct facts *facts, LLVMValueRef instruction)
{
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(instruction, &length);
    g_autofree char *path = g_strndup(file, length);
    g_autofree char *place =
        length ? g_strdup_printf("%s:%u", path, LLVMGetDebugLocLine(instruction)) : NULL;
    return g_string_chunk_insert_const(facts->places, place ? place : "unknown code");
}

static struct overlap overlap_at(struct offset offset, bool is_carried)
{
    if (!is_carried || !offset.stride)
        return (struct overlap){offset.gap == 0 ? 1 : offset.is_exact ? 0 : MAY_ALIAS, is_carried};
    double trips = (double)offset.gap / offset.stride;
    bool meets = round(trips) >= 1 && (!offset.is_exact || trips == round(trips));
    return (struct overlap){meets, round(trips)};
}

/* Whether the next trip reads the array that this one writes, as with two buffers. */
static bool swaps_arrays(const struct scope *scope, const struct effect *write,
                         const struct effect *read)
{
    LLVMValueRef from = bridge_underlying_object(write->location.pointer);
    LLVMValueRef to = LLVMIsAPHINode(bridge_underlying_object(read->location.pointer));
    bool swaps = false;
    if (write->is_sweep && to && to != from && LLVMGetInstructionParent(to) == scope->header)
        for (unsigned i = 0; i < LLVMCountIncoming(to); i++)
            swaps |= LLVMGetIncomingValue(to, i) == from;
    return swaps;
}

/* A callee seldom reaches a variable through a pointer that it was not given. */
static struct overlap overlap_of(const struct pairing *pairing, const struct effect *write,
                                 const struct effect *read, bool is_carried)
{
    const struct scope *scope = &pairing->scope->scope;
    struct analysis *analysis = pairing->facts->analysis;
    bool has_pointers = write->location.pointer && read->location.pointer;
    if (write->is_library || read->is_library)
        return (struct overlap){write->is_library == read->is_library, is_carried};
    if (has_pointers && is_carried && swaps_arrays(scope, write, read))
        return (struct overlap){SWEEPS_MEET, 1};
    if ((!has_pointers && (effect_variable(write) || effect_variable(read))) ||
        !estimates_may_alias(analysis, scope->function, write->location, read->location,
                             is_carried))
        return (struct overlap){0};
    struct offset offset;
    if (!has_pointers ||
        !estimates_offset(analysis, scope->function, scope->header, write->location.pointer,
                          read->location.pointer, &offset)) {
        bool is_same = has_pointers && write->location.pointer == read->location.pointer &&
                       write->is_fixed && read->is_fixed && write->offset == read->offset;
        return (struct overlap){is_same && !is_carried ? 1 : MAY_ALIAS, is_carried};
    }
    offset.gap += write->offset - read->offset;
    struct overlap overlap = overlap_at(offset, is_carried);
    /* Somewhere in one array, unless each trip has an array of its own. */
    if (!(write->is_fixed && read->is_fixed) && !(is_carried && offset.stride))
        overlap.chance = write->is_sweep && read->is_sweep && !offset.gap ? SWEEPS_MEET : MAY_ALIAS;
    return overlap;
}

/* Whether the read is of a recursion that starts from the same place in every trip, and so walks
 * the whole of one structure again. */
static bool revisits(const struct pairing *pairing, const struct step_effect *read)
{
    LLVMValueRef call = read->step.instruction;
    const struct function_facts *callee = callee_facts(pairing->facts, call);
    if (read->effect.location.pointer || !callee || !callee->component->is_recursive)
        return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef argument = LLVMIsAInstruction(LLVMGetOperand(call, i));
        if (argument && LLVMGetTypeKind(LLVMTypeOf(argument)) == LLVMPointerTypeKind &&
            block_facts(pairing->facts, LLVMGetInstructionParent(argument))->scope ==
                pairing->scope)
            return false;
    }
    return true;
}

static void add_dependence(const struct pairing *pairing, const struct step_effect *write,
                           const struct step_effect *read, struct overlap overlap)
{
    double probability = overlap.chance * read->effect.chance;
    struct dependence dependence = {
        .is_wait = !write,
        .consumer = read->step,
        .distance = overlap.distance,
        .first_load = read->effect.position,
        .load_place = place_of(pairing->facts, read->effect.origin),
    };
    dependence.store_place = dependence.load_place;
    if (write) {
        double writes = overlap.distance == 0 && read->frequency > 0
                            ? write->frequency / read->frequency
                            : write->frequency;
        probability *= write->effect.chance * (read->frequency > 0 ? MIN(writes, 1) : 1);
        LLVMValueRef variable = effect_variable(&read->effect);
        dependence.variable = variable ? LLVMIsAGlobalVariable(variable) : NULL;
        dependence.producer = write->step;
        dependence.last_store = write->effect.position;
        dependence.store_place = place_of(pairing->facts, write->effect.origin);
    }
    dependence.lag = dependence.last_store - dependence.first_load;
    dependence.probability = probability;
    dependence.frequency = MIN(probability * read->frequency, 1);
    if (probability > 0)
        g_array_append_val(pairing->scope->scope.dependences, dependence);
}

/* Whether the read cannot see past the write: it is sure, or fills a scratch array first. */
static bool is_last_word(const struct step_effect *write, const struct step_effect *read,
                         struct overlap overlap)
{
    LLVMValueRef variable = effect_variable(&read->effect);
    bool fills = overlap.distance == 0 && variable && variable == effect_variable(&write->effect) &&
                 (write->step.loop || !write->effect.is_fixed);
    return (overlap.chance == 1 || fills) &&
           write->frequency * write->effect.chance >=
               NEARLY_ALWAYS * read->frequency * read->effect.chance;
}

/* Looks back over the `earlier` writes of this run, and then round the loop. */
static void pair_read(const struct pairing *pairing, const struct step_effect *read, guint earlier)
{
    guint count = pairing->writes->len;
    bool carries = pairing->scope->scope.header && !pairing->scope->has_flows;
    guint reach = MIN(earlier, MOST_WRITES), around = carries ? MIN(count, MOST_WRITES) : 0;
    for (guint back = 0; back < reach + around; back++) {
        bool is_carried = back >= reach;
        /* In a long loop, the writes that matter most come soon after the read. */
        guint place =
            is_carried ? (earlier + around - 1 - (back - reach)) % count : earlier - 1 - back;
        const struct step_effect *write = pairing->writes->pdata[place];
        if (!is_carried && write->step.instruction == read->step.instruction)
            continue;
        struct overlap overlap = overlap_of(pairing, &write->effect, &read->effect, is_carried);
        if (overlap.chance == 0 || overlap.distance >= MAX(pairing->scope->scope.trips, 2))
            continue;
        if (is_carried && revisits(pairing, read))
            overlap.chance = MAX(overlap.chance, SWEEPS_MEET);
        add_dependence(pairing, write, read, overlap);
        if (!is_carried && is_last_word(write, read, overlap))
            return;
    }
}

void estimated_add(struct facts *facts, struct scope_facts *scope)
{
    g_autoptr(GArray) steps = effects_of_steps(facts, scope);
    g_autoptr(GPtrArray) writes = g_ptr_array_new();
    for (guint i = 0; i < steps->len; i++)
        if (g_array_index(steps, struct step_effect, i).effect.kind == EFFECT_WRITE)
            g_ptr_array_add(writes, &g_array_index(steps, struct step_effect, i));
    struct pairing pairing = {facts, scope, writes};
    guint earlier = 0;
    for (guint i = 0; i < steps->len; i++) {
        const struct step_effect *step = &g_array_index(steps, struct step_effect, i);
        if (step->effect.kind == EFFECT_WRITE)
            earlier++;
        else if (scope->has_flows && step->frequency > 0)
            continue;
        else if (step->effect.kind == EFFECT_WAIT)
            add_dependence(&pairing, NULL, step, (struct overlap){.chance = 1});
        else
            pair_read(&pairing, step, earlier);
    }
}
