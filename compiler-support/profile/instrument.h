/* The instrumenter of the value profiler: puts the probes of isa/probe.h into a program. */
#pragma once

#include "compiler-support/bridge/bridge.h"

/* No optimisation may follow, or loads and stores would leave the trips that they belong to. */
bool instrument_program(LLVMModuleRef module, struct analysis *analysis, GError **error);
