/* The values of a thread that the main processor can know before it launches it. They are computed
 * again in the function that measures the thread's windows. */
#pragma once

#include "compiler-support/coproc/thread.h"

/* A load of a scalar that the thread is not expected to change, and that now comes in the frame. */
struct pin {
    LLVMValueRef load;
    LLVMValueRef check; /* that the two agree */
};

struct scalars {
    struct thread *thread;
    LLVMBuilderRef builder; /* at the end of `measure` */
    GHashTable *values;     /* from the thread's values to their copies there */
    GHashTable *holders;    /* from each pinned value to the address that it was loaded from */
    GArray *pins;
};

enum { MEASURE_FRAME, MEASURE_RANGES, MEASURE_SLACK, MEASURE_HISTORY, MEASURE_PARAMETERS };

/* Begins the thread's `measure`. */
struct scalars scalars_new(struct thread *thread);
void scalars_clear(struct scalars *scalars);

/* Pins the scalar pointers, and the loop bounds and strides that lie in memory. */
void scalars_pin(struct scalars *scalars);

bool scalars_know(const struct scalars *scalars, LLVMValueRef value);
LLVMValueRef scalars_value(struct scalars *scalars, LLVMValueRef known);
/* Whether `value` is a load of an integer or pointer whose address is known. */
bool scalars_can_peek(const struct scalars *scalars, LLVMValueRef value);
/* What such a load would read at the launch. It cannot fault. */
LLVMValueRef scalars_peek(struct scalars *scalars, LLVMValueRef load);

/* Gives a word of the frame to a value of `measure`, and returns it as the thread sees it. With a
 * NULL value, the word is an integer that the run-time fills. */
LLVMValueRef scalars_pass(struct scalars *scalars, LLVMValueRef value);

typedef struct scalars Scalars;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scalars, scalars_clear)
