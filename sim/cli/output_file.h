/* A result file: checked before the run, and either whole or untouched after it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Fails if `path` cannot be written, or is standard input or one of the NULL-terminated `inputs`.
 */
bool output_file_check(const char *path, char *const *inputs, GError **error);

bool output_file_write(const char *path, const char *contents, GError **error);
