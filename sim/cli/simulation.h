/* One run of one program, from loading it to its statistics. */
#pragma once

#include "sim/check/checker.h"
#include "sim/cli/options.h"
#include "sim/profile/profiler.h"

struct simulation {
    const struct options *options;
    const char *path;
    struct program *program;
    struct chip *chip;
    struct timed_part timed_part;
    struct checker *checker;
    struct profiler *profiler;
    struct journal *journal;  /* of --record or --replay */
    const char *profile_path; /* NULL unless the program is instrumented */
    char *profile;            /* after the run */
};

/* Loads the program at `path`, with the arguments in `options`. --check applies only to the program
 * that they name. Close it, where it is, whether or not this succeeds. */
bool simulation_open(struct simulation *simulation, const struct options *options,
                     const struct config *machine, const char *path, GError **error);
void simulation_close(struct simulation *simulation);

/* --record and --replay, if given. The second fails if either has gone wrong during the run. */
bool simulation_start_journal(struct simulation *simulation, GError **error);
bool simulation_finish_journal(struct simulation *simulation, GError **error);

/* A process can do this once. The caller owns the statistics. */
json_t *simulation_run(struct simulation *simulation);

/* Why it did not exit, in one line; NULL if it did. */
char *simulation_complaint(const struct simulation *simulation);
