/* The read and write sets of steps, loops and functions. They say what is likely, and prove
 * nothing: the hardware finds any dependence that they miss. */
#pragma once

#include "compiler-support/dependence/tables.h"

enum effect_kind {
    EFFECT_READ,
    EFFECT_WRITE,
    EFFECT_WAIT, /* a system call */
};

struct effect {
    enum effect_kind kind;
    struct location location;
    bool is_library; /* the C library's own state, and no location */
    bool is_fixed;   /* exactly `offset` bytes from the pointer */
    bool is_sweep;   /* it walks an array from there */
    int64_t offset;
    double chance;       /* that it happens in one run of what has it */
    double position;     /* in instructions from the start: of the first read, or the last write */
    LLVMValueRef origin; /* an instruction that has it, in any function */
};

struct step_effect {
    struct step step;
    double frequency; /* of the step, in a run of its scope */
    double start;     /* the mean length of the steps before it */
    struct effect effect;
};

/* A write that is this nearly as likely as a later read is taken to come before it always. */
#define NEARLY_ALWAYS 0.9

GArray *effects_new(void);
/* Of struct step_effect, in order. Those of inner loops and callees must be known. */
GArray *effects_of_steps(const struct facts *facts, const struct scope_facts *scope);
/* The global or local variable that holds the location, or NULL. */
LLVMValueRef effect_variable(const struct effect *effect);
