/* Chooses loops by a profile. The loop-nest tree is the one that the run showed, so it crosses
 * calls, and a loop that several others reach belongs to each in part. */
#pragma once

#include "compiler-support/choice/candidate.h"

/* Lists the hot candidates with their evidence, and decides on each. */
void nest_choose(GArray *candidates, struct analysis *analysis, const struct profile *profile,
                 const struct target *target);
