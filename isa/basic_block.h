/* Cuts code into the blocks that are scheduled as a whole.
 *
 * A block runs to its first change of flow. A short forward branch is no such change: the
 * instructions that it skips are predicated. Branches that follow one another end the block
 * together, as one multiway branch. */
#pragma once

#include "isa/core_model.h"

enum {
    BLOCK_MAX_INSTRUCTIONS = 160,
    BLOCK_MAX_OPERATIONS = 250, /* so that an operation or a group has an 8-bit number */
    MULTIPLY_MAX_STEPS = 13,
};

struct code_reader {
    void *context;
    /* Gives OP_UNFETCHABLE where there is no code. */
    struct instruction (*instruction_at)(void *context, uint64_t pc);
    /* Whether `reg` always holds one value at `pc`, in the block that starts at `block_pc`. */
    bool (*constant_at)(void *context, uint64_t block_pc, uint64_t pc, unsigned reg,
                        uint64_t *value);
};

/* The shifts and adds that replace a multiply by a constant. */
struct multiply_steps {
    uint8_t count;   /* 0 for a real multiply */
    uint8_t operand; /* the register that is not constant */
    uint16_t shifts; /* a bit for each step that is a shift */
};

struct block_instruction {
    struct instruction instruction;
    uint64_t pc;
    uint8_t predicates; /* for a branch, how many following instructions it predicates */
    struct multiply_steps steps;
};

struct basic_block {
    unsigned count;
    uint64_t end; /* the address after it */
    struct block_instruction at[BLOCK_MAX_INSTRUCTIONS];
};

void basic_block_read(struct basic_block *block, const struct code_reader *code,
                      const struct core_model *model, uint64_t pc);
