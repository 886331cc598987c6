/* Tries a program's spawns on the simulator, and keeps those that make the training run faster. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One join with its spawns, which can be built in several ways, such as with other chunk sizes. */
struct trial_candidate {
    unsigned point; /* in its markers, in every build */
    unsigned outer; /* 1 + the point of the candidate in whose threads it runs, or 0 */
    unsigned ways;  /* at least 1 */
    /* 0 leaves it out; else a way, from 1. The trials start from this and leave their verdict here.
     * Neighbouring ways should be alike: they are searched by steps up and down. One that starts
     * at 0 is a reserve, and is tried in way 1. */
    unsigned way;
    char *reason; /* set by the trials, with what they measured; the caller frees it */
};

/* Links the program with each candidate in its `way`. With all at 0 it must be the baseline. */
typedef bool trial_builder(void *context, const GArray *candidates, const char *program,
                           GError **error);

struct trial_setup {
    trial_builder *build;
    void *context;
    const char *const *simulator; /* spmtsim and the machine's options; ends with NULL */
    const char *const *arguments; /* the training run's; ends with NULL, or is NULL */
    /* What the training run's calls on files returned. Trials are given that again, so they read no
     * input and change no file. */
    const char *journal;
    const char *folder;   /* for scratch files */
    unsigned most_builds; /* 0 for the default */
};

/* `candidates` is of struct trial_candidate. Returns a line for the report, or NULL after an error.
 * The verdicts are those of the best build that was run, which may be the baseline. A
 * `reason` stays NULL if there were no trials. */
char *trial_choose(const struct trial_setup *setup, GArray *candidates, GError **error);
