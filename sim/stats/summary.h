/* The statistics in a few lines, for a person. */
#pragma once

#include <jansson.h>

char *summary_text(const json_t *statistics);
