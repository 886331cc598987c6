/* Chooses the loops that the options ask for, has the scheme transform them, and reports. */
#pragma once

#include "compiler-support/driver/options.h"

/* The module's loops are in simplified and LCSSA form. */
bool regions_transform(const struct options *options, LLVMModuleRef module,
                       LLVMTargetMachineRef machine, GError **error);
