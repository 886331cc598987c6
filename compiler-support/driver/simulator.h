/* What spmtcc asks of spmtsim: the target machine, and training runs. */
#pragma once

#include "compiler-support/choice/machine.h"
#include "compiler-support/driver/options.h"

/* The machine of --config and --set. */
bool simulator_machine(const struct options *options, struct machine *machine, GError **error);

/* Runs an instrumented program as --train asks, with `folder` for scratch files. With a `journal`,
 * it records its input there. */
bool simulator_train(const struct options *options, const char *program, const char *profile,
                     const char *journal, const char *folder, GError **error);

/* spmtsim, with the options that say what to time and on which machine. */
GStrv simulator_for_trials(const struct options *options, GError **error);
