/* Has loops chosen as the options ask, has the scheme transform them, and reports. */
#pragma once

#include "compiler-support/driver/pipeline.h"

/* The module's loops are in simplified and LCSSA form. */
bool regions_transform(const struct compilation *compilation, LLVMModuleRef module,
                       struct analysis *analysis, GError **error);
