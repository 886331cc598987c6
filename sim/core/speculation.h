/* A core's speculation hardware: its instructions, and the messages between cores.
 * docs/instructions.md says what each does. */
#pragma once

#include "sim/core/core.h"

bool speculation_run(struct core *core, const struct op *op);
void speculation_take_message(struct core *core, const struct bus_request *request);

/* Sends a squash from `sender`, whose turn it is, to a thread that it has doomed. */
void speculation_send_squash(struct core *sender, const struct tls_thread *thread);

/* Squashes the core's thread, and resumes at its start outside speculation. */
void speculation_discard(struct core *core, int64_t now);

/* Undoes the core's speculative thread, and all the time that it has taken until `now`. */
void speculation_squash(struct core *core, enum squash_cause cause, int64_t now);
