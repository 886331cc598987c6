/* One loop, interpreter_loop.h, compiled for each kind of run. Each returns when the core cannot go
 * on, with core->next set, or when it needs another of them. */
#pragma once

#include "sim/core/core.h"

void interpret_functional(struct core *core);
void interpret_watched(struct core *core); /* functional, with a watcher */
/* Functional, training the caches and the predictor. Its caller starts each block that it does not
 * go straight into. */
void interpret_warming(struct core *core);
void interpret_timed(struct core *core);        /* one core, not speculative */
void interpret_parallel(struct core *core);     /* goes on with whichever core is next */
void interpret_out_of_order(struct core *core); /* the same, for the other kind of core */
/* A coprocessor, which takes no turns. It stops between blocks once past core->limit, or else in
 * PHASE_RUNNING at an operation that it cannot do. */
void interpret_local(struct core *core);
