/* Declares the handler of each system call in calls.def. */
#pragma once

#include "sim/process/state.h"

/* Takes a0 to a5, and returns a0: a result, or a negated errno value. */
typedef int64_t system_call(struct process *process, const uint64_t *argument);

#define CALL(number, name) system_call sys_##name;
#define SAME(number, name, other)
#define FIXED(number, name, value)
#include "sim/process/calls.def"
