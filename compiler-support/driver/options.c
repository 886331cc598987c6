/* GOption is of no use here: it would also read clang's short options and their values. */
#include "compiler-support/driver/options.h"

#include "compiler-support/coproc/trace/extraction.h"
#include "compiler-support/error.h"
#include "compiler-support/runtime/layout.h"

#include <string.h>

enum {
    DEFAULT_THREADS = 4,
    DEFAULT_MAX_DELAY = 80,
    LARGEST_SIZE = 1000000000,
    MOST_TRIALS = 1000,
    DEFAULT_MESSAGE_CYCLES = 10, /* the default machine's, for builds that do not ask spmtsim */
};

static bool set_scheme(struct options *options, const char *value, GError **error)
{
    static const char *const names[] = {[SCHEME_NONE] = "none",
                                        [SCHEME_SPICE] = "spice",
                                        [SCHEME_SPMT] = "spmt",
                                        [SCHEME_COPROC] = "coproc"};
    static const char *const unbuilt[] = {"auto", NULL};
    options->scheme_given = true;
    for (options->scheme = 0; options->scheme < G_N_ELEMENTS(names); options->scheme++)
        if (g_str_equal(value, names[options->scheme]))
            return true;
    return COMPILER_FAIL(error, "--tls=%s: %s; use none, spice, spmt or coproc", value,
                         g_strv_contains(unbuilt, value) ? "this version lacks that scheme"
                                                         : "no such scheme");
}

static bool add_loop(struct options *options, const char *value, GError **error)
{
    const char *colon = strrchr(value, ':');
    guint64 line = 0;
    if (!colon || colon == value ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT, &line, NULL))
        return COMPILER_FAIL(error, "--loop %s: expected FILE:LINE", value);
    struct loop_name name = {g_strndup(value, colon - value), line};
    g_array_append_val(options->loops, name);
    return true;
}

static bool parse_number(const char *option, const char *value, unsigned least, unsigned most,
                         unsigned *result, GError **error)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(value, 10, least, most, &number, NULL))
        return COMPILER_FAIL(error, "%s %s: expected a number from %u to %u", option, value, least,
                             most);
    *result = number;
    return true;
}

/* Sets `*bits` to those of the names in a list with commas. `keys` ends with a NULL name. */
static bool parse_names(const char *option, const char *value, const GDebugKey *keys,
                        unsigned *bits, GError **error)
{
    g_auto(GStrv) names = g_strsplit(value, ",", -1);
    *bits = 0;
    for (char **name = names; *name; name++) {
        const GDebugKey *key = keys;
        while (key->key && !g_str_equal(key->key, *name))
            key++;
        *bits |= key->value;
        if (key->key)
            continue;
        g_autoptr(GString) known = g_string_new(keys->key);
        for (key = keys + 1; key->key; key++)
            g_string_append_printf(known, "%s%s", key[1].key ? ", " : " and ", key->key);
        return COMPILER_FAIL(error, "%s: '%s' is not one of %s", option, *name, known->str);
    }
    return true;
}

static bool drop_features(const char *option, const char *value, const GDebugKey *keys,
                          unsigned *features, GError **error)
{
    unsigned dropped = 0;
    bool parsed = parse_names(option, value, keys, &dropped, error);
    *features &= ~dropped;
    return parsed;
}

static bool set_threads(struct options *options, const char *value, GError **error)
{
    return parse_number("--threads", value, 1, SPICE_MAX_THREADS, &options->spice.threads, error);
}

static bool drop_spice_features(struct options *options, const char *value, GError **error)
{
    static const GDebugKey features[] = {
        {"cycle-balance", SPICE_CYCLE_BALANCE},
        {"salvage", SPICE_SALVAGE},
        {"back-off", SPICE_BACK_OFF},
        {"lazy-memo", SPICE_LAZY_MEMO},
        {"forwarding", SPICE_FORWARDING},
        {"silent-stores", SPICE_SILENT_STORES},
        {"all", SPICE_ALL_FEATURES},
        {0},
    };
    return drop_features("--spice-without", value, features, &options->spice.features, error);
}

static bool drop_spmt_features(struct options *options, const char *value, GError **error)
{
    static const GDebugKey features[] = {
        {"precompute", SPMT_PRECOMPUTE},
        {"sink", SPMT_SINK},
        {"trial", SPMT_TRIAL},
        {"all", SPMT_ALL_FEATURES},
        {0},
    };
    return drop_features("--spmt-without", value, features, &options->spmt.features, error);
}

static bool set_kinds(struct options *options, const char *value, GError **error)
{
    static const GDebugKey kinds[] = {
        {"loop", 1 << THREAD_LOOP},
        {"independent", 1 << THREAD_INDEPENDENT},
        {"speculative", 1 << THREAD_SPECULATIVE},
        {0},
    };
    return parse_names("--spmt-threads", value, kinds, &options->spmt.kinds, error);
}

static bool set_model(struct options *options, const char *value, GError **error)
{
    options->spmt.model = g_str_equal(value, "count") ? MODEL_COUNT : MODEL_DISTANCE;
    return options->spmt.model == MODEL_COUNT || g_str_equal(value, "distance") ||
           COMPILER_FAIL(error, "--spmt-model %s: expected distance or count", value);
}

static bool set_min_size(struct options *options, const char *value, GError **error)
{
    return parse_number("--spmt-min-size", value, 1, LARGEST_SIZE, &options->spmt.min_size, error);
}

static bool set_max_size(struct options *options, const char *value, GError **error)
{
    return parse_number("--spmt-max-size", value, 1, LARGEST_SIZE, &options->spmt.max_size, error);
}

static bool set_max_delay(struct options *options, const char *value, GError **error)
{
    return parse_number("--spmt-max-delay", value, 0, 100, &options->spmt.max_delay, error);
}

static bool set_trials(struct options *options, const char *value, GError **error)
{
    return parse_number("--trials", value, 2, MOST_TRIALS, &options->trials, error);
}

static bool set_history(struct options *options, const char *value, GError **error)
{
    return parse_number("--coproc-history", value, 0, LONGEST_HISTORY, &options->history_length,
                        error);
}

static bool set_training(struct options *options, const char *value, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_clear_pointer(&options->train_arguments, g_strfreev);
    if (g_shell_parse_argv(value, NULL, &options->train_arguments, &problem))
        return true;
    options->train_arguments = g_new0(char *, 1);
    return problem->code == G_SHELL_ERROR_EMPTY_STRING ||
           COMPILER_FAIL(error, "--train: a quotation or escape is not finished in: %s", value);
}

static bool set_config(struct options *options, const char *value, GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(options->machine, g_strdup("--config"));
    g_ptr_array_add(options->machine, g_strdup(value));
    return true;
}

static bool set_key(struct options *options, const char *value, GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(options->machine, g_strconcat("--set=", value, NULL));
    return true;
}

static const struct option {
    const char *name;
    const char *value; /* NULL for a switch */
    bool (*set)(struct options *options, const char *value, GError **error);
    size_t field; /* in struct options, of a switch or of a value that needs no `set` */
    const char *description;
} known[] = {
    {"--tls", "SCHEME", set_scheme, 0,
     "spice, spmt, coproc, or none: the default, and the baseline"},
    {"--train", "'ARGS'", set_training, 0, "Profile a run with these arguments, and choose by it"},
    {"--train-stdin", "FILE", NULL, offsetof(struct options, train_input),
     "The standard input of that run"},
    {"--profile-generate", NULL, NULL, offsetof(struct options, instruments),
     "Build a program for which spmtsim writes a profile"},
    {"--profile-use", "FILE", NULL, offsetof(struct options, profile), "Choose by that profile"},
    {"--config", "FILE|PRESET", set_config, 0, "The machine to choose for, as for spmtsim"},
    {"--set", "KEY=VALUE", set_key, 0, "Change one of its keys; may be repeated"},
    {"--loop", "FILE:LINE", add_loop, 0, "Transform this loop; may be repeated"},
    {"--everywhere", NULL, NULL, offsetof(struct options, everywhere),
     "Transform all that is legal, profitable or not"},
    {"--threads", "N", set_threads, 0, "Spice threads, from 1 to 64; 4 by default"},
    {"--markers-only", NULL, NULL, offsetof(struct options, markers_only),
     "Only mark the bounds of the same regions"},
    {"--spice-without", "LIST", drop_spice_features, 0,
     "Switch off cycle-balance, salvage, back-off, lazy-memo, forwarding, silent-stores or all"},
    {"--spmt-threads", "LIST", set_kinds, 0,
     "The kinds of SpMT thread: loop, independent and speculative; all by default"},
    {"--spmt-model", "NAME", set_model, 0, "The dependence model: distance, the default, or count"},
    {"--spmt-min-size", "N", set_min_size, 0, "The fewest instructions in a thread"},
    {"--spmt-max-size", "N", set_max_size, 0, "The most instructions in a thread"},
    {"--spmt-max-delay", "N", set_max_delay, 0,
     "The percentage of its head start that a thread may lose; 80 by default"},
    {"--spmt-without", "LIST", drop_spmt_features, 0, "Switch off precompute, sink, trial or all"},
    {"--coproc-history", "N", set_history, 0,
     "The most branches in a coprocessor thread's history, from 0 to 8; 4 by default"},
    {"--extraction", "FILE", NULL, offsetof(struct options, extraction),
     "Write the hot paths and memory sets that training found for the coprocessor"},
    {"--trials", "N", set_trials, 0,
     "The most builds that --train tries, for SpMT or the coprocessor"},
    {"--roi", "FUNCTION", NULL, offsetof(struct options, roi), "Time them only inside it"},
    {"--report", "FILE", NULL, offsetof(struct options, report),
     "Write each hot candidate's verdict, and the reason"},
    {"--dependences", "FILE", NULL, offsetof(struct options, dependences),
     "Write the dependences that SpMT's partition rests on"},
    {"--help", NULL, NULL, offsetof(struct options, help), "Show this text"},
};

/* Clang's options whose next word is meant for another tool, and may look like one of ours. */
static const char *const forwarding_options[] = {
    "-Xlinker", "-Xclang", "-Xassembler", "-Xpreprocessor", "-mllvm", NULL,
};

static const struct option *find_option(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_equal(known[i].name, name))
            return &known[i];
    return NULL;
}

/* Reads the option at `*cursor`, and leaves the cursor on its last word. */
static bool parse_one(struct options *options, const char *const **cursor, GError **error)
{
    const char *word = **cursor;
    const char *equals = strchr(word, '=');
    g_autofree char *name = equals ? g_strndup(word, equals - word) : g_strdup(word);
    const struct option *option = find_option(name);
    if (!option) {
        g_ptr_array_add(options->clang_arguments, g_strdup(word));
        if (g_strv_contains(forwarding_options, word) && (*cursor)[1])
            g_ptr_array_add(options->clang_arguments, g_strdup(*++*cursor));
        return true;
    }
    if (!option->value) {
        G_STRUCT_MEMBER(bool, options, option->field) = true;
        return !equals || COMPILER_FAIL(error, "%s takes no value", name);
    }
    const char *value = equals ? equals + 1 : *++*cursor;
    if (!value || (!*value && option->set != set_training))
        return COMPILER_FAIL(error, "%s needs a value: %s", name, option->value);
    if (option->set)
        return option->set(options, value, error);
    char **text = &G_STRUCT_MEMBER(char *, options, option->field);
    g_free(*text);
    *text = g_strdup(value);
    return true;
}

static void clear_loop_name(void *name)
{
    g_free(((struct loop_name *)name)->file);
}

bool options_parse(struct options *options, const char *const *arguments, GError **error)
{
    *options = (struct options){
        .loops = g_array_new(false, false, sizeof(struct loop_name)),
        .spice = {.threads = DEFAULT_THREADS,
                  .features = SPICE_ALL_FEATURES,
                  .message_cycles = DEFAULT_MESSAGE_CYCLES},
        .spmt = {.kinds = (1 << THREAD_KINDS) - 1,
                 .features = SPMT_ALL_FEATURES,
                 .max_delay = DEFAULT_MAX_DELAY},
        .history_length = DEFAULT_HISTORY,
        .machine = g_ptr_array_new_with_free_func(g_free),
        .notices = g_ptr_array_new_with_free_func(g_free),
        .clang_arguments = g_ptr_array_new_with_free_func(g_free),
    };
    g_array_set_clear_func(options->loops, clear_loop_name);
    for (const char *const *cursor = arguments; *cursor; cursor++)
        if (!parse_one(options, &cursor, error))
            return false;
    if (options->scheme == SCHEME_COPROC &&
        !g_ptr_array_find_with_equal_func(options->machine, "--config", g_str_equal, NULL))
        g_ptr_array_insert(options->machine, 0, g_strdup("--config=soc-coproc"));
    if (options->everywhere && options->loops->len)
        return COMPILER_FAIL(error, "--loop and --everywhere exclude each other");
    if (options->spmt.max_size && options->spmt.min_size > options->spmt.max_size)
        return COMPILER_FAIL(error, "--spmt-min-size is more than --spmt-max-size");
    if (options_train(options) + options->instruments + (options->profile != NULL) > 1)
        return COMPILER_FAIL(error,
                             "--train, --profile-generate and --profile-use exclude each other");
    return true;
}

bool options_check_link(const struct options *options, GError **error)
{
    if (!options->scheme_given && (options_name_loops(options) || options->markers_only))
        return COMPILER_FAIL(error, "--loop, --everywhere and --markers-only need a scheme: add "
                                    "--tls=spice or --tls=spmt, or --tls=none for the baseline");
    if (!options->scheme_given && (options_train(options) || options->profile))
        options_notify(options, "warning: a profile serves only a scheme, so this is the baseline; "
                                "add --tls=spice or --tls=spmt");
    if (options->instruments && options->report)
        options_notify(options,
                       "warning: --profile-generate chooses no loops, so there is no report");
    return true;
}

void options_clear(struct options *options)
{
    g_array_unref(options->loops);
    g_ptr_array_unref(options->clang_arguments);
    g_ptr_array_unref(options->machine);
    g_ptr_array_unref(options->notices);
    g_strfreev(options->train_arguments);
    g_free(options->train_input);
    g_free(options->profile);
    g_free(options->extraction);
    g_free(options->report);
    g_free(options->roi);
    g_free(options->dependences);
}

void options_notify(const struct options *options, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(options->notices, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool options_need_machine(const struct options *options)
{
    bool estimates = options->scheme == SCHEME_SPMT || !options_name_loops(options) ||
                     options_train(options) || options->profile;
    return options->machine->len ||
           (options->scheme != SCHEME_NONE && !options->instruments && estimates);
}

char *options_help(void)
{
    GString *text = g_string_new("Usage: spmtcc [clang options] [options] FILES -o PROGRAM\n\n"
                                 "Builds a static RV64GC program, by default with -O2.\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        g_autofree char *usage = g_strjoin(" ", known[i].name, known[i].value, NULL);
        g_string_append_printf(text, "  %-24s%s\n", usage, known[i].description);
    }
    return g_string_free(text, false);
}

/* The name matches whole components at the end of the path, or leads to the same file from here. */
bool loop_name_matches(const struct loop_name *name, const char *path, unsigned line)
{
    if (name->line != line)
        return false;
    g_autofree char *tail = g_canonicalize_filename(name->file, "/");
    g_autofree char *from_here = g_canonicalize_filename(name->file, NULL);
    return g_str_has_suffix(path, tail) || g_str_equal(path, from_here);
}
