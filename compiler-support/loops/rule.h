/* The rule of a selection: the one order that all its steps follow. */
#pragma once

#include "compiler-support/loops/selection.h"

/* Rules out "unordered" for the keys that are never NaN. */
decision rule_possible_outcomes(const struct selection *selection);

/* Sets the selection's rule from `conditions`, the decisions that say when each step selects. False
 * if there is none, or it is no order. `*on_tie` says when it prefers an equal candidate. */
bool rule_find(struct selection *selection, GArray *conditions, decision *on_tie);
