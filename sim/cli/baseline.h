/* --baseline: runs another build beside the program, on the input that the program gets.
 * SystemC elaborates once in a process, so the baseline runs in a child. */
#pragma once

#include "sim/cli/simulation.h"

struct baseline {
    GPid child;
    int results; /* a pipe from the child */
    struct journal *journal;
};

/* Before `simulation` runs. */
bool baseline_start(struct baseline *baseline, struct simulation *simulation, GError **error);

/* Waits for the baseline, and adds the comparison to the program's `statistics`. */
bool baseline_finish(struct baseline *baseline, json_t *statistics, GError **error);
