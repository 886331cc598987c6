#include "sim/cli/options.h"

#include <inttypes.h>

static bool refuse(GError **error, const char *message)
{
    g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, message);
    return false;
}

static bool check(const struct options *options, GError **error)
{
    const char *first = options->command[0];
    if (options->functional && options->lockstep)
        return refuse(error,
                      "--lockstep clocks the timed model, so it cannot go with --functional");
    if (options->functional && options->baseline)
        return refuse(error, "--baseline compares cycles, so it cannot go with --functional");
    if (options->baseline && (options->skip || options->max_instructions))
        return refuse(error, "--baseline cannot go with --skip or --max-instructions, which would "
                             "cover different work in two builds; use --roi");
    if (!!options->baseline + !!options->record + !!options->replay > 1)
        return refuse(error, "give only one of --baseline, --record and --replay");
    if (!first && !options->print_config && !options->version)
        return refuse(error, "no program to run; usage: spmtsim [options] PROGRAM [ARGS...]");
    for (char **variable = options->environment; variable && *variable; variable++) {
        if (**variable == '=' || !strchr(*variable, '=')) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "--env %s: expected NAME=VALUE", *variable);
            return false;
        }
    }
    return true;
}

static bool parse_count(const char *option, const char *text, uint64_t least, uint64_t *count,
                        GError **error)
{
    if (!text || g_ascii_string_to_unsigned(text, 10, least, INT64_MAX, count, NULL))
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "%s %s: expected a whole number of instructions, at least %" PRIu64, option, text,
                least);
    return false;
}

bool options_parse(struct options *options, char **argv, GError **error)
{
    /* Values are taken as file names because those are bytes, in any locale. */
    const GOptionEntry entries[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &options->config,
         "The machine: a YAML file or a preset (default: itanium2-cmp)", "FILE|PRESET"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->settings,
         "Change one key of the machine, such as l2.size=512KB; may be repeated", "KEY=VALUE"},
        {"print-config", 0, 0, G_OPTION_ARG_NONE, &options->print_config,
         "Print the effective machine as YAML, and exit", NULL},
        {"functional", 0, 0, G_OPTION_ARG_NONE, &options->functional,
         "Run without timing or speculation", NULL},
        {"lockstep", 0, 0, G_OPTION_ARG_NONE, &options->lockstep,
         "Clock every core on every cycle: slower, with the same results", NULL},
        {"check", 0, 0, G_OPTION_ARG_NONE, &options->check,
         "Run a sequential shadow beside the program, and stop at the first difference", NULL},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &options->baseline,
         "Also run this build on the same input, and print the speed-ups over it", "PROGRAM"},
        {"skip", 0, 0, G_OPTION_ARG_FILENAME, &options->skip,
         "Fast-forward the first N instructions, warming caches and predictors", "N"},
        {"roi", 0, 0, G_OPTION_ARG_FILENAME, &options->roi,
         "Time only the calls of this function (default: what spmt_roi.h marks, or else all)",
         "FUNCTION"},
        {"max-instructions", 0, 0, G_OPTION_ARG_FILENAME, &options->max_instructions,
         "Stop when N instructions have been timed", "N"},
        {"record", 0, 0, G_OPTION_ARG_FILENAME, &options->record,
         "Save the results of the program's calls on files, standard input included", "FILE"},
        {"replay", 0, 0, G_OPTION_ARG_FILENAME, &options->replay,
         "Give the program those results: it touches no file and prints nothing", "FILE"},
        {"stats", 0, 0, G_OPTION_ARG_FILENAME, &options->stats, "Write the results as JSON",
         "FILE"},
        {"profile", 0, 0, G_OPTION_ARG_FILENAME, &options->profile,
         "Where a program built with --profile-generate writes (default: spmt.profile)", "FILE"},
        {"disassemble", 0, 0, G_OPTION_ARG_FILENAME, &options->disassemble,
         "Show a function's bundles, stops, predicates and markers, and exit", "FUNCTION"},
        {"env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->environment,
         "Add to the guest's environment, which starts empty; may be repeated", "NAME=VALUE"},
        {"quiet", 0, 0, G_OPTION_ARG_NONE, &options->quiet, "Print no summary", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version, and exit",
         NULL},
        G_OPTION_ENTRY_NULL,
    };
    *options = (struct options){0};
    g_autoptr(GOptionContext) context = g_option_context_new("PROGRAM [ARGS...]");
    g_option_context_set_summary(context, "Runs a static RV64GC Linux program on an Itanium-like "
                                          "multiprocessor with thread-level speculation.");
    g_option_context_set_strict_posix(context, true);
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) words = g_strdupv(argv);
    if (!g_option_context_parse_strv(context, &words, error))
        return false;
    options->command = g_strdupv(words + 1 + (g_strcmp0(words[1], "--") == 0));
    options->timed_part.function = options->roi;
    return parse_count("--skip", options->skip, 0, &options->timed_part.skip, error) &&
           parse_count("--max-instructions", options->max_instructions, 1,
                       &options->timed_part.limit, error) &&
           check(options, error);
}

void options_clear(struct options *options)
{
    g_free(options->config);
    g_strfreev(options->settings);
    g_strfreev(options->environment);
    g_free(options->stats);
    g_free(options->baseline);
    g_free(options->record);
    g_free(options->replay);
    g_free(options->skip);
    g_free(options->roi);
    g_free(options->max_instructions);
    g_free(options->profile);
    g_free(options->disassemble);
    g_strfreev(options->command);
}

bool options_machine(const struct options *options, struct config *machine, GError **error)
{
    config_init(machine);
    if (options->config && !config_load(machine, options->config, error))
        return false;
    for (char **setting = options->settings; setting && *setting; setting++) {
        if (!config_set(machine, *setting, error))
            return false;
    }
    return config_validate(machine, error);
}
