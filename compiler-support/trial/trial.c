/* Runs the builds that the search asks for. */
#include "compiler-support/trial/search.h"

#include <glib/gstdio.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum {
    DEFAULT_BUILDS = 10,
    /* In instructions. A longer run is sampled, in windows that are spread over its reach. */
    LONGEST_WHOLE = 50000000,
    WINDOWS = 5,
    WINDOW = 6000000,
    LONGEST_REACH = 1000000000,
};

struct trials {
    const struct trial_setup *setup;
    char *program, *statistics;
    bool has_baseline, is_sampled;
    double reach;           /* the share of the run that windows are spread over */
    json_int_t exit_status; /* the baseline's */
    char *complaint;        /* the simulator's, in the baseline's run */
};

/* `*statistics` is NULL if the simulator gave none. `words` ends with NULL. */
static bool simulate(struct trials *trials, const char **words, json_t **statistics, GError **error)
{
    const struct trial_setup *setup = trials->setup;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)setup->simulator);
    g_strv_builder_addv(builder, words);
    g_strv_builder_add_many(builder, "--quiet", "--replay", setup->journal, "--stats",
                            trials->statistics, trials->program, NULL);
    if (setup->arguments)
        g_strv_builder_addv(builder, (const char **)setup->arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_remove(trials->statistics);
    g_clear_pointer(&trials->complaint, g_free);
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                      &trials->complaint, NULL, error))
        return false;
    *statistics = json_load_file(trials->statistics, 0, NULL);
    return true;
}

static bool time_part(struct trials *trials, double skip, double length, json_t **statistics,
                      GError **error)
{
    g_autofree char *skipped = g_strdup_printf("--skip=%.0f", skip);
    g_autofree char *limit = g_strdup_printf("--max-instructions=%.0f", length);
    return simulate(trials, (const char *[]){skipped, limit, NULL}, statistics, error);
}

static double number_of(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static bool has_outcome(const json_t *statistics, const char *outcome)
{
    return g_strcmp0(json_string_value(json_object_get(statistics, "outcome")), outcome) == 0;
}

/* A program that reads the clock may do other work in every build. */
static bool ends_alike(struct trials *trials, const json_t *statistics)
{
    json_int_t status = json_integer_value(json_object_get(statistics, "exit_status"));
    if (!trials->has_baseline)
        trials->exit_status = status;
    return has_outcome(statistics, "exited") && status == trials->exit_status;
}

static void add_counts(const GArray *candidates, const json_t *statistics, struct outcome *outcome)
{
    g_autoptr(GHashTable) spawns = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < candidates->len; i++)
        g_hash_table_insert(spawns, GUINT_TO_POINTER(trial_candidate_at(candidates, i)->point),
                            &outcome->spawns[i]);
    outcome->cycles += number_of(statistics, "cycles");
    outcome->instructions += number_of(statistics, "instructions");
    const json_t *rows = json_object_get(statistics, "spawns");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        struct spawn_outcome *spawn =
            g_hash_table_lookup(spawns, GUINT_TO_POINTER((guint)number_of(row, "point")));
        if (!spawn)
            continue;
#define COUNT(name) spawn->name += number_of(row, #name);
        SPAWN_COUNTS(COUNT)
#undef COUNT
    }
}

static void scale_counts(const GArray *candidates, struct outcome *outcome, double scale)
{
    outcome->cycles *= scale;
    outcome->instructions *= scale;
    for (guint i = 0; i < candidates->len; i++) {
#define COUNT(name) outcome->spawns[i].name *= scale;
        SPAWN_COUNTS(COUNT)
#undef COUNT
    }
}

/* Builds differ in length, so the windows lie at the same shares of each, and their pace is
 * multiplied by its own length. */
static bool run_sampled(struct trials *trials, const GArray *candidates, struct outcome *outcome,
                        GError **error)
{
    json_auto_t *whole = NULL;
    if (!simulate(trials, (const char *[]){"--functional", "--roi=_start", NULL}, &whole, error))
        return false;
    double length = number_of(whole, "instructions");
    if (!trials->has_baseline)
        trials->reach = MIN(LONGEST_REACH / MAX(length, 1), 1);
    bool is_sound = ends_alike(trials, whole);
    for (int window = 0; is_sound && window < WINDOWS; window++) {
        json_auto_t *part = NULL;
        double middle = trials->reach * length * (window + 0.5) / WINDOWS;
        if (!time_part(trials, MAX(middle - WINDOW / 2.0, 0), WINDOW, &part, error))
            return false;
        is_sound = has_outcome(part, "limit") || has_outcome(part, "exited");
        add_counts(candidates, part, outcome);
    }
    if (is_sound && outcome->instructions > 0)
        scale_counts(candidates, outcome, length / outcome->instructions);
    else
        outcome->cycles = INFINITY;
    return true;
}

static bool run_trial(void *context, const GArray *candidates, struct outcome *outcome,
                      GError **error)
{
    struct trials *trials = context;
    if (!trials->setup->build(trials->setup->context, candidates, trials->program, error))
        return false;
    /* Markers and preludes lengthen a run, but do not treble it. */
    json_auto_t *statistics = NULL;
    if (!trials->is_sampled &&
        !time_part(trials, 0, (trials->has_baseline ? 3.0 : 1.0) * LONGEST_WHOLE, &statistics,
                   error))
        return false;
    trials->is_sampled |= !trials->has_baseline && has_outcome(statistics, "limit");
    if (trials->is_sampled) {
        if (!run_sampled(trials, candidates, outcome, error))
            return false;
    } else if (ends_alike(trials, statistics)) {
        add_counts(candidates, statistics, outcome);
    } else {
        outcome->cycles = INFINITY;
    }
    trials->has_baseline = true;
    return true;
}

static char *summarise(const struct trials *trials, const struct search_result *result)
{
    if (!isfinite(result->baseline)) {
        g_autofree char *line = g_strndup(trials->complaint, strcspn(trials->complaint, "\n"));
        return g_strdup_printf("no trials, as the training run could not be repeated%s%s",
                               *line ? ": " : "", line);
    }
    return g_strdup_printf("%u trials on %s training run: a speed-up of %.2f as proposed, and %.2f "
                           "as chosen",
                           result->builds, trials->is_sampled ? "samples of the" : "the whole",
                           result->baseline / result->first, result->baseline / result->best);
}

char *trial_choose(const struct trial_setup *setup, GArray *candidates, GError **error)
{
    if (!candidates->len)
        return g_strdup("no trials, as there is nothing to try");
    g_autofree char *program = g_build_filename(setup->folder, "trial", NULL);
    g_autofree char *statistics = g_build_filename(setup->folder, "trial.json", NULL);
    struct trials trials = {setup, program, statistics, .complaint = NULL};
    struct search_result result;
    char *summary =
        search_ways(candidates, setup->most_builds ? setup->most_builds : DEFAULT_BUILDS, run_trial,
                    &trials, &result, error)
            ? summarise(&trials, &result)
            : NULL;
    g_free(trials.complaint);
    return summary;
}
