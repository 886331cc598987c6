#include "compiler-support/trial/moves.h"

/* Rough cycles of the thread that reaches a spawn and its join, and of one that starts a child. The
 * trials decide; these only say what to try first. */
enum { MARKER_CYCLES = 3, SPAWN_CYCLES = 4 };

/* The shares of the cycles at stake that each kind of move is hoped to save. */
#define LOST_PROMISE 0.25
#define NEST_PROMISE 0.1
#define STEP_PROMISE 0.3
#define RESERVE_PROMISE 0.4
#define FREE_RESERVE_PROMISE 0.1

static double overhead(const struct spawn_outcome *spawn)
{
    return MARKER_CYCLES * spawn->reached + SPAWN_CYCLES * spawn->spawned;
}

static GArray *no_changes(void)
{
    return g_array_new(false, false, sizeof(struct change));
}

static GArray *with_change(GArray *changes, guint candidate, unsigned way)
{
    return g_array_append_vals(changes, &(struct change){candidate, way}, 1);
}

GArray *moves_prune(const GArray *candidates, const struct outcome *outcome)
{
    GArray *changes = no_changes();
    for (guint i = 0; i < candidates->len; i++)
        if (outcome->ways[i] && outcome->spawns[i].overlap < overhead(&outcome->spawns[i]))
            with_change(changes, i, 0);
    return changes;
}

struct survey {
    const GArray *candidates;
    const struct outcome *outcome;
    GArray **inner; /* of each candidate, the indices of those directly inside it */
    guint *outer;   /* the index of the one around it, or its own */
    GArray *moves;
};

static void add_move(const struct survey *survey, GArray *changes, double promise)
{
    g_array_append_vals(survey->moves, &(struct move){changes, promise}, 1);
}

/* Gives `way` to those inside the candidate that are not yet in or out as it says. */
static GArray *switch_inner(const struct survey *survey, guint outer, unsigned way)
{
    GArray *changes = no_changes();
    for (guint i = 0; i < survey->inner[outer]->len; i++) {
        guint inner = g_array_index(survey->inner[outer], guint, i);
        if (!survey->outcome->ways[inner] != !way)
            with_change(changes, inner, way);
    }
    return changes;
}

static void add_moves_of(const struct survey *survey, guint index, double pace)
{
    const struct spawn_outcome *spawn = &survey->outcome->spawns[index];
    unsigned way = survey->outcome->ways[index];
    guint outer = survey->outer[index];
    double work = pace * spawn->instructions;
    double serial = MAX(work - spawn->overlap, 0);
    double waste =
        LOST_PROMISE * (spawn->cycles_lost + spawn->cycles_waited) + overhead(spawn) + spawn->risk;
    bool is_nested = outer != index && survey->outcome->ways[outer];

    /* Threads that mostly lose keep others from their cores; so may those inside other threads. */
    add_move(survey, with_change(no_changes(), index, 0),
             waste + (is_nested ? NEST_PROMISE * work : -LOST_PROMISE * spawn->overlap));
    if (way < trial_candidate_at(survey->candidates, index)->ways)
        add_move(survey, with_change(no_changes(), index, way + 1),
                 STEP_PROMISE * (serial + waste));
    if (way > 1)
        add_move(survey, with_change(no_changes(), index, way - 1),
                 STEP_PROMISE * (serial + waste));
    if (outer != index && !is_nested)
        add_move(survey, with_change(switch_inner(survey, outer, 0), outer, 1),
                 RESERVE_PROMISE * (serial + waste));
    g_autoptr(GArray) reserves = switch_inner(survey, index, 1);
    if (!reserves->len)
        return;
    add_move(survey, g_array_copy(reserves), RESERVE_PROMISE * serial + spawn->risk);
    add_move(survey, with_change(g_array_copy(reserves), index, 0),
             RESERVE_PROMISE * (serial + waste));
}

/* Reserves that no thread is around can all be tried at once. */
static void add_free_reserves(const struct survey *survey)
{
    const unsigned *ways = survey->outcome->ways;
    GArray *changes = no_changes();
    for (guint i = 0; i < survey->candidates->len; i++)
        if (!ways[i] && !ways[survey->outer[i]])
            with_change(changes, i, 1);
    add_move(survey, changes, FREE_RESERVE_PROMISE * survey->outcome->cycles);
}

static void find_nest(const struct survey *survey)
{
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < survey->candidates->len; i++) {
        g_hash_table_insert(indices,
                            GUINT_TO_POINTER(trial_candidate_at(survey->candidates, i)->point + 1),
                            GUINT_TO_POINTER(i + 1));
        survey->inner[i] = g_array_new(false, false, sizeof(guint));
    }
    for (guint i = 0; i < survey->candidates->len; i++) {
        guint found = GPOINTER_TO_UINT(g_hash_table_lookup(
            indices, GUINT_TO_POINTER(trial_candidate_at(survey->candidates, i)->outer)));
        survey->outer[i] = found ? found - 1 : i;
        if (survey->outer[i] != i)
            g_array_append_val(survey->inner[survey->outer[i]], i);
    }
}

static void clear_move(void *element)
{
    g_array_unref(((struct move *)element)->changes);
}

GArray *moves_from(const GArray *candidates, const struct outcome *outcome, double pace)
{
    g_autofree GArray **inner = g_new(GArray *, candidates->len);
    g_autofree guint *outer = g_new(guint, candidates->len);
    struct survey survey = {candidates, outcome, inner, outer,
                            g_array_new(false, false, sizeof(struct move))};
    g_array_set_clear_func(survey.moves, clear_move);
    find_nest(&survey);
    for (guint i = 0; i < candidates->len; i++)
        if (outcome->ways[i])
            add_moves_of(&survey, i, pace);
    add_free_reserves(&survey);
    for (guint i = 0; i < candidates->len; i++)
        g_array_unref(inner[i]);
    return survey.moves;
}
