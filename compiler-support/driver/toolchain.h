/* Runs clang and lld. Clang alone reads its options: it is asked for the commands that it would
 * run, and the whole-program steps are put around the last of them, the link. */
#pragma once

#include "compiler-support/driver/options.h"

/* On failure `*error` stays unset if a tool has already printed the cause. */
bool toolchain_build(const struct options *options, GError **error);
