/* Orders a thread's accesses for the coprocessor.
 *
 * Its bundler cannot tell addresses apart, so a load waits for every earlier store of its block,
 * and the trips of an unrolled loop would run one after another. Stores therefore sink past the
 * loads that they cannot feed, as far as there are registers to hold their values. */
#pragma once

#include "compiler-support/bridge/ir.h"

void schedule_sink_stores(struct analysis *analysis, LLVMValueRef code);
