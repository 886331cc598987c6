/* Has coprocessor threads built, chosen as the options ask and put behind gates, and reports. */
#pragma once

#include "compiler-support/driver/pipeline.h"
#include "compiler-support/profile/profile.h"

/* The module's loops are in simplified and LCSSA form. `profile` may be NULL. */
bool offload_transform(const struct compilation *compilation, LLVMModuleRef module,
                       struct analysis *analysis, const struct profile *profile, GError **error);
