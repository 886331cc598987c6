/* Times builds on the training input: whole, or in samples if it is long. */
#pragma once

#include "compiler-support/trial/outcome.h"

#include <jansson.h>

struct timer {
    const struct trial_setup *setup;
    const char *statistics;        /* a scratch file */
    const char *program, *setting; /* of the run under way */
    char *complaint;               /* the simulator's, in the last run; the owner frees it */

    /* Learnt from the first run, which must be the baseline's. */
    bool has_baseline, is_sampled;
    double reach; /* the share of the run that samples are spread over */
    long long exit_status;
    const char *cache; /* the key of the one that holds versions */
    double cache_size;
};

/* Adds to `outcome`. `setting` is a KEY=VALUE for the machine, or NULL. */
bool timer_run(struct timer *timer, const char *program, const char *setting,
               const GArray *candidates, struct outcome *outcome, GError **error);
/* `*statistics` becomes NULL unless the run exits as the first did, within `limit` instructions. A
 * first run that is longer sets `is_sampled`. */
bool timer_run_whole(struct timer *timer, const char *program, double limit, json_t **statistics,
                     GError **error);

/* A line for the report, after a first run that failed. */
char *timer_describe_failure(const struct timer *timer);
