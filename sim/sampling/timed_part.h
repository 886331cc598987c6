/* The part of a run that is timed and counted: --skip, --roi and --max-instructions.
 *
 * All else is fast-forwarded, and simulated time stands still meanwhile. So no statistic needs to
 * be reset or subtracted: nothing outside the timed part is ever counted. */
#pragma once

#include "sim/core/chip.h"

struct timed_part_request {
    uint64_t skip;        /* instructions of the whole program */
    uint64_t limit;       /* instructions of the timed part; 0 for all */
    const char *function; /* NULL for what the program marks, or else for all of it */
};

struct timed_part {
    struct chip *chip;
    struct timed_part_request request;
    bool is_marked;
    uint64_t depth; /* in marks, or 1 inside the function; 0 outside the region of interest */
    const struct function_symbol *function; /* the copy that was last entered */
    bool is_timing;
    int64_t timed_since;

    uint64_t entries; /* times that timing began */
    uint64_t fast_forwarded;
    int64_t fast_forward_microseconds; /* of the host */
};

/* Before the run. `part` must stay where it is. `path` names the program in an error. */
bool timed_part_attach(struct timed_part *part, struct chip *chip,
                       const struct timed_part_request *request, const char *path, GError **error);

bool timed_part_is_whole_run(const struct timed_part *part);

/* In place of chip_run_functional. A timed chip needs no more than to be attached. */
void timed_part_run_functional(struct timed_part *part);

/* Why nothing was timed, in one line; NULL if something was. */
char *timed_part_notice(const struct timed_part *part);
