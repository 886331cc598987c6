/* Builds and judges what the search asks for. */
#include "compiler-support/trial/search.h"
#include "compiler-support/trial/timer.h"

#include <math.h>

enum {
    DEFAULT_BUILDS = 10,
    LONG_THREAD = 10000, /* instructions */
    GROWTH = 4,          /* of real inputs over the training's, as far as it is allowed for */
};

#define LEAST_LONG_SHARE 0.1

struct trials {
    struct timer timer;
    const char *baseline, *program;
    double baseline_cycles, squeezed_baseline_cycles; /* 0 until they are measured */
};

static bool has_long_threads(const GArray *candidates, const struct outcome *outcome)
{
    double instructions = 0;
    for (guint i = 0; i < candidates->len; i++) {
        const struct spawn_outcome *spawn = &outcome->spawns[i];
        instructions +=
            spawn->instructions > LONG_THREAD * spawn->committed ? spawn->instructions : 0;
    }
    return instructions > LEAST_LONG_SHARE * outcome->instructions;
}

static bool run_squeezed(struct trials *trials, const char *program, const GArray *candidates,
                         struct outcome *outcome, GError **error)
{
    struct timer *timer = &trials->timer;
    g_autofree char *setting =
        g_strdup_printf("%s.size=%.0f", timer->cache, timer->cache_size / GROWTH);
    return timer_run(timer, program, setting, candidates, outcome, error);
}

/* Long threads grow with the input, until they overflow the cache that holds their versions. A
 * smaller cache shows now whether they would. If so, the build is judged by the mean of both runs.
 */
static bool allow_for_growth(struct trials *trials, const GArray *candidates,
                             struct outcome *outcome, GError **error)
{
    g_autofree struct spawn_outcome *spawns = g_new0(struct spawn_outcome, candidates->len);
    struct outcome baseline = {.cycles = trials->squeezed_baseline_cycles, .spawns = spawns};
    struct outcome squeezed = {.spawns = spawns};
    if ((baseline.cycles == 0 &&
         !run_squeezed(trials, trials->baseline, candidates, &baseline, error)) ||
        !run_squeezed(trials, trials->program, candidates, &squeezed, error))
        return false;
    trials->squeezed_baseline_cycles = baseline.cycles;
    double cycles = squeezed.cycles * trials->baseline_cycles / baseline.cycles;
    if (isfinite(cycles) && cycles > outcome->cycles) {
        outcome->risk = (cycles - outcome->cycles) / 2;
        for (guint i = 0; i < candidates->len; i++)
            outcome->spawns[i].risk =
                outcome->risk * outcome->spawns[i].instructions / outcome->instructions;
    }
    return true;
}

static bool run_trial(void *context, const GArray *candidates, struct outcome *outcome,
                      GError **error)
{
    struct trials *trials = context;
    const struct trial_setup *setup = trials->timer.setup;
    bool is_baseline = !trials->timer.has_baseline;
    const char *program = is_baseline ? trials->baseline : trials->program;
    if (!setup->build(setup->context, candidates, program, error) ||
        !timer_run(&trials->timer, program, NULL, candidates, outcome, error))
        return false;
    if (is_baseline)
        trials->baseline_cycles = outcome->cycles;
    return !isfinite(outcome->cycles) || !has_long_threads(candidates, outcome) ||
           allow_for_growth(trials, candidates, outcome, error);
}

static char *summarise(const struct timer *timer, const struct search_result *result)
{
    if (!isfinite(result->baseline))
        return timer_describe_failure(timer);
    return g_strdup_printf("%u trials on %s training run: a speed-up of %.2f as proposed, and %.2f "
                           "as chosen",
                           result->builds, timer->is_sampled ? "samples of the" : "the whole",
                           result->baseline / result->first, result->baseline / result->best);
}

char *trial_choose(const struct trial_setup *setup, GArray *candidates, GError **error)
{
    if (!candidates->len)
        return g_strdup("no trials, as there is nothing to try");
    /* A program's name lies on its stack, so both are equally long. */
    g_autofree char *baseline = g_build_filename(setup->folder, "plain", NULL);
    g_autofree char *program = g_build_filename(setup->folder, "trial", NULL);
    g_autofree char *statistics = g_build_filename(setup->folder, "trial.json", NULL);
    struct trials trials = {{.setup = setup, .statistics = statistics}, baseline, program, 0, 0};
    struct search_result result;
    char *summary =
        search_ways(candidates, setup->most_builds ? setup->most_builds : DEFAULT_BUILDS, run_trial,
                    &trials, &result, error)
            ? summarise(&trials.timer, &result)
            : NULL;
    g_free(trials.timer.complaint);
    return summary;
}
