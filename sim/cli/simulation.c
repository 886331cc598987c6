#include "sim/cli/simulation.h"

#include "isa/probe.h"
#include "sim/process/journal.h"
#include "sim/stats/ending_report.h"
#include "sim/stats/statistics.h"

static bool choose_profile_path(struct simulation *simulation, GError **error)
{
    const struct options *options = simulation->options;
    size_t size;
    bool instrumented = program_section(simulation->program, PROBE_SECTION, &size) != NULL;
    bool measures = options->check || options->baseline || options->lockstep || options->skip ||
                    options->roi || options->max_instructions;
    if (instrumented ? measures : options->profile != NULL) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s was %s", simulation->path,
                    instrumented ? "built with --profile-generate, and can only be profiled"
                                 : "not built with --profile-generate, so it gives no profile");
        return false;
    }
    if (instrumented)
        simulation->profile_path = options->profile ? options->profile : "spmt.profile";
    return true;
}

bool simulation_open(struct simulation *simulation, const struct options *options,
                     const struct config *machine, const char *path, GError **error)
{
    *simulation =
        (struct simulation){.options = options, .path = path, .program = program_open(path, error)};
    if (!simulation->program || !choose_profile_path(simulation, error))
        return false;
    char *const no_variables[] = {NULL};
    struct chip_launch launch = {
        .config = machine,
        .program = simulation->program,
        .arguments = options->command,
        .environment = options->environment ? options->environment : no_variables,
        .timed = !options->functional && !simulation->profile_path,
    };
    simulation->chip = chip_new(&launch, error);
    if (!simulation->chip)
        return false;
    simulation->timed_part.entries = 1;
    if (simulation->profile_path) {
        simulation->profiler = profiler_attach(simulation->chip, error);
        return simulation->profiler != NULL;
    }
    if (!timed_part_attach(&simulation->timed_part, simulation->chip, &options->timed_part, path,
                           error))
        return false;
    if (!options->check || path != options->command[0])
        return true;
    simulation->checker = checker_attach(simulation->chip, &launch, error);
    return simulation->checker != NULL;
}

void simulation_close(struct simulation *simulation)
{
    if (simulation->profiler)
        g_free(profiler_finish(simulation->profiler));
    g_free(simulation->profile);
    if (simulation->checker)
        checker_free(simulation->checker);
    if (simulation->chip)
        chip_free(simulation->chip);
    if (simulation->journal)
        journal_free(simulation->journal);
    if (simulation->program)
        program_close(simulation->program);
}

bool simulation_start_journal(struct simulation *simulation, GError **error)
{
    const struct options *options = simulation->options;
    const char *path = options->replay ? options->replay : options->record;
    if (!path)
        return true;
    simulation->journal = journal_open(path, options->replay != NULL, error);
    process_use_journal(simulation->chip->process, simulation->journal);
    return simulation->journal != NULL;
}

bool simulation_finish_journal(struct simulation *simulation, GError **error)
{
    const struct options *options = simulation->options;
    if (options->record && !journal_flush(simulation->journal))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "could not write all of %s",
                    options->record);
    else if (options->replay && journal_has_diverged(simulation->journal))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "%s asks for something that the run recorded in %s did not", simulation->path,
                    options->replay);
    else
        return true;
    return false;
}

json_t *simulation_run(struct simulation *simulation)
{
    struct chip *chip = simulation->chip;
    bool lockstep = simulation->options->lockstep;
    struct platform_counts platform = {0};
    int64_t start = g_get_monotonic_time();
    if (chip->timed)
        platform = platform_run(chip, &chip->config, lockstep);
    else if (timed_part_is_whole_run(&simulation->timed_part))
        chip_run_functional(chip);
    else
        timed_part_run_functional(&simulation->timed_part);
    if (simulation->profiler)
        simulation->profile = profiler_finish(g_steal_pointer(&simulation->profiler));
    struct host_facts host = {
        .program = simulation->path,
        .mode = !chip->timed ? "functional"
                : lockstep   ? "lockstep"
                             : "timed",
        .seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC,
        .comparisons = simulation->checker ? checker_comparisons(simulation->checker) : 0,
    };
    return statistics_collect(chip, &simulation->timed_part, &platform, &host);
}

char *simulation_complaint(const struct simulation *simulation)
{
    return ending_report(simulation->chip,
                         simulation->checker ? checker_difference(simulation->checker) : NULL);
}
