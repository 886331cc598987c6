/* The instrumenter of the value profiler: puts the probes of isa/probe.h into a program. */
#pragma once

#include "compiler-support/bridge/bridge.h"
#include "isa/probe.h"

#include <jansson.h>

/* No optimisation may follow, or loads and stores would leave the trips that they belong to. */
bool instrument_program(LLVMModuleRef module, struct analysis *analysis, GError **error);

/* Puts one probe before the instruction. `value` may be NULL. */
void instrument_probe(LLVMValueRef instruction, enum probe_kind kind, unsigned block,
                      LLVMValueRef value);
/* A section that is not loaded, for the simulator to read. */
void instrument_add_section(LLVMModuleRef module, const char *name, const json_t *table);
