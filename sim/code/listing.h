/* A function's bundles, as --disassemble shows them. */
#pragma once

#include "isa/bundle.h"
#include "sim/code/guest_code.h"

/* Lists the block at the function's start and each one that its branches lead to. */
char *listing_of_function(struct guest_code *code, const struct bundler *bundler,
                          const struct function_symbol *function);
