/* The `coproc` object of the statistics. */
#pragma once

#include "sim/core/chip.h"

json_t *coprocessor_threads_statistics(const struct chip *chip);

/* Adds to each thread what the statistics' `baseline` says of its region. */
void coprocessor_threads_compare(json_t *statistics);
