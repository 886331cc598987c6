/* The run-time half of thread extraction. It rides on the profiler, for a program that spmtcc has
 * instrumented for --tls=coproc. See docs/coprocessor-extraction.md. */
#pragma once

#include "sim/profile/writer.h"

/* Leaves `profiler->tracer` NULL, without an error, if the program has no table of sites. */
bool tracer_attach(struct profiler *profiler, GError **error);
void tracer_free(struct tracer *tracer);

/* In place of probes_handle, which it calls. The context is the profiler. */
void tracer_handle_probe(void *context, struct core *core, uint64_t tag, uint64_t value);
/* After the run. */
void tracer_write_sections(struct tracer *tracer, const struct writer *writer);
