#include "compiler-support/driver/regions.h"

#include "compiler-support/choice/guess.h"
#include "compiler-support/choice/nest.h"
#include "compiler-support/error.h"

#include <errno.h>
#include <stdio.h>

static bool is_named(const struct loop_name *name, const struct candidate *candidate)
{
    return loop_name_matches(name, candidate->place.path, candidate->place.line);
}

static bool is_wanted(const struct options *options, const struct candidate *candidate)
{
    for (guint i = 0; i < options->loops->len; i++)
        if (is_named(&g_array_index(options->loops, struct loop_name, i), candidate))
            return true;
    return options->everywhere;
}

static bool check_name(const struct loop_name *name, GArray *candidates, GError **error)
{
    const char *problem = "no loop begins on that line, or the optimiser removed it";
    for (guint i = 0; i < candidates->len && problem; i++)
        if (is_named(name, candidate_at(candidates, i)))
            problem = candidate_at(candidates, i)->obstacle;
    return !problem || COMPILER_FAIL(error, "--loop %s:%u: %s", name->file, name->line, problem);
}

bool regions_check_names(const struct options *options, GArray *candidates, GError **error)
{
    for (guint i = 0; i < options->loops->len; i++)
        if (!check_name(&g_array_index(options->loops, struct loop_name, i), candidates, error))
            return false;
    return true;
}

/* Overrules whatever a profile has said. */
static bool choose_as_told(const struct options *options, GArray *candidates, GError **error)
{
    if (!regions_check_names(options, candidates, error))
        return false;
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = candidate_at(candidates, i);
        if (!is_wanted(options, candidate)) {
            if (candidate->chosen)
                candidate_decide(candidate, false, "--loop does not name it; %s",
                                 candidate->reason);
        } else if (candidate->obstacle) {
            candidate_decide(candidate, false, "%s", candidate->obstacle);
        } else {
            candidate_decide(candidate, true, "as asked");
        }
    }
    return true;
}

const char *regions_obstacle(const struct compilation *compilation)
{
    if (!compilation->machine.speculates)
        return "the target machine has no speculation hardware";
    if (compilation->machine.cores < 2)
        return "the target machine has one core";
    const struct options *options = compilation->options;
    return options->scheme == SCHEME_SPICE && options->spice.threads < 2
               ? "--threads allows only one thread"
               : NULL;
}

static void choose_by_estimates(const struct compilation *compilation, GArray *candidates,
                                struct analysis *analysis, const struct profile *profile)
{
    unsigned threads = MIN(compilation->options->spice.threads, compilation->machine.cores);
    struct target target = {compilation->machine, threads};
    const char *obstacle = regions_obstacle(compilation);
    for (guint i = 0; obstacle && i < candidates->len; i++)
        candidate_at(candidates, i)->obstacle = obstacle;
    if (profile)
        nest_choose(candidates, analysis, profile, &target);
    else
        guess_choose(candidates, analysis, &target);
}

static guint count_chosen(GArray *candidates)
{
    guint count = 0;
    for (guint i = 0; i < candidates->len; i++)
        count += candidate_at(candidates, i)->chosen;
    return count;
}

static bool choose(const struct compilation *compilation, GArray *candidates,
                   struct analysis *analysis, const struct profile *profile, GError **error)
{
    const struct options *options = compilation->options;
    if (options_name_loops(options)) {
        /* The estimates only add to the report, so they must not forbid anything. */
        if (profile && !regions_obstacle(compilation))
            choose_by_estimates(compilation, candidates, analysis, profile);
        if (!choose_as_told(options, candidates, error))
            return false;
        candidates_find_enclosures(candidates, analysis);
        return true;
    }
    choose_by_estimates(compilation, candidates, analysis, profile);
    guint chosen = count_chosen(candidates);
    if (!profile) {
        candidates_find_enclosures(candidates, analysis);
        options_notify(options,
                       "note: with no profile, static estimates chose %u loop%s; --train chooses "
                       "better",
                       chosen, chosen == 1 ? "" : "s");
    }
    return true;
}

static bool transform_chosen(const struct compilation *compilation, LLVMModuleRef module,
                             struct analysis *analysis, GArray *candidates, GError **error)
{
    const struct options *options = compilation->options;
    struct spice_settings settings = options->spice;
    if (options_need_machine(options))
        settings.message_cycles = compilation->machine.message_latency;
    bool speculate = !options->markers_only && settings.threads > 1;
    if (speculate && count_chosen(candidates) && !spice_link_runtime(module, &settings, error))
        return false;
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = candidate_at(candidates, i);
        if (!candidate->chosen)
            continue;
        g_autoptr(Loop) loop = loop_new(analysis, candidate->header);
        if (speculate) {
            candidate->live_ins = spice_transform(loop, &settings, candidate->encloses);
        } else {
            candidate->live_ins = spice_describe(loop);
            marker_bound_loop(loop, SCHEME_SPICE);
        }
        analysis_forget(analysis, loop->function);
    }
    return true;
}

static char *describe_basis(const struct options *options, const struct profile *profile)
{
    if (options->scheme == SCHEME_NONE)
        return g_strdup("no scheme, so no candidates");
    if (profile)
        return g_strdup_printf(
            "the loops that took over %g%% of a profiled run of %" G_GUINT64_FORMAT " instructions",
            100.0 / PROFILE_HOT_SHARE, profile->instructions);
    return g_strdup(options_name_loops(options) ? "the loops asked for"
                                                : "all loops, by static estimates");
}

/* Not g_file_set_contents, which would replace a device such as /dev/stdout. */
bool regions_write_text(const char *option, const char *path, const char *text, GError **error)
{
    bool is_output = g_str_equal(path, "-");
    FILE *file = is_output ? stdout : fopen(path, "w");
    bool written = file && fputs(text, file) >= 0;
    if ((file && (is_output ? fflush(file) : fclose(file)) != 0) || !written)
        return COMPILER_FAIL(error, "%s %s: %s", option, path, g_strerror(errno));
    return true;
}

bool regions_write_report(const struct options *options, GArray *candidates, const char *basis,
                          GError **error)
{
    g_autofree char *text = candidates_report(candidates, basis);
    return regions_write_text("--report", options->report, text, error);
}

bool regions_transform(const struct compilation *compilation, LLVMModuleRef module,
                       struct analysis *analysis, const struct profile *profile, GError **error)
{
    const struct options *options = compilation->options;
    bool has_scheme = options->scheme == SCHEME_SPICE;
    g_autoptr(GArray) candidates =
        has_scheme ? candidates_find(module, analysis) : candidates_new();
    if (has_scheme && !(choose(compilation, candidates, analysis, profile, error) &&
                        transform_chosen(compilation, module, analysis, candidates, error)))
        return false;
    g_autofree char *basis = describe_basis(options, profile);
    return !options->report || regions_write_report(options, candidates, basis, error);
}
