/* Follows a run from outside, as the profiler and --check do. Any function may be NULL. */
#pragma once

#include "sim/core/core.h"

struct watcher {
    void *context;
    /* Loads are reported only in a functional run. A store outside speculation is reported just
     * before it is made, and the others as their thread commits, a granule at a time. */
    void (*load)(void *context, const struct op *op, uint64_t address, unsigned size);
    void (*store)(void *context, const struct op *op, uint64_t address, unsigned size,
                  uint64_t value);
    void (*commit)(void *context, uint64_t address, uint64_t bytes);
    /* The HINT `slt x0, rs1, rs2`, in a functional run; core->op is that instruction. */
    void (*probe)(void *context, struct core *core, uint64_t first, uint64_t second);
    /* core->op is a marker that the main core has reached outside speculation. */
    void (*marker)(void *context, struct core *core);
    /* An SpMT thread has ended, after that many instructions of the timed program, and memory is as
     * it left it. `spawn` is NULL for the first thread. */
    void (*retire)(void *context, const struct hart *hart, uint64_t instructions,
                   const struct marker *spawn);
    /* A counter has been read into `value`, which this may replace. */
    void (*counter)(void *context, struct core *core, uint64_t *value);
    /* A change that no store made. */
    space_observer *memory;
    /* Stands between the core and the process; calls chip_enter_process if the process is to act.
     */
    void (*trap)(void *context, struct core *core, const struct trap *trap);
};
