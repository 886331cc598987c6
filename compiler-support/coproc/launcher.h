/* The way from the main processor's code to a thread. */
#pragma once

#include "compiler-support/coproc/estimate.h"

/* Puts a gate before the thread's piece, whose region is marked already. Behind it the run-time
 * launches the thread, and any failure leads back to the original code. */
void launcher_build(struct thread *thread, const struct estimate *estimate, unsigned number);
/* Records what only the compiler knows of the thread, for the statistics. */
void launcher_record_facts(const struct thread *thread, const struct estimate *estimate,
                           double program_instructions);
