/* The DMA engine, which decides when a copy ends and never what it moves.
 *
 * A copy is a chain of bursts, each within one line. After the set-up they leave at the engine's
 * own pace, while few enough await their answer. It ends when the pace has covered its last byte
 * and the last answer has come. */
#pragma once

#include "mem/bus_arbiter.h"
#include "mem/coherence.h"
#include "sim/config/config.h"

struct dma_burst {
    uint64_t address;
    unsigned span;         /* from its first byte to its last */
    unsigned bytes;        /* those of them that it moves */
    uint64_t bytes_before; /* in the copy */
};

struct dma {
    const struct config *config;
    enum bus_command command;
    GArray *bursts;
    unsigned sent, answered;
    uint64_t bytes;
    int64_t start, last_answer;
};

void dma_init(struct dma *dma, const struct config *config);
void dma_destroy(struct dma *dma);

/* Starts a new chain in cycle `now`. `command` is BUS_DMA_READ or BUS_DMA_WRITE. */
void dma_begin(struct dma *dma, enum bus_command command, int64_t now);
void dma_add_memory(struct dma *dma, uint64_t address, uint64_t bytes);
/* Registers have wires of their own: they take the engine's time, but not the bus. */
void dma_add_registers(struct dma *dma, unsigned count);

/* The first cycle in which another burst may leave; CYCLE_NEVER if that waits for an answer, or if
 * there is none. */
int64_t dma_next_burst(const struct dma *dma);
struct bus_request dma_send(struct dma *dma);
void dma_take_answer(struct dma *dma, int64_t now);

/* CYCLE_NEVER until every burst has been answered. */
int64_t dma_end(const struct dma *dma);
