/* GOption is of no use here: it would also read clang's short options and their values. */
#include "compiler-support/driver/options.h"

#include "compiler-support/error.h"
#include "compiler-support/runtime/layout.h"

#include <string.h>

enum {
    DEFAULT_THREADS = 4,
    DEFAULT_MESSAGE_CYCLES = 10, /* the default machine's, for builds that do not ask spmtsim */
};

static bool set_scheme(struct options *options, const char *value, GError **error)
{
    static const char *const unbuilt[] = {"spmt", "coproc", "auto", NULL};
    options->scheme_given = true;
    options->scheme = g_str_equal(value, "spice") ? SCHEME_SPICE : SCHEME_NONE;
    if (options->scheme == SCHEME_SPICE || g_str_equal(value, "none"))
        return true;
    return COMPILER_FAIL(error, "--tls=%s: %s; use none or spice", value,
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

static bool set_threads(struct options *options, const char *value, GError **error)
{
    guint64 threads = 0;
    if (!g_ascii_string_to_unsigned(value, 10, 1, SPICE_MAX_THREADS, &threads, NULL))
        return COMPILER_FAIL(error, "--threads %s: expected a number from 1 to %d", value,
                             SPICE_MAX_THREADS);
    options->spice.threads = threads;
    return true;
}

static bool drop_features(struct options *options, const char *value, GError **error)
{
    static const GDebugKey features[] = {
        {"cycle-balance", SPICE_CYCLE_BALANCE},
        {"salvage", SPICE_SALVAGE},
        {"back-off", SPICE_BACK_OFF},
        {"lazy-memo", SPICE_LAZY_MEMO},
        {"forwarding", SPICE_FORWARDING},
        {"silent-stores", SPICE_SILENT_STORES},
        {"all", SPICE_ALL_FEATURES},
    };
    g_auto(GStrv) names = g_strsplit(value, ",", -1);
    for (char **name = names; *name; name++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(features) && !g_str_equal(features[i].key, *name))
            i++;
        if (i == G_N_ELEMENTS(features))
            return COMPILER_FAIL(error,
                                 "--spice-without: '%s' is not one of cycle-balance, salvage, "
                                 "back-off, lazy-memo, forwarding, silent-stores and all",
                                 *name);
        options->spice.features &= ~features[i].value;
    }
    return true;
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
    {"--tls", "none|spice", set_scheme, 0, "The scheme; none, the default, is the baseline"},
    {"--train", "'ARGS'", set_training, 0, "Profile a run with these arguments, and choose by it"},
    {"--train-stdin", "FILE", NULL, offsetof(struct options, train_input),
     "The standard input of that run"},
    {"--profile-generate", NULL, NULL, offsetof(struct options, instruments),
     "Build a program for which spmtsim writes a profile"},
    {"--profile-use", "FILE", NULL, offsetof(struct options, profile),
     "Choose loops by that profile"},
    {"--config", "FILE|PRESET", set_config, 0, "The machine to choose for, as for spmtsim"},
    {"--set", "KEY=VALUE", set_key, 0, "Change one of its keys; may be repeated"},
    {"--loop", "FILE:LINE", add_loop, 0, "Transform this loop; may be repeated"},
    {"--everywhere", NULL, NULL, offsetof(struct options, everywhere),
     "Transform every loop that is legal, profitable or not"},
    {"--threads", "N", set_threads, 0, "Spice threads, from 1 to 64; 4 by default"},
    {"--markers-only", NULL, NULL, offsetof(struct options, markers_only),
     "Only mark the bounds of the same regions"},
    {"--spice-without", "LIST", drop_features, 0,
     "Switch off cycle-balance, salvage, back-off, lazy-memo, forwarding, silent-stores or all"},
    {"--report", "FILE", NULL, offsetof(struct options, report),
     "Write each hot loop's verdict, and the reason"},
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
        .machine = g_ptr_array_new_with_free_func(g_free),
        .notices = g_ptr_array_new_with_free_func(g_free),
        .clang_arguments = g_ptr_array_new_with_free_func(g_free),
    };
    g_array_set_clear_func(options->loops, clear_loop_name);
    for (const char *const *cursor = arguments; *cursor; cursor++)
        if (!parse_one(options, &cursor, error))
            return false;
    if (options->everywhere && options->loops->len)
        return COMPILER_FAIL(error, "--loop and --everywhere exclude each other");
    if (options_train(options) + options->instruments + (options->profile != NULL) > 1)
        return COMPILER_FAIL(error,
                             "--train, --profile-generate and --profile-use exclude each other");
    return true;
}

bool options_check_link(const struct options *options, GError **error)
{
    if (!options->scheme_given && (options_name_loops(options) || options->markers_only))
        return COMPILER_FAIL(error, "--loop, --everywhere and --markers-only need a scheme: add "
                                    "--tls=spice, or --tls=none for the baseline");
    if (!options->scheme_given && (options_train(options) || options->profile))
        options_notify(options, "warning: a profile serves only a scheme, so this is the baseline; "
                                "add --tls=spice");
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
    g_free(options->report);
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
    bool estimates = !options_name_loops(options) || options_train(options) || options->profile;
    return options->machine->len ||
           (options->scheme != SCHEME_NONE && !options->instruments && estimates);
}

char *options_help(void)
{
    GString *text = g_string_new("Usage: spmtcc [clang options] [options] FILES -o PROGRAM\n\n"
                                 "Builds a static RV64GC program, by default with -O2.\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        g_autofree char *usage = g_strjoin(" ", known[i].name, known[i].value, NULL);
        g_string_append_printf(text, "  %-22s%s\n", usage, known[i].description);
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
