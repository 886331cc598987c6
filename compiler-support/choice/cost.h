/* Rough cycle counts for code that hits in the caches. They only have to weigh a loop's work
 * against the fixed costs of running it in threads. */
#pragma once

#include "compiler-support/bridge/ir.h"
#include "compiler-support/choice/machine.h"

struct cost {
    double instructions, cycles;
};

/* One run of the block, without what it calls. */
struct cost cost_of_block(const struct machine *machine, LLVMBasicBlockRef block);
/* Whether it becomes no machine instruction of its own. */
bool cost_is_free(LLVMValueRef instruction);
