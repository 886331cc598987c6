/* The results of a run, as the JSON that docs/statistics.md describes. */
#pragma once

#include "sim/platform/platform.h"
#include "sim/sampling/timed_part.h"

enum { STATISTICS_FORMAT = 1 };

/* All that may differ between two runs of one program on one machine. */
struct host_facts {
    const char *program;
    const char *mode;
    double seconds;
    uint64_t comparisons; /* by --check */
};

json_t *statistics_collect(struct chip *chip, const struct timed_part *part,
                           const struct platform_counts *platform, const struct host_facts *host);

/* The status that spmtsim exits with. */
enum { STATUS_SIMULATOR_ERROR = 125, STATUS_SIGNAL_BASE = 128 };
int statistics_exit_status(const struct ending *ending);
