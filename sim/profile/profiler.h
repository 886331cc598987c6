/* Collects the profile of a program that spmtcc has instrumented. See docs/profiles.md. */
#pragma once

#include "sim/core/chip.h"

struct profiler;

/* Becomes the watcher of an untimed chip. NULL, without an error, if the program has no probes. */
struct profiler *profiler_attach(struct chip *chip, GError **error);

/* After the run: returns the text of the profile, and frees the profiler. */
char *profiler_finish(struct profiler *profiler);
