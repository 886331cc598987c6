/* --check: runs the same binary, with its markers inert, as a shadow of the real run.
 *
 * The shadow catches up with the real run at certain points, where they must agree: regions.c has
 * those for Spice, and threads.c those for SpMT. System calls are made once, and the shadow gets
 * their results. */
#pragma once

#include "sim/core/chip.h"

struct checker;

/* `launch` is the one that made `chip`. At a difference, the chip stops with OUTCOME_CHECK_FAILED.
 */
struct checker *checker_attach(struct chip *chip, const struct chip_launch *launch, GError **error);
void checker_free(struct checker *checker);

/* NULL while there is none. */
const char *checker_difference(const struct checker *checker);

/* How many times the two were compared. */
uint64_t checker_comparisons(const struct checker *checker);
