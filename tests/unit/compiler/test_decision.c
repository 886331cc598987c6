#include "compiler-support/loops/decision.h"
#include "tests/unit/unit.h"

enum { VARIABLES = 5, FUNCTIONS = 400 };

/* A function beside its truth table, in which bit N is its value when the variables spell N. */
struct sample {
    decision diagram;
    uint32_t table;
};

static const uint32_t columns[VARIABLES] = {0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00,
                                            0xffff0000};

static uint32_t table_given(uint32_t table, int variable, bool value)
{
    int distance = 1 << variable;
    uint32_t half = table & (value ? columns[variable] : ~columns[variable]);
    return half | (value ? half >> distance : half << distance);
}

static struct sample combine(struct decisions *decisions, GRand *random,
                             const struct sample *samples, int count)
{
    struct sample a = samples[g_rand_int_range(random, 0, count)];
    struct sample b = samples[g_rand_int_range(random, 0, count)];
    struct sample c = samples[g_rand_int_range(random, 0, count)];
    int variable = g_rand_int_range(random, 0, VARIABLES);
    bool value = g_rand_boolean(random);
    switch (g_rand_int_range(random, 0, 8)) {
    case 0:
        return (struct sample){decision_and(decisions, a.diagram, b.diagram), a.table & b.table};
    case 1:
        return (struct sample){decision_or(decisions, a.diagram, b.diagram), a.table | b.table};
    case 2:
        return (struct sample){decision_not(decisions, a.diagram), ~a.table};
    case 3:
        return (struct sample){
            decision_given(decisions, a.diagram, samples[variable].diagram, value),
            table_given(a.table, variable, value)};
    case 4:
        return (struct sample){decision_exists(decisions, a.diagram, samples[variable].diagram),
                               table_given(a.table, variable, false) |
                                   table_given(a.table, variable, true)};
    default:
        return (struct sample){decision_if(decisions, a.diagram, b.diagram, c.diagram),
                               (a.table & b.table) | (~a.table & c.table)};
    }
}

TEST(functions_are_equal_exactly_when_their_truth_tables_are)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct decisions *decisions = decisions_new();
    struct sample samples[FUNCTIONS];
    for (int i = 0; i < FUNCTIONS; i++)
        samples[i] = i < VARIABLES ? (struct sample){decision_new_variable(decisions), columns[i]}
                                   : combine(decisions, random, samples, i);
    for (int i = 0; i < FUNCTIONS; i++) {
        assert_int_equal(samples[i].diagram == DECISION_FALSE, samples[i].table == 0);
        for (int k = 0; k < i; k++)
            assert_int_equal(samples[i].diagram == samples[k].diagram,
                             samples[i].table == samples[k].table);
    }
    assert_false(decisions_overflowed(decisions));
    decisions_free(decisions);
}

/* With all the first variables ordered before all the second, this needs 2 to the PAIRS nodes. */
TEST(an_exponential_function_overflows_instead_of_exhausting_memory)
{
    enum { PAIRS = 40 };
    struct decisions *decisions = decisions_new();
    decision variables[2 * PAIRS];
    for (int i = 0; i < 2 * PAIRS; i++)
        variables[i] = decision_new_variable(decisions);
    decision any = DECISION_FALSE;
    for (int i = 0; i < PAIRS; i++)
        any = decision_or(decisions, any,
                          decision_and(decisions, variables[i], variables[PAIRS + i]));
    assert_true(decisions_overflowed(decisions));
    decisions_free(decisions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_equal_exactly_when_their_truth_tables_are),
        cmocka_unit_test(an_exponential_function_overflows_instead_of_exhausting_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
