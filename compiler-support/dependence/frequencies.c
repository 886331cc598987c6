/* How often blocks and edges run, and how many trips loops make. */
#include "compiler-support/dependence/tables.h"

/* Such a loop usually walks the program's data, and so is longer than LLVM's guess for any loop. */
enum { COUNTED_TRIPS = 200 };

/* A profile has nothing on a function that the program only borrows for inlining. */
static double count_of(const struct facts *facts, LLVMBasicBlockRef block)
{
    const struct profiled_block *profiled =
        facts->profile ? profile_of(facts->profile, block) : NULL;
    return profiled ? profiled->count : 0;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static void count_trips(const struct facts *facts, struct scope_facts *loop)
{
    struct scope *scope = &loop->scope;
    double likely = ratio(estimates_frequency(facts->analysis, scope->header),
                          estimates_frequency(facts->analysis, loop->preheader));
    g_autoptr(Loop) natural = loop_new(facts->analysis, scope->header);
    unsigned constant = loop_constant_trips(natural);
    double trips = scope->is_measured ? ratio(scope->runs, count_of(facts, loop->preheader))
                   : !constant && estimates_is_counted(natural) ? COUNTED_TRIPS
                   : constant                                   ? constant
                                                                : likely;
    scope->trips = MAX(trips, 1);
    loop->scale = ((const struct scope_facts *)scope->outer)->scale * scope->trips / MAX(likely, 1);
}

/* A profile without edges still bounds each by the count of the block that it leads to. */
static void weigh_successors(const struct facts *facts, LLVMBasicBlockRef block, GHashTable *counts)
{
    GArray *successors = block_facts(facts, block)->successors;
    const GArray *edges = profile_of(facts->profile, block)->edges;
    for (guint i = 0; i < edges->len; i++) {
        struct profiled_edge *edge = &g_array_index(edges, struct profiled_edge, i);
        g_hash_table_insert(counts, edge->to, edge);
    }
    for (guint i = 0; i < successors->len; i++) {
        struct successor *successor = &g_array_index(successors, struct successor, i);
        const struct profiled_edge *edge = g_hash_table_lookup(counts, successor->block);
        if (edges->len)
            successor->probability = edge ? edge->count : 0;
        else
            successor->probability *=
                MIN(count_of(facts, successor->block), count_of(facts, block));
    }
}

static void normalise(GArray *successors)
{
    double total = 0;
    for (guint i = 0; i < successors->len; i++)
        total += g_array_index(successors, struct successor, i).probability;
    for (guint i = 0; i < successors->len; i++) {
        double *probability = &g_array_index(successors, struct successor, i).probability;
        *probability = total > 0 ? *probability / total : 1.0 / successors->len;
    }
}

static void find_successors(const struct facts *facts, LLVMBasicBlockRef block)
{
    const struct block_facts *known = block_facts(facts, block);
    GArray *successors = known->successors;
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        struct successor successor = {LLVMGetSuccessor(terminator, i), 0};
        if (!g_hash_table_contains(places, successor.block)) {
            g_hash_table_insert(places, successor.block, GUINT_TO_POINTER(successors->len));
            g_array_append_val(successors, successor);
        }
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, successor.block));
        g_array_index(successors, struct successor, place).probability +=
            estimates_probability(facts->analysis, block, i);
    }
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    if (count_of(facts, block) > 0)
        weigh_successors(facts, block, counts);
    normalise(successors);
}

void frequencies_find(struct facts *facts, struct function_facts *function)
{
    for (guint i = 0; i < function->scopes->len; i++) {
        struct scope_facts *scope = function->scopes->pdata[i];
        scope->scope.runs = count_of(facts, scope->first);
        scope->scope.is_measured = scope->scope.runs > 0;
        if (scope->scope.header)
            count_trips(facts, scope);
    }
    double calls = body_facts(function)->scope.runs;
    for (guint i = 0; i < function->blocks->len; i++) {
        LLVMBasicBlockRef block = function->blocks->pdata[i];
        struct block_facts *known = block_facts(facts, block);
        known->estimated = estimates_frequency(facts->analysis, block) * known->scope->scale;
        known->frequency = calls > 0 ? count_of(facts, block) / calls : known->estimated;
        find_successors(facts, block);
    }
}

double frequency_in(const struct facts *facts, const struct scope_facts *scope,
                    LLVMBasicBlockRef block)
{
    const struct block_facts *part = block_facts(facts, block);
    const struct block_facts *whole = block_facts(facts, scope->first);
    return scope->scope.is_measured ? ratio(part->frequency, whole->frequency)
                                    : ratio(part->estimated, whole->estimated);
}
