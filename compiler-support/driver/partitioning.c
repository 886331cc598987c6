#include "compiler-support/driver/partitioning.h"

#include "compiler-support/driver/regions.h"
#include "compiler-support/spmt/plan.h"
#include "compiler-support/trial/trial.h"

static bool is_named(const void *options, LLVMMetadataRef location)
{
    GArray *names = ((const struct options *)options)->loops;
    struct source_place place = marker_place_at(location);
    bool matches = false;
    for (guint i = 0; i < names->len; i++)
        matches |=
            loop_name_matches(&g_array_index(names, struct loop_name, i), place.path, place.line);
    g_free(place.path);
    return matches;
}

/* A reserve is tried in its first way, so its ways count down from the best. */
static void list_for_trials(const struct plan *plan, GArray *trials)
{
    for (guint i = 0; i < plan->threads->len; i++) {
        const struct thread *thread = plan_thread(plan, i);
        struct trial_candidate candidate = {
            .point = thread->point,
            .outer = thread->outer ? thread->outer->point + 1 : 0,
            .ways = thread->way ? thread->ways : thread->best_way,
            .way = thread->way,
        };
        if (thread->way || thread->is_reserve)
            g_array_append_val(trials, candidate);
    }
}

static void follow_trials(const struct plan *plan, GArray *trials)
{
    for (guint i = 0; i < trials->len; i++) {
        const struct trial_candidate *trial = &g_array_index(trials, struct trial_candidate, i);
        struct thread *thread = plan_thread(plan, trial->point);
        thread->way = thread->way || !trial->way ? trial->way : thread->best_way + 1 - trial->way;
        if (trial->reason)
            g_string_append_printf(thread->reason, "; %s", trial->reason);
    }
}

static void decline_all(const struct plan *plan, const char *obstacle)
{
    for (guint i = 0; i < plan->threads->len; i++) {
        struct thread *thread = plan_thread(plan, i);
        thread->way = thread->is_reserve = 0;
        g_string_assign(thread->reason, obstacle);
    }
}

static char *describe_basis(const struct compilation *compilation, const struct plan *plan)
{
    if (options_name_loops(compilation->options))
        return g_strdup("the threads asked for");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "threads of %.0f to %.0f instructions, by the %s model and ",
                    plan->limits.least, plan->limits.most,
                    plan->settings.model == MODEL_COUNT ? "count" : "distance");
    if (plan->is_profiled)
        g_string_append_printf(text, "a profiled run of %.0f instructions",
                               facts_instructions(plan->facts));
    else
        g_string_append(text, "static estimates");
    if (compilation->trial_summary)
        g_string_append_printf(text, "; %s", compilation->trial_summary);
    return g_string_free(text, false);
}

static bool report(const struct compilation *compilation, const struct plan *plan, GError **error)
{
    const struct options *options = compilation->options;
    guint chosen = 0;
    for (guint i = 0; i < plan->threads->len; i++)
        chosen += plan_thread(plan, i)->way > 0;
    if (!plan->is_profiled && !options_name_loops(options))
        options_notify(options,
                       "note: with no profile, static estimates chose %u spawn%s; --train chooses "
                       "better",
                       chosen, chosen == 1 ? "" : "s");
    g_autoptr(GArray) candidates = plan_candidates(plan);
    g_autofree char *basis = describe_basis(compilation, plan);
    return regions_check_names(options, candidates, error) &&
           (!options->report || regions_write_report(options, candidates, basis, error));
}

bool partitioning_transform(const struct compilation *compilation, LLVMModuleRef module,
                            struct analysis *analysis, const struct profile *profile,
                            struct marker **markers, GError **error)
{
    const struct options *options = compilation->options;
    g_autoptr(Facts) facts = facts_new(module, analysis, profile, &compilation->machine);
    g_auto(Plan) plan = {
        .settings = options->spmt,
        .limits = limits_for(&compilation->machine, &options->spmt),
        .everywhere = options->everywhere,
        .is_named = options->loops->len ? is_named : NULL,
        .context = options,
        .is_profiled = profile != NULL,
        .module = module,
        .analysis = analysis,
        .facts = facts,
    };
    g_autofree char *dependences =
        options->dependences && compilation->stage == STAGE_FINAL ? facts_describe(facts) : NULL;
    if (dependences &&
        !regions_write_text("--dependences", options->dependences, dependences, error))
        return false;
    plan_partition(&plan);
    if (regions_obstacle(compilation) && !options_name_loops(options))
        decline_all(&plan, regions_obstacle(compilation));
    if (compilation->stage == STAGE_LISTING) {
        list_for_trials(&plan, compilation->trials);
        return true;
    }
    if (compilation->trials)
        follow_trials(&plan, compilation->trials);
    plan_mark_regions(&plan);
    if (!options->markers_only || compilation->stage == STAGE_TRIAL) {
        plan_build_threads(&plan);
        *markers = plan_markers(&plan);
    }
    return compilation->stage == STAGE_TRIAL || report(compilation, &plan, error);
}
