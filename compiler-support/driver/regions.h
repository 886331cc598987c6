/* Has loops chosen as the options ask, has Spice transform them, and reports. */
#pragma once

#include "compiler-support/driver/pipeline.h"
#include "compiler-support/profile/profile.h"

/* The module's loops are in simplified and LCSSA form. `profile` may be NULL. */
bool regions_transform(const struct compilation *compilation, LLVMModuleRef module,
                       struct analysis *analysis, const struct profile *profile, GError **error);

/* These serve every scheme. `candidates` is of struct candidate. */
/* Why no thread can gain, whatever it does; or NULL. */
const char *regions_obstacle(const struct compilation *compilation);
/* Fails unless each --loop names a candidate that has no obstacle. */
bool regions_check_names(const struct options *options, GArray *candidates, GError **error);
/* The `path` that `option` names may be "-", for standard output. */
bool regions_write_text(const char *option, const char *path, const char *text, GError **error);
bool regions_write_report(const struct options *options, GArray *candidates, const char *basis,
                          GError **error);
