#include "compiler-support/driver/simulator.h"

#include "compiler-support/driver/installation.h"
#include "compiler-support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MESSAGE_PREFIX "spmtsim: "

/* Beside spmtcc when installed; then as in the build tree; then on PATH. */
static char *find_simulator(GError **error)
{
    char *beside = installation_find("spmtsim", "../sim/spmtsim", G_FILE_TEST_IS_EXECUTABLE);
    if (beside)
        return beside;
    char *path = g_find_program_in_path("spmtsim");
    if (!path)
        g_set_error(error, COMPILER_ERROR, 0,
                    "choosing loops needs spmtsim, which is neither beside spmtcc nor on PATH");
    return path;
}

/* spmtsim with the machine's options, then `words`, then `arguments` if there are any. */
static GStrv simulator_command(const struct options *options, const char **words, GStrv arguments,
                               GError **error)
{
    g_autofree char *simulator = find_simulator(error);
    if (!simulator)
        return NULL;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add(command, simulator);
    for (guint i = 0; i < options->machine->len; i++)
        g_strv_builder_add(command, options->machine->pdata[i]);
    g_strv_builder_addv(command, words);
    if (arguments)
        g_strv_builder_addv(command, (const char **)arguments);
    return g_strv_builder_end(command);
}

/* The simulator's last message, among whatever the guest wrote before it. */
static char *last_message(const char *text, size_t size)
{
    const char *message = NULL, *end = text + size;
    for (const char *at = text;
         size && (at = memmem(at, end - at, MESSAGE_PREFIX, strlen(MESSAGE_PREFIX)));)
        message = at += strlen(MESSAGE_PREFIX);
    return message ? g_strchomp(g_strndup(message, end - message))
                   : g_strdup("spmtsim stopped without a message");
}

bool simulator_machine(const struct options *options, struct machine *machine, GError **error)
{
    g_auto(GStrv) command =
        simulator_command(options, (const char *[]){"--print-config", NULL}, NULL, error);
    g_autofree char *yaml = NULL;
    g_autofree char *messages = NULL;
    int status = 0;
    if (!command ||
        !g_spawn_sync(NULL, command, NULL, 0, NULL, NULL, &yaml, &messages, &status, error))
        return false;
    if (status == 0)
        return machine_parse(machine, yaml, error);
    g_autofree char *message = last_message(messages, strlen(messages));
    return COMPILER_FAIL(error, "%s", message);
}

static bool run_hidden(GStrv command, const char *input_path, const char *messages_path,
                       int *status, GError **error)
{
    int input = open(input_path, O_RDONLY | O_CLOEXEC);
    if (input < 0 || g_file_test(input_path, G_FILE_TEST_IS_DIR)) {
        g_set_error(error, COMPILER_ERROR, 0, "--train-stdin %s: %s", input_path,
                    g_strerror(input < 0 ? errno : EISDIR));
        if (input >= 0)
            close(input);
        return false;
    }
    int messages = open(messages_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    GPid child = 0;
    bool ran = messages >= 0 || COMPILER_FAIL(error, "%s: %s", messages_path, g_strerror(errno));
    ran = ran && g_spawn_async_with_fds(NULL, command, NULL,
                                        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                        NULL, NULL, &child, input, -1, messages, error);
    close(input);
    if (messages >= 0)
        close(messages);
    return ran && (waitpid(child, status, 0) == child ||
                   COMPILER_FAIL(error, "waiting for spmtsim: %s", g_strerror(errno)));
}

/* A status alone cannot tell a fault, or the simulator's own error, from the program's exit. */
static bool has_exited(const char *statistics_path)
{
    json_auto_t *statistics = json_load_file(statistics_path, 0, NULL);
    return g_strcmp0(json_string_value(json_object_get(statistics, "outcome")), "exited") == 0;
}

bool simulator_train(const struct options *options, const char *program, const char *profile,
                     const char *journal, const char *folder, GError **error)
{
    g_autofree char *statistics = g_build_filename(folder, "training.json", NULL);
    g_autofree char *messages = g_build_filename(folder, "training.txt", NULL);
    const char *words[] = {"--record",  journal, "--quiet", "--stats", statistics,
                           "--profile", profile, program,   NULL};
    g_auto(GStrv) command =
        simulator_command(options, journal ? words : words + 2, options->train_arguments, error);
    int status = 0;
    if (!command || !run_hidden(command, options->train_input ? options->train_input : "/dev/null",
                                messages, &status, error))
        return false;
    if (WIFSIGNALED(status))
        return COMPILER_FAIL(error, "the training run failed: spmtsim: %s",
                             g_strsignal(WTERMSIG(status)));
    if (has_exited(statistics) && g_file_test(profile, G_FILE_TEST_EXISTS)) {
        if (WEXITSTATUS(status))
            options_notify(options, "warning: the training run exited with status %d",
                           WEXITSTATUS(status));
        return true;
    }
    g_autoptr(GMappedFile) text = g_mapped_file_new(messages, false, error);
    if (!text)
        return false;
    g_autofree char *message =
        last_message(g_mapped_file_get_contents(text), g_mapped_file_get_length(text));
    return COMPILER_FAIL(error, "the training run failed: %s", message);
}

GStrv simulator_for_trials(const struct options *options, GError **error)
{
    const char *words[] = {options->roi ? "--roi" : NULL, options->roi, NULL};
    return simulator_command(options, words, NULL, error);
}
