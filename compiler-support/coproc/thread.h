/* A coprocessor thread, as it is built from a candidate. docs/coprocessor.md gives the steps. */
#pragma once

#include "compiler-support/choice/machine.h"
#include "compiler-support/coproc/piece.h"
#include "compiler-support/coproc/trace/extraction.h"

struct thread {
    struct piece *piece;
    const struct candidate_thread *trace; /* NULL without a profile */
    const struct machine *machine;
    bool is_forced; /* by --loop or --everywhere */
    char *obstacle; /* why it cannot run on the coprocessor, or NULL */

    LLVMValueRef code;    /* for the coprocessor */
    LLVMValueRef measure; /* and for the main processor, as in struct launch_plan */
    LLVMValueRef recover;
    unsigned frame_words;
    GArray *plans; /* of struct window_plan */
    uint64_t fixed_bytes, stack_bytes;
    bool uses_history;

    /* For estimates and the report. */
    unsigned source_instructions; /* of the program, that it has copies of */
    unsigned instructions, left_out_blocks, calls;
    unsigned accesses, guards, hoisted_guards;
    bool has_cursor, has_inner_loop, has_guess, leaves_live_path;
    /* A larger input may not fit, as there is a window that no cut makes smaller; or that one trip
     * already makes long. */
    bool can_outgrow, has_long_trips;
    double trip_bytes;          /* of local memory, that a launch of one trip needs */
    double reread_bytes;        /* that each launch copies in again */
    double moving_bytes;        /* of local memory, that the further trips of one activation need */
    double bytes_in, bytes_out; /* in one activation */
};

/* Takes the piece. Unless there is an obstacle, it adds functions that nothing calls yet. */
struct thread *thread_construct(struct piece *piece, const struct candidate_thread *trace,
                                const struct machine *machine, bool is_forced,
                                const char *obstacle);
/* Deletes the functions that are still not used. */
void thread_discard(struct thread *thread);

/* Keeps the first obstacle, and returns false. */
bool thread_decline(struct thread *thread, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* " at FILE:LINE", or nothing. */
char *thread_place_of(LLVMValueRef instruction);
/* The mean trips of an activation in training; 1 for a function, or without a profile. */
double thread_trips(const struct thread *thread);

static inline LLVMModuleRef thread_module(const struct thread *thread)
{
    return LLVMGetGlobalParent(thread->piece->region->function);
}

static inline struct analysis *thread_analysis(const struct thread *thread)
{
    return thread->piece->region->analysis;
}
