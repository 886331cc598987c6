/* What one launch asks for: its descriptor, and the bytes that move between the two memories.
 *
 * Each step adds its bursts to the copy that the DMA engine has begun. It returns COPROC_DONE, or
 * else a cause, having changed neither memory. */
#pragma once

#include "sim/coproc/dma.h"
#include "sim/coproc/local_memory.h"

struct chip;

struct job {
    struct coproc_descriptor descriptor;
    struct coproc_segment segments[COPROC_MOST_SEGMENTS];
    uint64_t segments_end; /* in local memory */
    uint64_t stack_bytes;
};

enum coproc_cause job_read(struct job *job, const struct chip *chip, uint64_t address,
                           struct dma *dma);

/* Opens the segments and the stack of a job that has been read. */
void job_copy_in(const struct job *job, const struct chip *chip, struct local_memory *local,
                 struct dma *dma);

enum coproc_cause job_copy_out(const struct job *job, struct chip *chip,
                               const struct local_memory *local, struct dma *dma);

/* Closes them again. Returns the bytes of the segments, and of the stack as deep as it was written.
 */
uint64_t job_close(const struct job *job, struct local_memory *local);
