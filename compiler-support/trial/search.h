/* Looks for the fastest ways of the candidates, in few runs. */
#pragma once

#include "compiler-support/trial/outcome.h"

struct search_result {
    unsigned builds;
    double baseline, first, best; /* cycles: without spawns, as proposed, and as chosen */
};

/* The first run is the baseline. If that has no cycles, the candidates are left as they were. */
bool search_ways(GArray *candidates, unsigned most_builds, trial_runner *run, void *context,
                 struct search_result *result, GError **error);
