/* Instructions and scheduled blocks as text. */
#pragma once

#include "isa/schedule.h"

#include <glib.h>

const char *disassemble_register(unsigned reg);
void disassemble_instruction(GString *text, const struct instruction *instruction, uint64_t pc);

/* One line for each slot: the bundle's template, the group's cycle, the predicate, the operation
 * with its instruction's address, and ";;" at a stop. */
void disassemble_block(GString *text, const struct basic_block *block,
                       const struct schedule *schedule);
