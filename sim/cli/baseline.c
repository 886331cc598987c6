#include "sim/cli/baseline.h"

#include "sim/process/journal.h"
#include "sim/stats/comparison.h"
#include "sim/stats/coprocessor_threads.h"

#include <glib-unix.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static json_t *digests_of(struct journal *journal)
{
    return json_pack("{ssssss}", "standard output", journal_digest(journal, OUTPUT_STANDARD),
                     "standard error", journal_digest(journal, OUTPUT_ERROR), "files",
                     journal_digest(journal, OUTPUT_FILES));
}

static _Noreturn void run_child(struct simulation *other, int calls, int results)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct journal *journal = journal_new(fdopen(calls, "r"), true);
    process_use_journal(other->chip->process, journal);
    json_t *statistics = simulation_run(other);
    json_t *report = json_pack("{sososb}", "statistics", statistics, "digests", digests_of(journal),
                               "diverged", journal_has_diverged(journal));
    /* The program must not wait for a reader that has gone on to write. */
    journal_free(journal);
    _exit(json_dumpfd(report, results, JSON_COMPACT) != 0);
}

static bool fail(GError **error, const char *what)
{
    g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "the baseline %s", what);
    return false;
}

static bool fork_child(struct baseline *baseline, struct simulation *other, GError **error)
{
    int calls[2], results[2];
    if (!g_unix_open_pipe(calls, FD_CLOEXEC, error) ||
        !g_unix_open_pipe(results, FD_CLOEXEC, error))
        return false;
    baseline->child = fork();
    if (baseline->child < 0)
        return fail(error, "cannot have a process of its own");
    if (baseline->child == 0) {
        close(calls[1]);
        close(results[0]);
        run_child(other, calls[0], results[1]);
    }
    close(calls[0]);
    close(results[1]);
    baseline->results = results[0];
    baseline->journal = journal_new(fdopen(calls[1], "w"), false);
    return true;
}

static bool times_same_part(const struct simulation *one, const struct simulation *other,
                            GError **error)
{
    return one->timed_part.is_marked == other->timed_part.is_marked ||
           fail(error, "and the program differ: only one of them marks a region of interest; "
                       "choose the part to time with --roi");
}

bool baseline_start(struct baseline *baseline, struct simulation *simulation, GError **error)
{
    struct simulation other;
    bool started = simulation_open(&other, simulation->options, &simulation->chip->config,
                                   simulation->options->baseline, error) &&
                   times_same_part(simulation, &other, error) &&
                   fork_child(baseline, &other, error);
    simulation_close(&other);
    if (started)
        process_use_journal(simulation->chip->process, baseline->journal);
    return started;
}

bool baseline_finish(struct baseline *baseline, json_t *statistics, GError **error)
{
    json_auto_t *digests = digests_of(baseline->journal);
    journal_free(baseline->journal);
    json_auto_t *report = json_loadfd(baseline->results, 0, NULL);
    close(baseline->results);
    waitpid(baseline->child, NULL, 0);
    if (!report)
        return fail(error, "was killed before it finished");

    const json_t *theirs = json_object_get(report, "statistics");
    bool diverged = json_is_true(json_object_get(report, "diverged"));
    json_t *differences = json_array();
    const char *stream;
    json_t *digest;
    json_object_foreach(digests, stream, digest)
    {
        if (!diverged &&
            !json_equal(digest, json_object_get(json_object_get(report, "digests"), stream)))
            json_array_append_new(differences, json_string(stream));
    }
    if (diverged)
        json_array_append_new(differences, json_string("system calls"));
    else if (!json_equal(json_object_get(statistics, "exit_status"),
                         json_object_get(theirs, "exit_status")))
        json_array_append_new(differences, json_string("exit status"));
    json_object_set_new(statistics, "baseline",
                        comparison_of(statistics, diverged ? NULL : theirs, differences));
    coprocessor_threads_compare(statistics);
    return true;
}
