/* What the compiler tells the run-time of a coprocessor thread. Every field is one word. */
#pragma once

#include <stdint.h>

/* A thread's scalars travel in a frame of words, which lies at address 0 of local memory. */
enum { FRAME_EXIT, FRAME_TRIPS, FRAME_FIRST_VALUE };
/* FRAME_EXIT is this after a loop has been cut short, and else counts the exits from 1. */
enum { EXIT_PAUSED = 0 };

/* Lies between windows in local memory, and is the alignment that addresses keep there. */
enum { WINDOW_GAP = 16 };
enum { MOST_WINDOWS = 64 };

/* Of two windows that must not overlap, the less firm one yields. */
enum firmness { WINDOW_GUESSED, WINDOW_COMPUTED, WINDOW_FIRM };

struct window_plan {
    uint64_t access; /* of enum coproc_access */
    uint64_t firmness;
    uint64_t local_address; /* or 0 if it is placed at each launch */
    uint64_t word;          /* if so, the frame's word for the distance from main to local memory */
    /* Bits for earlier windows: those that it is mapped with if they overlap, and those that it
     * must not overlap. */
    uint64_t kin, rivals;
};

struct window_range {
    uint64_t begin, end;
    uint64_t anchor; /* an address that the thread is expected to use */
};

struct launch_state {
    uint64_t visits_to_skip;
    uint64_t trips;   /* in one launch; 0 before the first */
    uint64_t slack;   /* doublings of the guessed ranges */
    uint64_t strikes; /* losses since the thread last paid */
    int64_t credit;   /* cycles that it has gained of late */
};

struct launch_plan {
    struct launch_state *state;
    /* Fills the ranges, and the words that derive from the frame. Returns a bound on the trips. */
    uint64_t (*measure)(uint64_t *frame, struct window_range *ranges, uint64_t slack,
                        uint64_t history);
    /* The original loop on the main processor, for FRAME_TRIPS trips. NULL for a function. */
    void (*recover)(uint64_t *frame);
    const void *entry, *code_begin, *code_end;
    const struct window_plan *windows;
    uint64_t window_count, frame_bytes, fixed_bytes, stack_bytes;
    uint64_t first_trips, least_trips, most_trips;
    /* Estimates. With a `gain` of 0, only aborts count as losses. */
    uint64_t launch_cycles, cycles_per_kilobyte;
    uint64_t gain; /* sixteenths of a cycle saved in each that the coprocessor runs */
};
