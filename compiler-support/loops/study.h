/* A loop's live-ins, classified in a copy so that the program stays as it is. */
#pragma once

#include "compiler-support/loops/live_ins.h"

struct study {
    struct outline *outline; /* its cells are those that can be reduced */
    struct live_ins *live_ins;
};

struct study study_loop(const struct loop *loop);
void study_clear(struct study *study);

/* The live-in's phi in the original loop; NULL for a cell's. */
LLVMValueRef study_original(const struct study *study, const struct live_in *live_in);
