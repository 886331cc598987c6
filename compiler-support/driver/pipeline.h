/* The whole-program pipeline, which every scheme shares: simplify and inline without unrolling,
 * transform the chosen regions, then optimise in full. Profiles are taken after the first step. */
#pragma once

#include "compiler-support/choice/machine.h"
#include "compiler-support/driver/options.h"

struct compilation {
    const struct options *options;
    char level;             /* '0' to '3', as in -O2 */
    bool instruments;       /* puts in probes, and transforms nothing */
    const char *profile;    /* a file, or NULL */
    struct machine machine; /* if options_need_machine */
};

/* Both files are bitcode. */
bool pipeline_compile_file(const struct compilation *compilation, const char *input,
                           const char *output, GError **error);

LLVMTargetMachineRef pipeline_new_machine(void);
