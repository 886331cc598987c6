/* The user-level CSRs: fflags, frm, fcsr and the three counters. */
#pragma once

#include "sim/core/core.h"

bool control_registers_access(struct core *core, const struct op *op);

/* There is one fcsr, core 0's. Another core that is not speculative adds its flags to it. */
void control_registers_merge_flags(struct core *core);

/* Gives a core that starts a thread the present fcsr. */
void control_registers_inherit(struct core *core);
