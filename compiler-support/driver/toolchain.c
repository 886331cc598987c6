#include "compiler-support/driver/toolchain.h"

#include "compiler-support/bridge/bridge.h"
#include "compiler-support/driver/installation.h"
#include "compiler-support/driver/pipeline.h"
#include "compiler-support/driver/simulator.h"
#include "compiler-support/error.h"
#include "compiler-support/trial/offers.h"
#include "compiler-support/trial/trial.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/wait.h>

static const char *const target_arguments[] = {
    "--target=riscv64-linux-gnu", "-march=rv64gc", "-O2", "-static",
    /* Unroll, schedule and if-convert for an in-order core. */
    "-mtune=sifive-7-series", "-Xclang", "-target-feature", "-Xclang", "+short-forward-branch-opt",
    NULL};

/* Objects hold unoptimised IR, so that one pipeline sees the whole program before any unrolling. */
static const char *const bitcode_arguments[] = {"-flto=full", "-Xclang", "-disable-llvm-passes",
                                                NULL};

static bool has_word(GPtrArray *words, const char *word)
{
    return g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL);
}

/* Faults, conflicts and --loop all need source lines, so -g0 does not remove them. */
static bool asks_for_debug_info(GPtrArray *words)
{
    bool asked = false;
    for (guint i = 0; i < words->len; i++)
        if (g_regex_match_simple("^-g(gdb|lldb|dwarf(-\\d)?)?[0-3]?$", words->pdata[i], 0, 0))
            asked = !g_str_has_suffix(words->pdata[i], "0");
    return asked;
}

static GStrv clang_command(const struct options *options, const char *extra)
{
    GPtrArray *words = options->clang_arguments;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, SPMT_CLANG, "--start-no-unused-arguments", extra, NULL);
    g_strv_builder_addv(command, (const char **)target_arguments);
    g_strv_builder_add(command, "--end-no-unused-arguments");
    for (guint i = 0; i < words->len; i++)
        g_strv_builder_add(command, words->pdata[i]);
    g_strv_builder_add(command, "--start-no-unused-arguments");
    g_strv_builder_add(command, "-fuse-ld=lld");
    g_autofree char *header =
        installation_find("../include/spmt_roi.h", "spmt_roi.h", G_FILE_TEST_IS_REGULAR);
    g_autofree char *headers = header ? g_path_get_dirname(header) : NULL;
    if (headers)
        g_strv_builder_add_many(command, "-idirafter", headers, NULL);
    if (!has_word(words, "-S"))
        g_strv_builder_addv(command, (const char **)bitcode_arguments);
    if (options->scheme == SCHEME_COPROC) /* which cannot read main memory */
        g_strv_builder_add(command, "-Wl,-mllvm,-riscv-disable-using-constant-pool-for-large-ints");
    if (!asks_for_debug_info(words))
        g_strv_builder_add(command, "-gline-tables-only");
    g_strv_builder_add(command, "--end-no-unused-arguments");
    return g_strv_builder_end(command);
}

/* Output that is not captured goes to the user. */
static bool run(GStrv command, GStrv environment, char **output, char **diagnostics, GError **error)
{
    int status = 0;
    if (!g_spawn_sync(NULL, command, environment, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, output,
                      diagnostics, &status, error))
        return false;
    if (WIFSIGNALED(status))
        return COMPILER_FAIL(error, "%s: %s", command[0], g_strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) == 0;
}

/* The commands that clang would run, with their temporary files in `folder`; none if it objects. */
static GPtrArray *list_jobs(const struct options *options, const char *folder)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_auto(GStrv) command = clang_command(options, "-###");
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", folder, true);
    g_autofree char *output = NULL;
    g_autofree char *listing = NULL;
    if (!run(command, environment, &output, &listing, NULL))
        return jobs;
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++) {
        GStrv job = NULL;
        if (g_str_has_prefix(*line, " \"") && g_shell_parse_argv(*line, NULL, &job, NULL))
            g_ptr_array_add(jobs, job);
    }
    return jobs;
}

static bool is_link(GStrv job)
{
    return g_str_has_suffix(job[0], "ld.lld");
}

/* What follows `prefix` in the last word that begins with it. */
static const char *last_with_prefix(GStrv words, const char *prefix)
{
    const char *found = NULL;
    for (char **word = words; *word; word++)
        if (g_str_has_prefix(*word, prefix))
            found = *word + strlen(prefix);
    return found;
}

/* Lets lld resolve symbols, pick archive members and write the merged IR. `*trace` lists what it
 * read. */
static bool merge_program(GStrv link, const char *merged, char **trace, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)link);
    g_strv_builder_add_many(builder, "--lto-emit-llvm", "--lto-newpm-passes=verify", "--trace",
                            "-o", merged, NULL);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    return run(command, NULL, trace, NULL, error);
}

/* Options that make lld skip the inputs whose code is now in the merged IR. */
static GPtrArray *skip_bitcode_inputs(const char *trace)
{
    GPtrArray *skips = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GRegex) special = g_regex_new("[][*?{}\\\\]", 0, 0, NULL);
    g_auto(GStrv) paths = g_strsplit(trace, "\n", -1);
    for (char **path = paths; *path; path++) {
        char *member = g_str_has_suffix(*path, ")") ? strrchr(*path, '(') : NULL;
        if (member)
            *member = '\0';
        if (!g_hash_table_add(seen, *path) || !bridge_is_bitcode_file(*path))
            continue;
        g_autofree char *pattern = g_regex_replace(special, *path, -1, 0, "\\\\\\0", 0, NULL);
        g_strdelimit(pattern, "=", '?'); /* lld would split the option there */
        g_ptr_array_add(skips, g_strdup_printf("--remap-inputs=%s=/dev/null", pattern));
    }
    return skips;
}

/* A program whose bitcode has been merged into one file. */
struct merged_program {
    GStrv link;
    GPtrArray *skips;
    const char *bitcode;
    const char *folder; /* for scratch files */
};

/* lld generates the code, and optimises no further. A NULL `output` is the user's. */
static bool final_link(GStrv link, GPtrArray *skips, const char *program, const char *output,
                       GError **error)
{
    guint place = 1; /* where the user's objects begin */
    for (guint i = 1; link[i]; i++)
        if (g_pattern_match_simple("*/crtbegin*.o", link[i]))
            place = i + 1;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < place; i++)
        g_strv_builder_add(builder, link[i]);
    g_strv_builder_add_many(builder, program, "--lto-newpm-passes=verify", NULL);
    for (guint i = 0; i < skips->len; i++)
        g_strv_builder_add(builder, skips->pdata[i]);
    g_strv_builder_addv(builder, (const char **)link + place);
    if (output)
        g_strv_builder_add_many(builder, "-o", output, NULL);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    return run(command, NULL, NULL, NULL, error);
}

static bool compile_and_link(const struct compilation *compilation,
                             const struct merged_program *merged, const char *output,
                             GError **error)
{
    g_autofree char *optimised = g_build_filename(merged->folder, "program.bc", NULL);
    return pipeline_compile_file(compilation, merged->bitcode, optimised, error) &&
           final_link(merged->link, merged->skips, optimised, output, error);
}

static bool train(struct compilation compilation, const struct merged_program *merged,
                  const char *profile, const char *journal, GError **error)
{
    g_autofree char *program = g_build_filename(merged->folder, "training", NULL);
    compilation.instruments = true;
    return compile_and_link(&compilation, merged, program, error) &&
           simulator_train(compilation.options, program, profile, journal, merged->folder, error);
}

struct trial_build {
    struct compilation compilation;
    const struct merged_program *merged;
};

/* The trials change the compilation's own array of candidates. */
static bool build_trial(void *context, const GArray *candidates G_GNUC_UNUSED, const char *program,
                        GError **error)
{
    const struct trial_build *build = context;
    return compile_and_link(&build->compilation, build->merged, program, error);
}

static void clear_trial(void *candidate)
{
    g_free(((struct trial_candidate *)candidate)->reason);
}

static char *try_spawns(const struct trial_setup *setup, GError **error)
{
    const struct trial_build *build = setup->context;
    struct compilation listing = build->compilation;
    listing.stage = STAGE_LISTING;
    return pipeline_compile_file(&listing, build->merged->bitcode, NULL, error)
               ? trial_choose(setup, listing.trials, error)
               : NULL;
}

static bool try_and_link(struct compilation compilation, const struct merged_program *merged,
                         const char *journal, GError **error)
{
    g_autoptr(GArray) trials = g_array_new(false, false, sizeof(struct trial_candidate));
    g_array_set_clear_func(trials, clear_trial);
    g_autoptr(OfferTrials) offer_trials = offer_trials_new();
    compilation.trials = trials;
    compilation.offer_trials = offer_trials;
    struct trial_build build = {compilation, merged};
    build.compilation.stage = STAGE_TRIAL;
    g_auto(GStrv) simulator = simulator_for_trials(compilation.options, error);
    if (!simulator)
        return false;
    struct trial_setup setup = {
        .build = build_trial,
        .context = &build,
        .simulator = (const char *const *)simulator,
        .arguments = (const char *const *)compilation.options->train_arguments,
        .journal = journal,
        .folder = merged->folder,
        .most_builds = compilation.options->trials,
    };
    g_autofree char *summary = compilation.options->scheme == SCHEME_COPROC
                                   ? offer_trials_run(offer_trials, &setup, error)
                                   : try_spawns(&setup, error);
    compilation.trial_summary = summary;
    return summary && compile_and_link(&compilation, merged, NULL, error);
}

static bool link_program(struct compilation compilation, GStrv link, const char *folder,
                         GError **error)
{
    const struct options *options = compilation.options;
    g_autofree char *bitcode = g_build_filename(folder, "merged.bc", NULL);
    g_autofree char *profile = g_build_filename(folder, "training.profile", NULL);
    g_autofree char *trace = NULL;
    if (!merge_program(link, bitcode, &trace, error))
        return false;
    if (!g_file_test(bitcode, G_FILE_TEST_EXISTS)) {
        if (options->scheme != SCHEME_NONE || options->instruments)
            return COMPILER_FAIL(error, "nothing to transform: no input was compiled by spmtcc");
        return run(link, NULL, NULL, NULL, error);
    }
    g_autoptr(GPtrArray) skips = skip_bitcode_inputs(trace);
    struct merged_program merged = {link, skips, bitcode, folder};
    const char *level = last_with_prefix(link, "-plugin-opt=O");
    compilation.level = level ? level[0] : '2';
    pipeline_tune();
    g_autofree char *journal =
        options_try(options) ? g_build_filename(folder, "training.journal", NULL) : NULL;
    if (options_train(options) && options->scheme != SCHEME_NONE) {
        if (!train(compilation, &merged, profile, journal, error))
            return false;
        compilation.profile = profile;
    }
    return journal ? try_and_link(compilation, &merged, journal, error)
                   : compile_and_link(&compilation, &merged, NULL, error);
}

static bool same_file(const char *first, const char *second)
{
    GStatBuf a, b;
    return g_stat(first, &a) == 0 && g_stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool names_one_of(const char *path, const char *const *words, size_t count)
{
    for (size_t i = 0; path && i < count; i++)
        if (words[i] && (g_str_equal(words[i], path) || same_file(words[i], path)))
            return true;
    return false;
}

static bool is_own_input(const struct options *options, const char *path)
{
    const char *const files[] = {options->profile, options->train_input};
    GStrv arguments = options->train_arguments;
    bool is_data = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) && arguments &&
                   names_one_of(path, (const char *const *)arguments, g_strv_length(arguments));
    return is_data || names_one_of(path, files, G_N_ELEMENTS(files)) ||
           names_one_of(path, (const char *const *)options->machine->pdata, options->machine->len);
}

static bool check_text_output(const struct options *options, const char *option, const char *path,
                              GError **error)
{
    GPtrArray *words = options->clang_arguments;
    path = g_strcmp0(path, "-") ? path : NULL;
    if (is_own_input(options, path) ||
        names_one_of(path, (const char *const *)words->pdata, words->len))
        return COMPILER_FAIL(error, "%s %s: the build already uses that file", option, path);
    return true;
}

static bool check_outputs(const struct options *options, GStrv link, GError **error)
{
    if (!check_text_output(options, "--report", options->report, error) ||
        !check_text_output(options, "--dependences", options->dependences, error))
        return false;
    for (char **word = link; *word; word++)
        if (g_str_equal(*word, "-o") && is_own_input(options, word[1]))
            return COMPILER_FAIL(error, "-o %s: the build already uses that file", word[1]);
    return true;
}

static bool build_in(const struct options *options, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) jobs = list_jobs(options, folder);
    if (!jobs->len || !is_link(jobs->pdata[jobs->len - 1]) ||
        has_word(options->clang_arguments, "-###")) {
        g_auto(GStrv) command = clang_command(options, NULL);
        return run(command, NULL, NULL, NULL, error);
    }
    GStrv link = jobs->pdata[jobs->len - 1];
    struct compilation compilation = {options, .instruments = options->instruments,
                                      .profile = options->profile};
    if (!options_check_link(options, error) || !check_outputs(options, link, error) ||
        (options_need_machine(options) && !simulator_machine(options, &compilation.machine, error)))
        return false;
    for (guint i = 0; i + 1 < jobs->len; i++)
        if (!run(jobs->pdata[i], NULL, NULL, NULL, error))
            return false;
    return link_program(compilation, link, folder, error);
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
}

bool toolchain_build(const struct options *options, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("spmtcc-XXXXXX", error);
    if (!folder)
        return false;
    bool built = build_in(options, folder, error);
    remove_folder(folder);
    return built;
}
