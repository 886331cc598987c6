/* The machine's description: one field for each row of keys.def. */
#pragma once

#include <stdint.h>

struct config {
#define KEY(field, ...) uint64_t field;
#include "sim/config/keys.def"
#undef KEY
};
