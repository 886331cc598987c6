#include "compiler-support/trial/timer.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

/* In instructions. A longer run is sampled, in windows that are spread over its reach. */
enum { LONGEST_WHOLE = 50000000, WINDOWS = 5, WINDOW = 6000000, LONGEST_REACH = 1000000000 };

/* `*statistics` is NULL if the simulator gave none. `words` ends with NULL. */
static bool simulate(struct timer *timer, const char **words, json_t **statistics, GError **error)
{
    const struct trial_setup *setup = timer->setup;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)setup->simulator);
    if (timer->setting)
        g_strv_builder_add_many(builder, "--set", timer->setting, NULL);
    g_strv_builder_addv(builder, words);
    g_strv_builder_add_many(builder, "--quiet", "--replay", setup->journal, "--stats",
                            timer->statistics, timer->program, NULL);
    if (setup->arguments)
        g_strv_builder_addv(builder, (const char **)setup->arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_remove(timer->statistics);
    g_clear_pointer(&timer->complaint, g_free);
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                      &timer->complaint, NULL, error))
        return false;
    *statistics = json_load_file(timer->statistics, 0, NULL);
    return true;
}

static bool time_part(struct timer *timer, double skip, double length, json_t **statistics,
                      GError **error)
{
    g_autofree char *skipped = g_strdup_printf("--skip=%.0f", skip);
    g_autofree char *limit = g_strdup_printf("--max-instructions=%.0f", length);
    return simulate(timer, (const char *[]){skipped, limit, NULL}, statistics, error);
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
static bool ends_alike(struct timer *timer, const json_t *statistics)
{
    json_int_t status = json_integer_value(json_object_get(statistics, "exit_status"));
    if (!timer->has_baseline)
        timer->exit_status = status;
    return has_outcome(statistics, "exited") && status == timer->exit_status;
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

static void scale_counts(struct outcome *outcome, guint candidates, double scale)
{
    outcome->cycles *= scale;
    outcome->instructions *= scale;
    for (guint i = 0; i < candidates; i++) {
#define COUNT(name) outcome->spawns[i].name *= scale;
        SPAWN_COUNTS(COUNT)
#undef COUNT
    }
}

/* Builds differ in length, so the windows lie at the same shares of each, and their pace is
 * multiplied by its own length. */
static bool run_sampled(struct timer *timer, const GArray *candidates, struct outcome *outcome,
                        GError **error)
{
    json_auto_t *whole = NULL;
    if (!simulate(timer, (const char *[]){"--functional", "--roi=_start", NULL}, &whole, error))
        return false;
    double length = number_of(whole, "instructions");
    if (!timer->has_baseline)
        timer->reach = MIN(LONGEST_REACH / MAX(length, 1), 1);
    bool is_sound = ends_alike(timer, whole);
    for (int window = 0; is_sound && window < WINDOWS; window++) {
        json_auto_t *part = NULL;
        double middle = timer->reach * length * (window + 0.5) / WINDOWS;
        if (!time_part(timer, MAX(middle - WINDOW / 2.0, 0), WINDOW, &part, error))
            return false;
        is_sound = has_outcome(part, "limit") || has_outcome(part, "exited");
        add_counts(candidates, part, outcome);
    }
    if (is_sound && outcome->instructions > 0)
        scale_counts(outcome, candidates->len, length / outcome->instructions);
    else
        outcome->cycles = INFINITY;
    return true;
}

/* The one that holds the threads' versions. */
static void note_cache(struct timer *timer, const json_t *statistics)
{
    const json_t *config = json_object_get(statistics, "config");
    bool is_shared = json_is_true(json_object_get(json_object_get(config, "l1d"), "shared"));
    timer->cache = is_shared ? "l1d" : "l2";
    timer->cache_size = number_of(json_object_get(config, timer->cache), "size");
}

bool timer_run(struct timer *timer, const char *program, const char *setting,
               const GArray *candidates, struct outcome *outcome, GError **error)
{
    timer->program = program;
    timer->setting = setting;
    /* Markers and preludes lengthen a run, but do not treble it. */
    double limit = (timer->has_baseline ? 3.0 : 1.0) * LONGEST_WHOLE;
    json_auto_t *statistics = NULL;
    if (!timer->is_sampled && !time_part(timer, 0, limit, &statistics, error))
        return false;
    if (!timer->has_baseline) {
        timer->is_sampled = has_outcome(statistics, "limit");
        note_cache(timer, statistics);
    }
    if (timer->is_sampled) {
        if (!run_sampled(timer, candidates, outcome, error))
            return false;
    } else if (ends_alike(timer, statistics)) {
        add_counts(candidates, statistics, outcome);
    } else {
        outcome->cycles = INFINITY;
    }
    timer->has_baseline = true;
    return true;
}

bool timer_run_whole(struct timer *timer, const char *program, double limit, json_t **statistics,
                     GError **error)
{
    timer->program = program;
    if (!time_part(timer, 0, limit, statistics, error))
        return false;
    if (!timer->has_baseline)
        timer->is_sampled = has_outcome(*statistics, "limit");
    if (!ends_alike(timer, *statistics))
        json_decref(g_steal_pointer(statistics));
    timer->has_baseline = true;
    return true;
}

char *timer_describe_failure(const struct timer *timer)
{
    g_autofree char *line = g_strndup(timer->complaint, strcspn(timer->complaint, "\n"));
    return g_strdup_printf("no trials, as the training run could not be repeated%s%s",
                           *line ? ": " : "", line);
}
