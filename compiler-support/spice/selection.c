/* Proves that live-ins form a selection, and finds its rule. */
#include "compiler-support/spice/step.h"

struct proof {
    struct selection *selection;
    GArray *steps;       /* of decisions: when each step selects */
    bool *compared_only; /* for each variable: it is an integer key, so a tie may leave it alone */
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
    for (LLVMUseRef use = LLVMGetFirstUse(version); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        bool passes_on = LLVMIsAPHINode(user) || step_extremum_predicate(user) ||
                         (LLVMIsASelectInst(user) && LLVMGetOperandUse(user, 0) != use);
        if (passes_on && !find_versions(selection, user, variable))
            return false;
    }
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

/* Rules out "unordered" for the keys that are never NaN. */
static decision possible_outcomes(const struct selection *selection)
{
    struct decisions *decisions = selection->decisions;
    decision possible = DECISION_TRUE;
    for (guint i = 0; i < selection->keys->len; i++) {
        const struct key *key = &g_array_index(selection->keys, struct key, i);
        if (!key->may_be_nan)
            possible = decision_if(decisions, decision_and(decisions, key->less, key->greater),
                                   DECISION_FALSE, possible);
    }
    return possible;
}

/* When keeping the variable and taking its new value come to the same. */
static decision is_indifferent(const struct selection *selection, unsigned variable)
{
    for (guint i = 0; i < selection->keys->len; i++) {
        const struct key *key = &g_array_index(selection->keys, struct key, i);
        if (key->order != ORDER_FLOAT &&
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
    g_autofree decision *takes = g_new(decision, count);
    LLVMBasicBlockRef end = step->start;
    for (unsigned i = 0; i < count; i++) {
        takes[i] = step_takes(step, state[i]);
        if (!loop_is_available(selection->loop, state[i], end))
            end = LLVMGetInstructionParent(state[i]);
    }
    decision reached = step_reaches(step, end);
    reached = decision_and(decisions, reached, possible_outcomes(selection));

    /* It selects when any variable changes; no other may then keep a different value. */
    decision selects = DECISION_FALSE;
    for (unsigned i = 0; i < count; i++)
        selects = decision_or(decisions, selects, decision_and(decisions, takes[i], reached));
    for (unsigned i = 0; i < count; i++) {
        decision lags = decision_if(decisions, takes[i], DECISION_FALSE, selects);
        if (decision_if(decisions, is_indifferent(selection, i), DECISION_FALSE, lags))
            return false;
        proof->compared_only[i] |= is_indifferent(selection, i) != DECISION_FALSE;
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
    bool keeps_any = false;
    for (unsigned i = 0; i < count; i++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        if (!trace_sources(proof, &step, i, state[i], seen))
            return false;
        keeps_any |= base[i] != NULL;
    }
    if (!keeps_any) {
        decision always = DECISION_TRUE;
        g_array_append_val(proof->steps, always);
        return true;
    }
    if (!is_junction_state(selection, base))
        return false;
    step.start = LLVMGetInstructionParent(base[0]);
    return record_step(proof, &step, state) && prove_state(proof, base);
}

static bool prove_edge(struct proof *proof, LLVMValueRef *junction, LLVMBasicBlockRef from)
{
    unsigned count = selection_size(proof->selection);
    g_autofree LLVMValueRef *incoming = g_new(LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        incoming[i] = ir_incoming(junction[i], from);
    return prove_state(proof, incoming);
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

static decision given_outcome(struct decisions *decisions, decision function, const struct key *key,
                              bool less, bool greater)
{
    function = decision_given(decisions, function, key->less, less);
    return decision_given(decisions, function, key->greater, greater);
}

/* What is left of `function` when the comparisons may come out as they like. */
static decision for_some_incumbent(const struct selection *selection, decision function)
{
    struct decisions *decisions = selection->decisions;
    for (guint i = 0; i < selection->keys->len; i++) {
        const struct key *key = &g_array_index(selection->keys, struct key, i);
        function = decision_exists(decisions, function, key->less);
        function = decision_exists(decisions, function, key->greater);
    }
    return selection->vacancy_test ? decision_exists(decisions, function, selection->vacant)
                                   : function;
}

static bool ignores_incumbent(const struct selection *selection, decision function)
{
    struct decisions *decisions = selection->decisions;
    decision differs =
        decision_if(decisions, function, DECISION_FALSE, for_some_incumbent(selection, function));
    return decision_and(decisions, differs, possible_outcomes(selection)) == DECISION_FALSE;
}

/* Whether some key decides alone where it differs, in at most one direction, and the other keys
 * order its ties likewise. `*on_tie` is then the rule for candidates that tie in all. */
static bool is_lexicographic(const struct selection *selection, decision rule, uint64_t used,
                             decision *on_tie)
{
    struct decisions *decisions = selection->decisions;
    *on_tie = rule;
    for (guint i = 0; i < selection->keys->len; i++) {
        const struct key *key = &g_array_index(selection->keys, struct key, i);
        decision if_less = given_outcome(decisions, rule, key, true, false);
        decision if_greater = given_outcome(decisions, rule, key, false, true);
        if (!(used >> i & 1) && ignores_incumbent(selection, if_less) &&
            ignores_incumbent(selection, if_greater) &&
            !decision_and(decisions, if_less, if_greater) &&
            !given_outcome(decisions, rule, key, true, true))
            return is_lexicographic(selection, given_outcome(decisions, rule, key, false, false),
                                    used | UINT64_C(1) << i, on_tie);
    }
    return used == (UINT64_C(1) << selection->keys->len) - 1;
}

/* A vacancy admits any candidate. A chunk that began with a NaN would keep it against all others.
 */
static bool admits_any_when_vacant(const struct selection *selection)
{
    struct decisions *decisions = selection->decisions;
    for (guint i = 0; i < selection->keys->len; i++)
        if (g_array_index(selection->keys, struct key, i).may_be_nan)
            return false;
    return decision_given(decisions, selection->rule, selection->vacant, true) ==
           decision_and(decisions, for_some_incumbent(selection, selection->rule),
                        possible_outcomes(selection));
}

static bool find_rule(struct proof *proof, decision *on_tie)
{
    enum { MOST_KEYS = 8 };
    struct selection *selection = proof->selection;
    struct decisions *decisions = selection->decisions;
    decision *steps = (decision *)proof->steps->data;
    decision rule = DECISION_FALSE;
    for (guint i = 0; i < proof->steps->len; i++) {
        steps[i] = decision_and(decisions, steps[i], possible_outcomes(selection));
        rule = decision_or(decisions, rule, steps[i]);
    }
    for (guint i = selection->atoms->len; i-- > 0;) {
        const struct atom *atom = &g_array_index(selection->atoms, struct atom, i);
        if (!atom->invariant)
            rule = decision_exists(decisions, rule, atom->variable);
    }
    for (guint i = 0; i < proof->steps->len; i++)
        if (steps[i] != decision_and(decisions, for_some_incumbent(selection, steps[i]), rule))
            return false;
    selection->rule = rule;
    if (selection->vacancy_test) {
        if (!admits_any_when_vacant(selection))
            return false;
        rule = decision_given(decisions, rule, selection->vacant, false);
    }
    return selection->keys->len <= MOST_KEYS && is_lexicographic(selection, rule, 0, on_tie) &&
           !decisions_overflowed(decisions);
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

static bool prove(struct proof *proof, const struct outline *outline)
{
    struct selection *selection = proof->selection;
    LLVMValueRef *variables = (LLVMValueRef *)selection->influence->live_ins->pdata;
    for (unsigned i = 0; i < selection_size(selection); i++)
        if (!find_versions(selection, variables[i], i))
            return false;
    decision on_tie = DECISION_FALSE;
    if (!prove_state(proof, variables) || !find_rule(proof, &on_tie))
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
        if ((on_tie || selection->keys_load) && !proof->compared_only[i])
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
    g_autofree bool *compared_only = g_new0(bool, selection_size(selection));
    if (prove(&(struct proof){selection, steps, compared_only, false}, outline))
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
