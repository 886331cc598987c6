/* A climb from the partitioner's choice. After each run that holds any hope, the spawns that did
 * not pay for their markers go together. Otherwise the most promising untried move is made. */
#include "compiler-support/trial/search.h"

#include "compiler-support/trial/moves.h"

#include <math.h>
#include <string.h>

/* As shares of the cycles. Less than the noise is a matter of where the code happens to lie. */
#define NOISE 0.002
#define LEAST_PROMISE 0.01

struct search {
    GArray *candidates;
    trial_runner *run;
    void *context;
    const unsigned *none, *proposed; /* ways */
    GPtrArray *outcomes;             /* the baseline first */
    const struct outcome *best;      /* of those with spawns */
    GHashTable *made;                /* the moves, as GBytes */
};

static void free_outcome(void *pointer)
{
    struct outcome *outcome = pointer;
    g_free(outcome->ways);
    g_free(outcome->spawns);
    g_free(outcome);
}

static const struct outcome *outcome_at(const struct search *search, guint index)
{
    return search->outcomes->pdata[index];
}

static unsigned *ways_after(const struct search *search, const unsigned *ways,
                            const GArray *changes)
{
    unsigned *after = g_memdup2(ways, search->candidates->len * sizeof *ways);
    for (guint i = 0; changes && i < changes->len; i++) {
        struct change change = g_array_index(changes, struct change, i);
        after[change.candidate] = change.way;
    }
    return after;
}

static bool was_tried(const struct search *search, const unsigned *ways)
{
    for (guint i = 0; i < search->outcomes->len; i++)
        if (memcmp(outcome_at(search, i)->ways, ways, search->candidates->len * sizeof *ways) == 0)
            return true;
    return false;
}

static guint count_kept(const struct search *search, const struct outcome *outcome)
{
    guint count = 0;
    for (guint i = 0; i < search->candidates->len; i++)
        count += outcome->ways[i] != 0;
    return count;
}

static void set_ways(const struct search *search, const unsigned *ways)
{
    for (guint i = 0; i < search->candidates->len; i++)
        trial_candidate_at(search->candidates, i)->way = ways[i];
}

/* A near tie goes to the build with fewer spawns, and else to the earlier one. */
static bool beats(const struct search *search, const struct outcome *outcome,
                  const struct outcome *best)
{
    bool is_simpler = count_kept(search, outcome) < count_kept(search, best);
    return outcome->cycles + outcome->risk <
           (best->cycles + best->risk) * (is_simpler ? 1 + NOISE : 1 - NOISE);
}

static bool try_ways(struct search *search, const unsigned *ways, GError **error)
{
    struct outcome *outcome = g_new(struct outcome, 1);
    *outcome = (struct outcome){.ways = ways_after(search, ways, NULL),
                                .spawns = g_new0(struct spawn_outcome, search->candidates->len)};
    g_ptr_array_add(search->outcomes, outcome);
    set_ways(search, ways);
    if (!search->run(search->context, search->candidates, outcome, error))
        return false;
    const struct outcome *best = search->best;
    if (!best || !count_kept(search, best) || beats(search, outcome, best))
        search->best = outcome;
    return true;
}

/* NULL if that leaves nothing new. */
static unsigned *pruned(const struct search *search, const struct outcome *outcome)
{
    g_autoptr(GArray) changes = moves_prune(search->candidates, outcome);
    g_autofree unsigned *ways = ways_after(search, outcome->ways, changes);
    bool is_new = isfinite(outcome->cycles) && !was_tried(search, ways);
    return is_new ? g_steal_pointer(&ways) : NULL;
}

static GBytes *name_of(const struct move *move)
{
    return g_bytes_new(move->changes->data, move->changes->len * sizeof(struct change));
}

static unsigned *most_promising(const struct search *search)
{
    const struct outcome *baseline = outcome_at(search, 0), *best = search->best;
    g_autoptr(GArray) moves =
        moves_from(search->candidates, best, baseline->cycles / MAX(baseline->instructions, 1));
    const struct move *chosen = NULL;
    for (guint i = 0; i < moves->len; i++) {
        const struct move *move = &g_array_index(moves, struct move, i);
        if (move->promise <= (chosen ? chosen->promise : LEAST_PROMISE * best->cycles))
            continue;
        g_autoptr(GBytes) name = name_of(move);
        g_autofree unsigned *ways = ways_after(search, best->ways, move->changes);
        if (!g_hash_table_contains(search->made, name) && !was_tried(search, ways))
            chosen = move;
    }
    if (!chosen)
        return NULL;
    g_hash_table_add(search->made, name_of(chosen));
    return ways_after(search, best->ways, chosen->changes);
}

/* A run that lost may still hold a winner, but only among several that it added. */
static bool holds_hope(const struct search *search, const struct outcome *outcome)
{
    guint added = 0;
    for (guint i = 0; i < search->candidates->len; i++)
        added += outcome->ways[i] && !search->best->ways[i];
    return outcome == search->best || added > 1;
}

static unsigned *next_ways(const struct search *search)
{
    const struct outcome *last = outcome_at(search, search->outcomes->len - 1);
    unsigned *ways = holds_hope(search, last) ? pruned(search, last) : NULL;
    return ways ? ways : most_promising(search);
}

static guint count_differences(const struct search *search, const struct outcome *first,
                               const struct outcome *second)
{
    guint count = 0;
    for (guint i = 0; i < search->candidates->len; i++)
        count += first->ways[i] != second->ways[i];
    return count;
}

/* The run most like `chosen` of those that decided otherwise on having the candidate; or NULL. */
static const struct outcome *contrast(const struct search *search, const struct outcome *chosen,
                                      guint index)
{
    const struct outcome *found = NULL;
    guint least = G_MAXUINT;
    for (guint i = 0; i < search->outcomes->len; i++) {
        const struct outcome *other = outcome_at(search, i);
        guint differences = count_differences(search, other, chosen);
        if (!other->ways[index] != !chosen->ways[index] && differences < least) {
            found = other;
            least = differences;
        }
    }
    return found;
}

static void describe_threads(GString *text, const struct outcome *outcome, guint index)
{
    const struct spawn_outcome *spawn = &outcome->spawns[index];
    if (!isfinite(outcome->cycles))
        g_string_append(text, "the run did not end as the training did");
    else if (spawn->reached == 0)
        g_string_append(text, "the trial did not reach it");
    else if (spawn->spawned == 0)
        g_string_append_printf(text, "it was reached %.0f times and never spawned", spawn->reached);
    else
        g_string_append_printf(text,
                               "%.0f of %.0f threads committed; they ran ahead for %.0f cycles, "
                               "waited %.0f and lost %.0f",
                               spawn->committed, spawn->spawned, spawn->overlap,
                               spawn->cycles_waited, spawn->cycles_lost);
}

static char *reason_for(const struct search *search, const struct outcome *chosen, guint index)
{
    const struct outcome *other = contrast(search, chosen, index);
    if (!other)
        return g_strdup("no trial had it");
    GString *text =
        g_string_new(chosen->ways[index] ? "kept by the trials: " : "pruned by a trial: ");
    describe_threads(text, chosen->ways[index] ? chosen : other, index);
    if (isfinite(other->cycles) && count_differences(search, other, chosen) == 1)
        g_string_append_printf(text, "; %s it, the run took %+.1f%% cycles",
                               chosen->ways[index] ? "without" : "with",
                               100 * (other->cycles / chosen->cycles - 1));
    return g_string_free(text, false);
}

static void conclude(const struct search *search, struct search_result *result)
{
    const struct outcome *baseline = outcome_at(search, 0);
    const struct outcome *chosen =
        search->best->cycles < baseline->cycles ? search->best : baseline;
    set_ways(search, chosen->ways);
    for (guint i = 0; i < search->candidates->len; i++)
        trial_candidate_at(search->candidates, i)->reason = reason_for(search, chosen, i);
    result->best = chosen->cycles;
}

static bool climb(struct search *search, unsigned most_builds, struct search_result *result,
                  GError **error)
{
    const unsigned *none = search->none, *proposed = search->proposed;
    if (!try_ways(search, none, error))
        return false;
    result->baseline = search->best->cycles;
    if (!isfinite(result->baseline)) {
        set_ways(search, proposed);
        return true;
    }
    if (!was_tried(search, proposed) && !try_ways(search, proposed, error))
        return false;
    result->first = search->best->cycles;
    while (search->outcomes->len < most_builds) {
        g_autofree unsigned *ways = next_ways(search);
        if (!ways)
            break;
        if (!try_ways(search, ways, error))
            return false;
    }
    conclude(search, result);
    return true;
}

bool search_ways(GArray *candidates, unsigned most_builds, trial_runner *run, void *context,
                 struct search_result *result, GError **error)
{
    g_autoptr(GPtrArray) outcomes = g_ptr_array_new_with_free_func(free_outcome);
    g_autoptr(GHashTable) made =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    unsigned *none = g_new0(unsigned, candidates->len),
             *proposed = g_new0(unsigned, candidates->len);
    for (guint i = 0; i < candidates->len; i++)
        proposed[i] = trial_candidate_at(candidates, i)->way;
    struct search search = {candidates, run, context, none, proposed, outcomes, .made = made};
    *result = (struct search_result){0};
    bool climbed = climb(&search, most_builds, result, error);
    result->builds = outcomes->len;
    g_free(none);
    g_free(proposed);
    return climbed;
}
