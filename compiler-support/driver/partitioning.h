/* Has the program partitioned for SpMT as the options and the trials ask, and reports. */
#pragma once

#include "compiler-support/driver/pipeline.h"
#include "compiler-support/marker/marker.h"
#include "compiler-support/profile/profile.h"

/* `profile` may be NULL. `*markers` becomes the array for placeholders_lower. */
bool partitioning_transform(const struct compilation *compilation, LLVMModuleRef module,
                            struct analysis *analysis, const struct profile *profile,
                            struct marker **markers, GError **error);
