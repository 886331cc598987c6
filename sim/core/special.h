/* The instructions that act on more than registers and plain memory. */
#pragma once

#include "sim/core/core.h"

/* Runs core->op, whose turn it is, and moves on to the next operation. */
bool core_run_special(struct core *core);
