/* What an instrumented program tells the simulator, and what the simulator's profile tells the
 * compiler. docs/profiles.md describes both. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* JSON: the format, and the program's functions in the order in which their blocks are numbered.
 * With "steps", source columns number the instructions of each block. */
#define PROBE_SECTION ".spmt.probes"

enum { PROBE_FORMAT = 1, PROFILE_FORMAT = 1, PROFILE_SECTION_VERSION = 1 };

/* A probe is `lui TAG, BLOCK; addi TAG, TAG, KIND; slt x0, TAG, VALUE`, without the addi for
 * PROBE_BLOCK. A loop goes by the number of its header. */
enum probe_kind {
    PROBE_BLOCK,
    PROBE_TRIP,            /* in place of a header's PROBE_BLOCK */
    PROBE_LIVE_IN,         /* a word to be predicted, ahead of its PROBE_TRIP */
    PROBE_TALLY,           /* the same, if a chunk reads it only on the paths that update it */
    PROBE_ENTER,           /* a loop that cannot be split */
    PROBE_ENTER_PREDICTED, /* one that is split by prediction */
    PROBE_ENTER_COUNTED,   /* one that is split by trip number, with its bound or 0 */
    PROBE_REDUCTION,       /* the address of one in memory, behind the loop's entry */
    PROBE_EXIT,
    PROBE_CALL, /* with the call's place among those of its block */
    PROBE_RETURN,
    PROBE_LANDING, /* of longjmp or an exception, with 1 + the innermost loop there, or 0 */
    PROBE_SITE,    /* for coprocessor threads: see isa/extraction.h */
};

enum { PROBE_BLOCK_SHIFT = 12, PROBE_MAX_BLOCKS = 1 << 20 };

static inline unsigned probe_instructions(enum probe_kind kind)
{
    return kind == PROBE_BLOCK ? 2 : 3;
}

enum {
    PROFILE_WIDTHS = 4, /* chunks are rehearsed for 2, 4, 8 and 16 threads */
    PROFILE_LINE_SHIFT = 7,
    PROFILE_LENGTH_CLASSES = 24, /* powers of two; the last has all longer lengths too */
    PROFILE_HOT_SHARE = 200,     /* a candidate takes more than one part in so many of the run */
};

struct loop_profile {
#define COUNT(section, name) uint64_t name;
#define BY_WIDTH(section, name) uint64_t name[PROFILE_WIDTHS];
#include "isa/loop_profile.def"
};

static const struct profile_field {
    const char *section, *name;
    size_t offset;
    unsigned count;
} profile_fields[] = {
#define COUNT(section, name) {#section, #name, offsetof(struct loop_profile, name), 1},
#define BY_WIDTH(section, name)                                                                    \
    {#section, #name, offsetof(struct loop_profile, name), PROFILE_WIDTHS},
#include "isa/loop_profile.def"
};

static inline uint64_t *profile_field_of(struct loop_profile *profile, size_t field)
{
    return (uint64_t *)((char *)profile + profile_fields[field].offset);
}

/* A scope is the body of a function or loop, and goes by its first block. A step of it goes by a
 * block and an index. */
enum step_kind {
    /* The index is 1 + the instruction's place in its block, which the instrumenter gives it as
     * its source column; 0 if unknown. */
    STEP_ACCESS,
    STEP_CALL, /* as in PROBE_CALL */
    STEP_LOOP,
    STEP_RETURN, /* what follows the function */
    STEP_NONE,   /* the producer of what a system call waits for */
    STEP_KINDS
};

static const char *const step_kind_names[STEP_KINDS] = {"access", "call", "loop", "return", "none"};

struct flow_profile {
#define COUNT(name) uint64_t name;
#include "isa/flow_profile.def"
};

struct length_profile {
    uint64_t classes[PROFILE_LENGTH_CLASSES]; /* runs, by length_class */
    uint64_t instructions;                    /* of them all */
};

static inline unsigned length_class(uint64_t length)
{
    unsigned digits = 63 - __builtin_clzll(length | 1);
    return digits < PROFILE_LENGTH_CLASSES ? digits : PROFILE_LENGTH_CLASSES - 1;
}

static inline void length_profile_add(struct length_profile *profile, uint64_t length)
{
    profile->classes[length_class(length)]++;
    profile->instructions += length;
}

struct scope_profile {
    struct length_profile lengths;
    uint64_t outermost_runs, outermost_instructions; /* inside no other run of the scope */
    uint64_t squared_trips; /* over invocations, with one factor at most a million */
    uint64_t watched; /* the runs that the watched ones stand for; 0 if its flows are left out */
};
