#include "compiler-support/spmt/odds.h"

struct branch_odds {
    double frequency;
    unsigned successors;
    struct {
        double probability, importance;
    } edges[];
};

struct odds {
    const struct facts *facts;
    GHashTable *by_block;
    GHashTable *by_terminator; /* only of branches that choose, which no edit erases */
};

static bool lies_in(const struct scope *inner, const struct scope *outer)
{
    while (inner && inner != outer)
        inner = inner->outer;
    return inner != NULL;
}

static struct branch_odds *weigh_branch(const struct facts *facts, LLVMBasicBlockRef block)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    unsigned successors = LLVMGetNumSuccessors(terminator);
    struct branch_odds *branch = g_malloc(sizeof *branch + successors * sizeof branch->edges[0]);
    branch->frequency = facts_frequency(facts, block);
    branch->successors = successors;
    const struct scope *scope = facts_scope_of(facts, block);
    for (unsigned i = 0; i < successors; i++) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(terminator, i);
        double probability = facts_probability(facts, block, next);
        bool leaves = !lies_in(facts_scope_of(facts, next), scope);
        branch->edges[i].probability = probability;
        branch->edges[i].importance = leaves ? probability * MAX(scope->trips, 1) : probability;
    }
    return branch;
}

struct odds *odds_new(const struct facts *facts, LLVMValueRef function)
{
    struct odds *odds = g_new(struct odds, 1);
    odds->facts = facts;
    odds->by_terminator = g_hash_table_new(NULL, NULL);
    odds->by_block = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) blocks = bridge_reverse_post_order(function);
    for (guint i = 0; i < blocks->len; i++) {
        struct branch_odds *branch = weigh_branch(facts, blocks->pdata[i]);
        if (branch->successors > 1)
            g_hash_table_insert(odds->by_terminator, LLVMGetBasicBlockTerminator(blocks->pdata[i]),
                                branch);
        g_hash_table_insert(odds->by_block, blocks->pdata[i], branch);
    }
    return odds;
}

void odds_free(struct odds *odds)
{
    g_hash_table_unref(odds->by_terminator);
    g_hash_table_unref(odds->by_block);
    g_free(odds);
}

static const struct branch_odds *branch_of(const struct odds *odds, LLVMBasicBlockRef block)
{
    return g_hash_table_lookup(odds->by_terminator, LLVMGetBasicBlockTerminator(block));
}

double odds_frequency(const struct odds *odds, LLVMBasicBlockRef block, double otherwise)
{
    const struct branch_odds *branch = g_hash_table_lookup(odds->by_block, block);
    branch = branch ? branch : branch_of(odds, block);
    return branch ? branch->frequency : otherwise;
}

double odds_probability(const struct odds *odds, LLVMBasicBlockRef block, unsigned successor)
{
    const struct branch_odds *branch = branch_of(odds, block);
    return branch ? branch->edges[successor].probability : 1;
}

double odds_importance(const struct odds *odds, LLVMBasicBlockRef block, unsigned successor)
{
    const struct branch_odds *branch = branch_of(odds, block);
    return branch ? branch->edges[successor].importance : 1;
}

double odds_length(const struct odds *odds, LLVMValueRef instruction)
{
    return facts_instruction_length(odds->facts, instruction);
}
