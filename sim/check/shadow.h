/* What the two ways of checking share. */
#pragma once

#include "sim/check/checker.h"
#include "sim/check/twins.h"
#include "sim/process/call_pointers.h"

/* Where a run has to meet its twin. */
struct meeting {
    bool at_region_end;
    unsigned region;
    struct trap trap; /* only its pc, at a region's end */
};

struct outermost {
    unsigned region;
    struct region_clock clock;
};

struct counter_read {
    uint32_t site;
    uint64_t value;
};

struct checker {
    struct twins twins;
    struct outermost real_region, shadow_region;
    struct meeting shadow_at;
    /* A signal handler has run, which the shadow cannot follow. It takes over the real run's state
     * at the next meeting outside a region. */
    bool adrift;
    bool relocates; /* a call is being made inside a region, where the two have different frames */
    struct call_pointers real_pointers, shadow_pointers;
    GArray *counter_reads;
    unsigned next_counter_read;
    uint64_t comparisons;
    char *difference;
};

static inline struct core *shadow_core(const struct checker *checker)
{
    return &checker->twins.shadow->cores[0];
}

/* Runs the shadow until it pauses itself, or has run `count` instructions and ended a block. */
void checker_run_shadow(struct checker *checker, int64_t count);

/* What a run does at a meeting, after the subject of a sentence. */
char *checker_describe(const struct meeting *meeting, const struct hart *hart);

/* These stop the real run with the difference, and return false. */
G_GNUC_PRINTF(3, 4)
bool checker_differ(struct checker *checker, uint64_t pc, const char *format, ...);
bool checker_differ_in_byte(struct checker *checker, uint64_t pc, uint64_t address);

/* Whether fflags and frm are the shadow's; if not, that is the difference. */
bool checker_compare_fcsr(struct checker *checker, const struct hart *real, uint64_t pc);

/* Each adds its own functions to the watchers of the two runs. */
void check_regions(struct watcher *real, struct watcher *shadow);
void check_threads(struct watcher *real, struct watcher *shadow);
