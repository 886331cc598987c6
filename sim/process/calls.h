/* Declares the handler of each system call in calls.def. */
#pragma once

#include "sim/process/state.h"

/* Takes a0 to a5, and returns a0: a result, or a negated errno value. */
typedef int64_t system_call(struct process *process, const uint64_t *argument);

#define CALL(number, name) system_call sys_##name;
#define FILES CALL
#define SAME(number, name, other)
#define FILES_SAME SAME
#define FIXED(number, name, value)
#include "sim/process/calls.def"

enum call_number {
#define CALL(number, name, ...) CALL_##name = (number),
#define FILES CALL
#define SAME CALL
#define FILES_SAME CALL
#define FIXED CALL
#include "sim/process/calls.def"
};

/* As in an iovec. */
struct buffer {
    uint64_t address;
    uint64_t size;
};

/* Makes a call on files through process->journal. */
int64_t journal_call(struct process *process, system_call *handler, const uint64_t *argument);
