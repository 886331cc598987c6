/* The whole-program pipeline, which every scheme shares: simplify and inline without unrolling,
 * transform the chosen regions, then optimise in full. Profiles are taken after the first step. */
#pragma once

#include "compiler-support/choice/machine.h"
#include "compiler-support/driver/options.h"

/* SpMT compiles a program to list its threads, once for each trial, and then for good. */
enum stage { STAGE_FINAL, STAGE_LISTING, STAGE_TRIAL };

struct compilation {
    const struct options *options;
    char level;             /* '0' to '3', as in -O2 */
    bool instruments;       /* puts in probes, and transforms nothing */
    const char *profile;    /* a file, or NULL */
    struct machine machine; /* if options_need_machine */
    enum stage stage;
    GArray *trials; /* of struct trial_candidate, or NULL; the listing fills it */
    struct offer_trials *offer_trials; /* of coprocessor threads, or NULL */
    const char *trial_summary;         /* for the report */
};

/* Sets LLVM's own options, which a process can do only once. */
void pipeline_tune(void);

/* Both files are bitcode. A listing writes none. */
bool pipeline_compile_file(const struct compilation *compilation, const char *input,
                           const char *output, GError **error);

LLVMTargetMachineRef pipeline_new_machine(void);
