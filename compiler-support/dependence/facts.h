/* How a program's code behaves: how often it runs, how long it takes, and what it passes through
 * memory. The facts are measured where a profile reached, and estimated elsewhere.
 *
 * They are a snapshot of the module at the profile point. Editing it afterwards changes no answer,
 * but nothing is known of new blocks. Lengths are in machine instructions, callees included. */
#pragma once

#include "compiler-support/choice/machine.h"
#include "compiler-support/profile/profile.h"

/* The lengths of all the runs of something. */
struct lengths {
    double mean;
    /* The share of the runs whose length has each number of binary digits, less one. */
    float classes[PROFILE_LENGTH_CLASSES];
};

/* The share of the runs that are at least so long. In recursion, the mean says little. */
double lengths_share_from(const struct lengths *lengths, double least);

/* A scope is a function's body or a simplified loop's. It runs once for each call or trip. Its
 * steps are its own instructions and the loops directly inside it.
 *
 * A call stands for all that happens inside it, and a loop for a whole invocation. A `ret` stands
 * for what the callers do next, for about as long as the function itself took. */
struct step {
    LLVMValueRef instruction; /* for a loop, the terminator of its preheader */
    LLVMBasicBlockRef loop;   /* the header, or NULL for an instruction */
};

/* A value that one step stores, changing what was there, and another loads without having stored it
 * first. It belongs to the innermost scope that holds both. Values in registers are not listed. */
struct dependence {
    /* There is no producer, and no store: the consumer makes a system call
     * at `first_load`, and so waits until its thread is the oldest. */
    bool is_wait;
    bool is_measured;
    struct step producer, consumer;
    /* The mean number of trips between them; 0 within one run of the scope. One pair of steps has a
     * dependence for each power of two that its distances reach, up to some hundreds of trips. */
    double distance;
    double frequency;   /* the share of the scope's runs in which the consumer meets it */
    double probability; /* the share of the consumer's own runs */
    /* Means over those runs, from the start of each step; 0 for a plain store or load. */
    double last_store, first_load;
    /* The most by which a value's store lies further into its step than its load does. It is less
     * than last_store - first_load where both steps walk the same data in the same order. */
    double lag;
    /* The share of those runs whose first value was the one before, or a constant stride on. */
    double predictable;
    LLVMValueRef variable; /* the global that all of it goes through, if that is known */
    const char *store_place, *load_place; /* FILE:LINE or a library's function, for reports */
};

struct scope {
    LLVMValueRef function;
    LLVMBasicBlockRef header;  /* NULL for a function's body */
    const struct scope *outer; /* in the same function, or NULL */
    bool is_measured;          /* the profile reached it */
    bool is_recursive;         /* its function may call itself, directly or not */
    double runs;  /* in the whole run, recursive ones too; with a profile, 0 if not measured */
    double trips; /* for each invocation of a loop; 1 for a function */
    /* The same, weighted by trips: what the invocation of a typical trip has. It is far more where
     * a few long invocations do most of the work, as in recursion. */
    double typical_trips;
    double share;            /* of the whole run that passes inside it */
    double outermost_length; /* the mean of the runs that lie inside no other run of it */
    struct lengths lengths;  /* of one run */
    GArray *dependences;     /* of struct dependence */
};

struct facts;

/* `profile` may be NULL. If not, it must outlive the facts. */
struct facts *facts_new(LLVMModuleRef module, struct analysis *analysis,
                        const struct profile *profile, const struct machine *machine);
void facts_free(struct facts *facts);

/* The length of the whole run. */
double facts_instructions(const struct facts *facts);
const struct scope *facts_of_function(const struct facts *facts, LLVMValueRef function);
/* The innermost scope that holds the block: for a header, its own loop. */
const struct scope *facts_scope_of(const struct facts *facts, LLVMBasicBlockRef block);

/* Runs of the block for each call of its function. It is 0 for one that the profile did not reach
 * in a function that it did. */
double facts_frequency(const struct facts *facts, LLVMBasicBlockRef block);
/* The share of the runs of `from` that go on to `to`; estimated if `from` was not reached. */
double facts_probability(const struct facts *facts, LLVMBasicBlockRef from, LLVMBasicBlockRef to);
/* NULL for a block without successors. */
LLVMBasicBlockRef facts_likely_successor(const struct facts *facts, LLVMBasicBlockRef block);

/* One run of the block, with its calls. */
double facts_block_length(const struct facts *facts, LLVMBasicBlockRef block);
/* Of a call, or of an intrinsic that becomes one, such as a long memcpy; else NULL. */
const struct lengths *facts_call_lengths(const struct facts *facts, LLVMValueRef instruction);
/* The mean length of any instruction: 0 for a phi, 1 for most, and all of a call. */
double facts_instruction_length(const struct facts *facts, LLVMValueRef instruction);

/* The scopes that take a thousandth of the run, with their dependences. Call it before any edit. */
char *facts_describe(const struct facts *facts);

typedef struct facts Facts;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Facts, facts_free)
