/* The named machines. */
#pragma once

#include "sim/config/config.h"

bool preset_exists(const char *name);
bool preset_load(struct config *config, const char *name, GError **error);

/* All names, separated by commas. The caller owns the result. */
char *preset_names(void);
