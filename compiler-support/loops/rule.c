#include "compiler-support/loops/rule.h"

decision rule_possible_outcomes(const struct selection *selection)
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
    return decision_and(decisions, differs, rule_possible_outcomes(selection)) == DECISION_FALSE;
}

/* Whether some key decides alone where it differs, in at most one direction, and the other keys
 * order its ties likewise. `*on_tie` is then the rule for candidates that tie in all. */
static bool is_lexicographic(struct selection *selection, decision rule, uint64_t used,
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
            !given_outcome(decisions, rule, key, true, true)) {
            selection->nan_can_win |= key->may_be_nan && (used || selection->vacancy_test);
            return is_lexicographic(selection, given_outcome(decisions, rule, key, false, false),
                                    used | UINT64_C(1) << i, on_tie);
        }
    }
    return used == (UINT64_C(1) << selection->keys->len) - 1;
}

static bool admits_any_when_vacant(const struct selection *selection)
{
    struct decisions *decisions = selection->decisions;
    return decision_given(decisions, selection->rule, selection->vacant, true) ==
           decision_and(decisions, for_some_incumbent(selection, selection->rule),
                        rule_possible_outcomes(selection));
}

bool rule_find(struct selection *selection, GArray *conditions, decision *on_tie)
{
    enum { MOST_KEYS = 8 };
    struct decisions *decisions = selection->decisions;
    decision *steps = (decision *)conditions->data;
    decision rule = DECISION_FALSE;
    for (guint i = 0; i < conditions->len; i++) {
        steps[i] = decision_and(decisions, steps[i], rule_possible_outcomes(selection));
        rule = decision_or(decisions, rule, steps[i]);
    }
    for (guint i = selection->atoms->len; i-- > 0;) {
        const struct atom *atom = &g_array_index(selection->atoms, struct atom, i);
        if (!atom->invariant)
            rule = decision_exists(decisions, rule, atom->variable);
    }
    for (guint i = 0; i < conditions->len; i++)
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
