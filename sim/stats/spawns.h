/* The statistics of SpMT. */
#pragma once

#include "sim/core/chip.h"

#include <jansson.h>

/* Adds `spmt` and `spawns`. */
void spawns_add_statistics(json_t *statistics, const struct chip *chip);
