#include "sim/cli/baseline.h"
#include "sim/cli/output_file.h"
#include "sim/code/listing.h"
#include "sim/coproc/instruction_memory.h"
#include "sim/stats/statistics.h"
#include "sim/stats/summary.h"

#include <errno.h>
#include <stdio.h>

/* These return the exit status, and set `error` with STATUS_SIMULATOR_ERROR. */

static int print(char *owned_text, GError **error)
{
    g_autofree char *text = owned_text;
    if (fputs(text, stdout) >= 0 && fflush(stdout) == 0)
        return 0;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot write to standard output: %s",
                g_strerror(errno));
    return STATUS_SIMULATOR_ERROR;
}

static char *listings_of(struct chip *chip, const struct function_symbol *function)
{
    g_autofree char *on_core = listing_of_function(&chip->code.code, &chip->code.bundler, function);
    if (!chip->config.coproc_enabled)
        return g_steal_pointer(&on_core);
    struct code_image *image =
        code_image_new(chip, (struct address_range){function->address, function->size});
    g_autofree char *on_coprocessor =
        listing_of_function(&image->cache.code, &image->cache.bundler, function);
    code_image_free(image);
    return g_strconcat("on the main processor, ", on_core, "\non the coprocessor, ", on_coprocessor,
                       NULL);
}

static int disassemble(struct chip *chip, const struct options *options, GError **error)
{
    const struct function_symbol *function =
        program_function_named(chip->program, options->disassemble);
    if (function)
        return print(listings_of(chip, function), error);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "%s has no function named %s; it may have been inlined", options->command[0],
                options->disassemble);
    return STATUS_SIMULATOR_ERROR;
}

static bool check_outputs(const struct simulation *simulation, GError **error)
{
    const struct options *options = simulation->options;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)options->command);
    const char *const named[] = {options->config, options->baseline, options->replay};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        if (named[i])
            g_strv_builder_add(builder, named[i]);
    }
    g_auto(GStrv) inputs = g_strv_builder_end(builder);
    const char *const outputs[] = {options->stats, options->record, simulation->profile_path};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        if (outputs[i] && !output_file_check(outputs[i], inputs, error))
            return false;
    }
    return true;
}

/* What the machine has instead of what a marker needs; NULL if it needs nothing more. */
static const char *missing_hardware(const struct chip *chip, const struct marker *marker)
{
    unsigned count;
    if ((marker->kind != MARKER_GATE && marker->kind != MARKER_SPAWN) || !chip->timed || chip->spmt)
        return NULL;
    if (program_regions(chip->program, &count)[marker->region].scheme == SCHEME_COPROC)
        return chip->coprocessor ? NULL : "no coprocessor (--config soc-coproc has one)";
    if (chip->gate_core)
        return NULL;
    return chip->speculates ? "one core" : "no speculation hardware";
}

static void notice_missing_hardware(const struct chip *chip)
{
    unsigned count;
    const struct marker *markers = program_markers(chip->program, &count);
    const char *has = NULL;
    for (unsigned i = 0; i < count && !has; i++)
        has = missing_hardware(chip, &markers[i]);
    if (has)
        fprintf(stderr, "spmtsim: this machine has %s, so the program runs sequentially\n", has);
}

static void complain(char *owned_text)
{
    g_autofree char *text = owned_text;
    if (text)
        fprintf(stderr, "spmtsim: %s\n", text);
}

static int simulate(struct simulation *simulation, GError **error)
{
    const struct options *options = simulation->options;
    struct baseline baseline;
    if (!check_outputs(simulation, error) || !simulation_start_journal(simulation, error) ||
        (options->baseline && !baseline_start(&baseline, simulation, error)))
        return STATUS_SIMULATOR_ERROR;
    if (!options->quiet)
        notice_missing_hardware(simulation->chip);
    json_auto_t *statistics = simulation_run(simulation);
    if (!simulation_finish_journal(simulation, error))
        return STATUS_SIMULATOR_ERROR;
    complain(simulation_complaint(simulation));
    complain(timed_part_notice(&simulation->timed_part));
    if (options->baseline && !baseline_finish(&baseline, statistics, error))
        return STATUS_SIMULATOR_ERROR;
    if (simulation->chip->ending.outcome != OUTCOME_CHECK_FAILED) {
        complain(summary_of_differences(statistics));
        complain(summary_of_unequal_parts(statistics));
    }

    g_autofree char *summary = summary_text(statistics);
    if (!options->quiet)
        fputs(summary, stderr);
    if (simulation->profile) {
        if (!output_file_write(simulation->profile_path, simulation->profile, error))
            return STATUS_SIMULATOR_ERROR;
        if (!options->quiet)
            fprintf(stderr, "profile       %s\n", simulation->profile_path);
    }
    if (options->stats) {
        g_autofree char *json = json_dumps(statistics, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        g_autofree char *text = g_strconcat(json, "\n", NULL);
        if (!output_file_write(options->stats, text, error))
            return STATUS_SIMULATOR_ERROR;
    }
    return statistics_exit_status(&simulation->chip->ending);
}

static int run(const struct options *options, GError **error)
{
    if (options->version)
        return print(g_strdup("spmtsim " SPMT_VERSION "\n"), error);
    struct config machine;
    if (!options_machine(options, &machine, error))
        return STATUS_SIMULATOR_ERROR;
    if (options->print_config)
        return print(config_to_yaml(&machine), error);

    struct simulation simulation;
    int status = STATUS_SIMULATOR_ERROR;
    if (simulation_open(&simulation, options, &machine, options->command[0], error))
        status = options->disassemble ? disassemble(simulation.chip, options, error)
                                      : simulate(&simulation, error);
    simulation_close(&simulation);
    return status;
}

/* libsystemc needs this name. */
int sc_main(int argc G_GNUC_UNUSED, char **argv)
{
    g_set_prgname("spmtsim");
    g_autoptr(GError) error = NULL;
    struct options options;
    int status =
        options_parse(&options, argv, &error) ? run(&options, &error) : STATUS_SIMULATOR_ERROR;
    if (error)
        fprintf(stderr, "spmtsim: %s\n", g_strdelimit(error->message, "\r\n", ' '));
    options_clear(&options);
    return status;
}

/* SystemC's own main would print a banner first. */
int main(int argc, char **argv)
{
    return sc_main(argc, argv);
}
