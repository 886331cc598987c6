/* Says why a loop would not gain, and what its author could change. */
#pragma once

#include "compiler-support/choice/gain.h"

char *reason_for_loss(const struct loop *loop, const struct profiled_block *header,
                      const struct gain *gain);
