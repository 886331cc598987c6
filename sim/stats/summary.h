/* The statistics in a few lines, for a person. */
#pragma once

#include <jansson.h>

char *summary_text(const json_t *statistics);

/* How the baseline behaved differently, in one line; NULL if it did not. */
char *summary_of_differences(const json_t *statistics);

/* That the baseline entered the region of interest more or less often; NULL if it did not. */
char *summary_of_unequal_parts(const json_t *statistics);
