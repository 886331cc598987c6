/* What a trial run showed. */
#pragma once

#include "compiler-support/trial/trial.h"

/* Summed over a candidate's spawns. They are fields of spmtsim's statistics. */
#define SPAWN_COUNTS(COUNT)                                                                        \
    COUNT(reached)                                                                                 \
    COUNT(spawned)                                                                                 \
    COUNT(committed)                                                                               \
    COUNT(instructions)                                                                            \
    COUNT(overlap)                                                                                 \
    COUNT(cycles_waited)                                                                           \
    COUNT(cycles_lost)

struct spawn_outcome {
#define COUNT(name) double name;
    SPAWN_COUNTS(COUNT)
#undef COUNT
    double risk; /* its part of the outcome's */
};

/* For a sampled run, all are scaled up to the whole. */
struct outcome {
    double cycles; /* INFINITY if the run did not end as the training did */
    double risk;   /* cycles that it is charged for what a larger input may cost it */
    double instructions;
    unsigned *ways;               /* for each candidate */
    struct spawn_outcome *spawns; /* the same */
};

/* Builds and runs the candidates in their present ways. The outcome's arrays are ready, and its
 * counts zero. */
typedef bool trial_runner(void *context, const GArray *candidates, struct outcome *outcome,
                          GError **error);

static inline struct trial_candidate *trial_candidate_at(const GArray *candidates, guint index)
{
    return &g_array_index(candidates, struct trial_candidate, index);
}
