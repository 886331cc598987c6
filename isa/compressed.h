/* The C extension: each 16-bit instruction as the 32-bit one that it stands for. */
#pragma once

#include "isa/instruction.h"

/* Gives the opcode, the immediate and register fields from 0 to 31; false for a reserved one. */
bool compressed_expand(uint16_t bits, struct instruction *fields);
