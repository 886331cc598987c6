/* Turns a schedule into the tables that the scoreboard reads. */
#pragma once

#include "isa/schedule.h"
#include "sim/code/block.h"

/* Also gives each operation that needs them its cycle, its group and its load number. */
void block_timing_build(struct block *block, const struct schedule *schedule,
                        const struct core_model *model);
void block_timing_free(struct block *block);
