/* The compiler's error domain. Its messages are shown to the user as they are. */
#pragma once

#include <glib.h>

#define COMPILER_ERROR g_quark_from_static_string("spmtcc-error")

/* Sets *error and yields false, for `return COMPILER_FAIL(error, ...)`. */
#define COMPILER_FAIL(error, ...) (g_set_error(error, COMPILER_ERROR, 0, __VA_ARGS__), FALSE)
