#include "sim/cli/simulation.h"

#include "sim/stats/ending_report.h"
#include "sim/stats/statistics.h"

bool simulation_open(struct simulation *simulation, const struct options *options,
                     const struct config *machine, const char *path, GError **error)
{
    *simulation = (struct simulation){options, path, program_open(path, error), NULL, NULL};
    if (!simulation->program)
        return false;
    char *const no_variables[] = {NULL};
    struct chip_launch launch = {
        .config = machine,
        .program = simulation->program,
        .arguments = options->command,
        .environment = options->environment ? options->environment : no_variables,
        .timed = !options->functional,
    };
    simulation->chip = chip_new(&launch, error);
    if (!simulation->chip)
        return false;
    if (!options->check || path != options->command[0])
        return true;
    simulation->checker = checker_attach(simulation->chip, &launch, error);
    return simulation->checker != NULL;
}

void simulation_close(struct simulation *simulation)
{
    if (simulation->checker)
        checker_free(simulation->checker);
    if (simulation->chip)
        chip_free(simulation->chip);
    if (simulation->program)
        program_close(simulation->program);
}

json_t *simulation_run(struct simulation *simulation)
{
    struct chip *chip = simulation->chip;
    bool lockstep = simulation->options->lockstep;
    struct platform_counts platform = {0};
    int64_t start = g_get_monotonic_time();
    if (chip->timed)
        platform = platform_run(chip, &chip->config, lockstep);
    else
        chip_run_functional(chip);
    struct host_facts host = {
        .program = simulation->path,
        .mode = !chip->timed ? "functional"
                : lockstep   ? "lockstep"
                             : "timed",
        .seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC,
        .comparisons = simulation->checker ? checker_comparisons(simulation->checker) : 0,
    };
    return statistics_collect(chip, &platform, &host);
}

char *simulation_complaint(const struct simulation *simulation)
{
    return ending_report(simulation->chip,
                         simulation->checker ? checker_difference(simulation->checker) : NULL);
}
