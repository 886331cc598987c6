/* The whole-program pipeline, which every scheme shares: simplify and inline without unrolling,
 * transform the chosen regions, then optimise in full. */
#pragma once

#include "compiler-support/driver/options.h"

/* `level` is '0' to '3', as in -O2. Both files are bitcode. */
bool pipeline_compile_file(const struct options *options, char level, const char *input,
                           const char *output, GError **error);

LLVMTargetMachineRef pipeline_new_machine(void);
