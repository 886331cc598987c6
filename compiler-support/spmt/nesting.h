/* Chooses between threads that would run inside each other: the outer ones, the inner ones, or
 * both. Those that it leaves out are kept in reserve for the trials. */
#pragma once

#include "compiler-support/spmt/plan.h"

/* `procedures` holds each function's timelines, callers first, in the order of the plan. */
void nesting_choose(const struct plan *plan, GPtrArray *procedures);
