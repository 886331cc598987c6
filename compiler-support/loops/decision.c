#include "compiler-support/loops/decision.h"

/* Three numbers make one key of a hash table. */
enum { NUMBER_BITS = 20, MOST_RESULTS = 1 << 18, CONSTANT_RANK = MOST_RESULTS };

struct node {
    decision variable; /* variables are ordered by their numbers */
    decision low, high;
};

struct decisions {
    GArray *nodes;
    GHashTable *unique, *choices, *restrictions;
    unsigned results;
};

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

struct decisions *decisions_new(void)
{
    struct decisions *decisions = g_new(struct decisions, 1);
    *decisions = (struct decisions){g_array_new(false, false, sizeof(struct node)), new_table(),
                                    new_table(), new_table(), 0};
    const struct node constants[] = {{CONSTANT_RANK, DECISION_FALSE, DECISION_FALSE},
                                     {CONSTANT_RANK, DECISION_TRUE, DECISION_TRUE}};
    g_array_append_vals(decisions->nodes, constants, G_N_ELEMENTS(constants));
    return decisions;
}

void decisions_free(struct decisions *decisions)
{
    g_array_unref(decisions->nodes);
    g_hash_table_unref(decisions->unique);
    g_hash_table_unref(decisions->choices);
    g_hash_table_unref(decisions->restrictions);
    g_free(decisions);
}

bool decisions_overflowed(const struct decisions *decisions)
{
    return decisions->results >= MOST_RESULTS / 2;
}

static gint64 key_of(decision a, decision b, decision c)
{
    return ((gint64)a << NUMBER_BITS | b) << NUMBER_BITS | c;
}

static bool recall(GHashTable *table, gint64 key, decision *result)
{
    gpointer found = NULL;
    bool known = g_hash_table_lookup_extended(table, &key, NULL, &found);
    *result = GPOINTER_TO_UINT(found);
    return known;
}

static decision remember(struct decisions *decisions, GHashTable *table, gint64 key,
                         decision result)
{
    decisions->results++;
    g_hash_table_insert(table, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(result));
    return result;
}

static struct node node_of(const struct decisions *decisions, decision function)
{
    return g_array_index(decisions->nodes, struct node, function);
}

static decision intern(struct decisions *decisions, struct node node)
{
    gint64 key = key_of(node.variable, node.low, node.high);
    decision found = DECISION_FALSE;
    if (node.low == node.high)
        return node.low;
    if (recall(decisions->unique, key, &found))
        return found;
    g_array_append_val(decisions->nodes, node);
    return remember(decisions, decisions->unique, key, decisions->nodes->len - 1);
}

decision decision_new_variable(struct decisions *decisions)
{
    return intern(decisions, (struct node){decisions->nodes->len, DECISION_FALSE, DECISION_TRUE});
}

decision decision_first_variable(const struct decisions *decisions, decision function)
{
    return node_of(decisions, function).variable;
}

decision decision_given(struct decisions *decisions, decision function, decision variable,
                        bool value)
{
    struct node node = node_of(decisions, function);
    if (node.variable > variable || decisions_overflowed(decisions))
        return function;
    if (node.variable == variable)
        return value ? node.high : node.low;
    gint64 key = key_of(function, variable, value);
    decision result = DECISION_FALSE;
    if (recall(decisions->restrictions, key, &result))
        return result;
    node.low = decision_given(decisions, node.low, variable, value);
    node.high = decision_given(decisions, node.high, variable, value);
    return remember(decisions, decisions->restrictions, key, intern(decisions, node));
}

decision decision_if(struct decisions *decisions, decision test, decision then, decision otherwise)
{
    if (test == DECISION_TRUE || then == otherwise)
        return then;
    if (test == DECISION_FALSE || decisions_overflowed(decisions))
        return otherwise;
    gint64 key = key_of(test, then, otherwise);
    decision result = DECISION_FALSE;
    if (recall(decisions->choices, key, &result))
        return result;
    decision first = MIN(node_of(decisions, test).variable, node_of(decisions, then).variable);
    first = MIN(first, node_of(decisions, otherwise).variable);
    decision sides[2];
    for (int side = 0; side < 2; side++)
        sides[side] = decision_if(decisions, decision_given(decisions, test, first, side),
                                  decision_given(decisions, then, first, side),
                                  decision_given(decisions, otherwise, first, side));
    return remember(decisions, decisions->choices, key,
                    intern(decisions, (struct node){first, sides[0], sides[1]}));
}

decision decision_and(struct decisions *decisions, decision a, decision b)
{
    return decision_if(decisions, a, b, DECISION_FALSE);
}

decision decision_or(struct decisions *decisions, decision a, decision b)
{
    return decision_if(decisions, a, DECISION_TRUE, b);
}

decision decision_not(struct decisions *decisions, decision a)
{
    return decision_if(decisions, a, DECISION_FALSE, DECISION_TRUE);
}

decision decision_exists(struct decisions *decisions, decision function, decision variable)
{
    decision low = decision_given(decisions, function, variable, false);
    return decision_or(decisions, low, decision_given(decisions, function, variable, true));
}
