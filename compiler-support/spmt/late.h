/* Late values: live-ins that a child has to wait for. It waits only when it comes to their uses. */
#pragma once

#include "compiler-support/bridge/ir.h"

/* Whether an instruction that uses a late value can be put off until its own result is used. */
bool late_can_sink(LLVMValueRef instruction);

/* Puts off all that is computed from `values` in the blocks that `fence` dominates. */
void late_sink_uses(struct analysis *analysis, GPtrArray *values, LLVMBasicBlockRef fence);

/* Replaces a loop's phi by a stack slot. Each trip stores it as soon as it can, or else at the end
 * of `last`; a register would be passed on only at the join, where `joined` is its next value.
 * It stays in a register if another variable takes its old or its new value. */
void late_pass_in_slot(struct analysis *analysis, LLVMValueRef phi, LLVMValueRef joined,
                       LLVMBasicBlockRef last);
