/* The changes that a trial's counts suggest. */
#pragma once

#include "compiler-support/trial/outcome.h"

struct change {
    guint candidate;
    unsigned way;
};

struct move {
    GArray *changes;
    double promise; /* the cycles that it may save */
};

/* Of struct move. `pace` is the baseline's cycles for each instruction. */
GArray *moves_from(const GArray *candidates, const struct outcome *outcome, double pace);
/* Of struct change: leaves out those whose threads gain less than their markers cost. */
GArray *moves_prune(const GArray *candidates, const struct outcome *outcome);
