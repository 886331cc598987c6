/* Speed-ups: ratios of the cycles of two runs. */
#pragma once

#include <jansson.h>

/* The `baseline` object of the statistics. `baseline` is NULL if that run could not be finished.
 * Takes over `differences`. */
json_t *comparison_of(const json_t *statistics, const json_t *baseline, json_t *differences);
