/* lr, sc and the atomic memory operations. */
#pragma once

#include "sim/core/core.h"

/* No access is aligned to this: an SpMT thread's reservation is whatever its predecessor leaves. */
enum { RESERVATION_INHERITED = 1 };

/* 0 for any other instruction. */
unsigned atomic_size(enum opcode opcode);

bool atomic_run(struct core *core, struct op *op);
