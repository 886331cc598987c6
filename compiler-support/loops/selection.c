/* Proves that live-ins form a selection. */
#include "compiler-support/loops/rule.h"
#include "compiler-support/loops/step.h"

struct proof {
    struct selection *selection;
    GArray *steps;           /* of decisions: when each step selects */
    bool has_several_values; /* some step chooses among a variable's new values */
};

/* The operands of a version that its value may come from. */
static void source_range(LLVMValueRef version, int *first, int *end)
{
    *first = LLVMIsASelectInst(version) ? 1 : 0;
    *end = LLVMIsACallInst(version) ? 2 : LLVMGetNumOperands(version);
}

GPtrArray *selection_new_values(const struct selection *selection, unsigned variable)
{
    GPtrArray *values = g_ptr_array_new();
    g_autoptr(GPtrArray) instructions = ir_instructions(selection->loop->blocks);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef version = instructions->pdata[i];
        if (selection_variable(selection, version) != (int)variable)
            continue;
        int first = 0, end = 0;
        source_range(version, &first, &end);
        for (int k = first; k < end; k++) {
            bool starts = LLVMIsAPHINode(version) &&
                          LLVMGetIncomingBlock(version, k) == selection->loop->preheader;
            if (!starts && selection_variable(selection, LLVMGetOperand(version, k)) < 0)
                g_ptr_array_add(values, LLVMGetOperand(version, k));
        }
    }
    return values;
}

static bool find_versions(struct selection *selection, LLVMValueRef version, unsigned variable)
{
    if (g_hash_table_contains(selection->versions, version))
        return selection_variable(selection, version) == (int)variable;
    g_hash_table_insert(selection->versions, version, GUINT_TO_POINTER(variable + 1));
    for (LLVMUseRef use = LLVMGetFirstUse(version); use; use = LLVMGetNextUse(use))
        if (step_passes_on(use) && !find_versions(selection, LLVMGetUser(use), variable))
            return false;
    return true;
}

/* A phi that lies between steps: every variable has one in its block, and the selection has no say
 * in which edge leads there. */
static bool is_junction(const struct selection *selection, LLVMValueRef version)
{
    if (!LLVMIsAPHINode(version) || selection_variable(selection, version) < 0)
        return false;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(version);
    if (g_hash_table_contains(selection->influence->steered, block) ||
        g_hash_table_contains(selection->influence->rejoined, block))
        return false;
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) phis = ir_phis(block);
    for (guint i = 0; i < phis->len; i++)
        if (selection_variable(selection, phis->pdata[i]) >= 0)
            g_hash_table_add(present, g_hash_table_lookup(selection->versions, phis->pdata[i]));
    return g_hash_table_size(present) == selection_size(selection);
}

static bool is_junction_state(const struct selection *selection, LLVMValueRef *state)
{
    for (unsigned i = 0; i < selection_size(selection); i++)
        if (!state[i] || !is_junction(selection, state[i]) ||
            LLVMGetInstructionParent(state[i]) != LLVMGetInstructionParent(state[0]))
            return false;
    return true;
}

/* Notes a new value. A phi that the selection steers may only repeat one value. */
static bool take_value(struct proof *proof, struct step *step, unsigned variable,
                       LLVMValueRef value)
{
    const struct influence *influence = step->selection->influence;
    if (!influence_reaches(influence, value)) {
        if (!step->taken[variable])
            step->taken[variable] = value;
        proof->has_several_values |= !step_same_value(step, step->taken[variable], value);
        return true;
    }
    if (!LLVMIsAPHINode(value) || selection_variable(step->selection, value) >= 0 ||
        !g_hash_table_contains(influence->steered, LLVMGetInstructionParent(value)))
        return false;
    for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
        if (!take_value(proof, step, variable, LLVMGetIncomingValue(value, i)))
            return false;
    return true;
}

/* Follows a version back to the junction that it may keep and the new values that it may take. */
static bool trace_sources(struct proof *proof, struct step *step, unsigned variable,
                          LLVMValueRef value, GHashTable *seen)
{
    const struct selection *selection = step->selection;
    if (!g_hash_table_add(seen, value))
        return true;
    if (selection_variable(selection, value) != (int)variable)
        return take_value(proof, step, variable, value);
    if (is_junction(selection, value)) {
        bool is_first = !step->base[variable];
        step->base[variable] = value;
        return is_first;
    }
    int first = 0, end = 0;
    source_range(value, &first, &end);
    for (int i = first; i < end; i++)
        if (!trace_sources(proof, step, variable, LLVMGetOperand(value, i), seen))
            return false;
    return true;
}

static decision key_is_equal(struct decisions *decisions, const struct key *key)
{
    return decision_not(decisions, decision_or(decisions, key->less, key->greater));
}

/* Whether the variable only says that there is an incumbent: it starts vacant, and has one other
 * value. Setting it again then selects nothing. */
static bool is_found_flag(const struct selection *selection, unsigned variable)
{
    LLVMValueRef test = selection->vacancy_test;
    if (!test || selection_variable(selection, test) >= 0)
        return test && selection_variable(selection, test) == (int)variable;
    LLVMValueRef first =
        ir_incoming(selection->influence->live_ins->pdata[variable], selection->loop->preheader);
    g_autoptr(GPtrArray) values = selection_new_values(selection, variable);
    bool is_flag =
        selection_variable(selection, LLVMGetOperand(test, 0)) == (int)variable &&
        first == LLVMGetOperand(test, 1) &&
        LLVMGetICmpPredicate(test) == (selection->vacant_outcome ? LLVMIntEQ : LLVMIntNE);
    for (guint i = 0; i < values->len; i++)
        is_flag &= LLVMIsAConstantInt(values->pdata[i]) && values->pdata[i] == values->pdata[0];
    return is_flag;
}

/* When keeping the variable and taking its new value come to the same. */
static decision is_indifferent(const struct selection *selection, unsigned variable)
{
    if (is_found_flag(selection, variable))
        return decision_not(selection->decisions, selection->vacant);
    for (guint i = 0; i < selection->keys->len; i++) {
        const struct key *key = &g_array_index(selection->keys, struct key, i);
        if (key->order < ORDER_FLOAT &&
            selection_variable(selection, key->expression) == (int)variable)
            return key_is_equal(selection->decisions, key);
    }
    return DECISION_FALSE;
}

/* Records when the step selects, if all variables agree on it. */
static bool record_step(struct proof *proof, struct step *step, LLVMValueRef *state)
{
    struct selection *selection = proof->selection;
    struct decisions *decisions = selection->decisions;
    unsigned count = selection_size(selection);
    g_autoptr(GArray) takes = g_array_new(false, false, sizeof(decision));
    LLVMBasicBlockRef end = step->start;
    for (unsigned i = 0; i < count; i++) {
        decision taking = step_takes(step, state[i]);
        g_array_append_val(takes, taking);
        if (!loop_is_available(selection->loop, state[i], end))
            end = LLVMGetInstructionParent(state[i]);
    }
    decision reached = step_reaches(step, end);
    reached = decision_and(decisions, reached, rule_possible_outcomes(selection));

    /* It selects when any variable changes; no other may then keep a different value. */
    decision selects = DECISION_FALSE;
    for (unsigned i = 0; i < count; i++) {
        decision changes = decision_and(decisions, g_array_index(takes, decision, i), reached);
        if (is_found_flag(selection, i))
            changes = decision_and(decisions, changes, selection->vacant);
        selects = decision_or(decisions, selects, changes);
    }
    for (unsigned i = 0; i < count; i++) {
        decision lags =
            decision_if(decisions, g_array_index(takes, decision, i), DECISION_FALSE, selects);
        if (decision_if(decisions, is_indifferent(selection, i), DECISION_FALSE, lags))
            return false;
    }
    g_array_append_val(proof->steps, selects);
    return !step->failed;
}

static bool prove_state(struct proof *proof, LLVMValueRef *state);

static bool prove_step(struct proof *proof, LLVMValueRef *state)
{
    struct selection *selection = proof->selection;
    unsigned count = selection_size(selection);
    g_autofree LLVMValueRef *base = g_new0(LLVMValueRef, count);
    g_autofree LLVMValueRef *taken = g_new0(LLVMValueRef, count);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    struct step step = {.selection = selection, .base = base, .taken = taken, .known = known};
    for (unsigned i = 0; i < count; i++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        if (!trace_sources(proof, &step, i, state[i], seen))
            return false;
        if (base[i])
            step.start = LLVMGetInstructionParent(base[i]);
    }
    if (!step.start) {
        decision always = DECISION_TRUE;
        g_array_append_val(proof->steps, always);
        return true;
    }
    /* A variable that never keeps its value, such as a flag for the first iteration. */
    g_autoptr(GPtrArray) phis = ir_phis(step.start);
    for (guint i = 0; i < phis->len; i++) {
        int variable = selection_variable(selection, phis->pdata[i]);
        if (variable >= 0 && !base[variable])
            base[variable] = phis->pdata[i];
    }
    return is_junction_state(selection, base) && record_step(proof, &step, state) &&
           prove_state(proof, base);
}

static bool prove_edge(struct proof *proof, LLVMValueRef *junction, LLVMBasicBlockRef from)
{
    g_autoptr(GPtrArray) incoming = g_ptr_array_new();
    for (unsigned i = 0; i < selection_size(proof->selection); i++)
        g_ptr_array_add(incoming, ir_incoming(junction[i], from));
    return prove_state(proof, (LLVMValueRef *)incoming->pdata);
}

/* Whether `state` always holds the best of the candidates so far. */
static bool prove_state(struct proof *proof, LLVMValueRef *state)
{
    struct selection *selection = proof->selection;
    size_t bytes = selection_size(selection) * sizeof(LLVMValueRef);
    for (guint i = 0; i < selection->states->len; i++)
        if (memcmp(selection->states->pdata[i], (void *)state, bytes) == 0)
            return true;
    g_ptr_array_add(selection->states, g_memdup2((void *)state, bytes));
    if (!is_junction_state(selection, state))
        return prove_step(proof, state);
    for (unsigned i = 0; i < LLVMCountIncoming(state[0]); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(state[0], i);
        if (from != selection->loop->preheader && !prove_edge(proof, state, from))
            return false;
    }
    return true;
}

static bool fits_exit(const struct selection *selection, LLVMValueRef *state, LLVMValueRef exit)
{
    for (unsigned i = 0; i < selection_size(selection); i++)
        if (!loop_is_available(selection->loop, state[i], LLVMGetInstructionParent(exit)))
            return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(exit); i++) {
        LLVMValueRef live_out = LLVMGetOperand(exit, i);
        int variable = selection_variable(selection, live_out);
        if (influence_reaches(selection->influence, live_out) &&
            (variable < 0 || state[variable] != live_out))
            return false;
    }
    return true;
}

static bool find_exit_state(struct selection *selection, LLVMValueRef exit)
{
    for (guint i = 0; i < selection->states->len; i++) {
        if (fits_exit(selection, selection->states->pdata[i], exit)) {
            g_ptr_array_add(selection->exit_states, selection->states->pdata[i]);
            return true;
        }
    }
    return false;
}

static bool has_effects(const struct loop *loop)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(loop->blocks);
    for (guint i = 0; i < instructions->len; i++)
        if (bridge_has_side_effects(instructions->pdata[i]))
            return true;
    return false;
}

static bool prove(struct proof *proof, const struct outline *outline)
{
    struct selection *selection = proof->selection;
    LLVMValueRef *variables = (LLVMValueRef *)selection->influence->live_ins->pdata;
    for (unsigned i = 0; i < selection_size(selection); i++)
        if (!find_versions(selection, variables[i], i))
            return false;
    decision on_tie = DECISION_FALSE;
    if (!prove_state(proof, variables) || !rule_find(selection, proof->steps, &on_tie))
        return false;
    /* A store might change a string that has been compared. */
    if ((selection->nan_can_win || selection->compare_strings) && has_effects(selection->loop))
        return false;
    /* That choice might depend on the incumbent, which a chunk does not know. */
    if (proof->has_several_values && (selection->keys->len || selection->vacancy_test))
        return false;
    for (guint i = 0; i < outline->exits->len; i++)
        if (!find_exit_state(selection, outline->exits->pdata[i]))
            return false;

    /* A chunk that selected nothing reports the loop's first values. They lose any strict
     * comparison, but may win a tie, and their keys may not be there to load. */
    for (unsigned i = 0; i < selection_size(selection); i++)
        if ((on_tie || selection->keys_load) && is_indifferent(selection, i) == DECISION_FALSE)
            selection->witness = (int)i;
    return selection->witness >= 0 || !selection->keys_load;
}

struct selection *selection_new(const struct outline *outline, struct influence *influence)
{
    struct selection *selection = g_new(struct selection, 1);
    *selection = (struct selection){
        .loop = outline->loop,
        .influence = influence,
        .versions = g_hash_table_new(NULL, NULL),
        .states = g_ptr_array_new_with_free_func(g_free),
        .exit_states = g_ptr_array_new(),
        .decisions = decisions_new(),
        .keys = g_array_new(false, false, sizeof(struct key)),
        .atoms = g_array_new(false, false, sizeof(struct atom)),
        .conditions = g_hash_table_new(NULL, NULL),
        .witness = -1,
    };
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(decision));
    if (prove(&(struct proof){selection, steps, false}, outline))
        return selection;
    selection_free(selection);
    return NULL;
}

void selection_free(struct selection *selection)
{
    influence_free(selection->influence);
    g_hash_table_unref(selection->versions);
    g_ptr_array_unref(selection->states);
    g_ptr_array_unref(selection->exit_states);
    decisions_free(selection->decisions);
    g_array_unref(selection->keys);
    g_array_unref(selection->atoms);
    g_hash_table_unref(selection->conditions);
    g_free(selection);
}
