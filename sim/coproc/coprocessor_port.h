/* What the SystemC platform sees of the coprocessor. */
#pragma once

#include "sim/coproc/dma.h"

struct coprocessor;

struct dma_port {
    void *context;
    void (*start)(void *context); /* the engine has a new chain */
};

struct dma *coprocessor_dma(struct coprocessor *coprocessor);
void coprocessor_connect(struct coprocessor *coprocessor, struct dma_port port);

/* Acts before the cores in cycle `now`: when a copy has ended, or in the cycle that the last step
 * returned. That is CYCLE_NEVER when it waits for a copy or a launch. */
int64_t coprocessor_step(struct coprocessor *coprocessor, int64_t now);
