/* Says where and why a guest that did not exit came to its end. */
#pragma once

#include "sim/core/chip.h"

/* One line; NULL if the guest exited or reached its limit. `difference` is what a failed check
 * found. */
char *ending_report(struct chip *chip, const char *difference);
