/* Chooses loops without a profile, from their code alone. A wrong guess costs each invocation a
 * gate, so it takes only what looks both long and free of dependences. */
#pragma once

#include "compiler-support/choice/candidate.h"

/* Lists every candidate, and decides on each. */
void guess_choose(GArray *candidates, struct analysis *analysis, const struct target *target);
