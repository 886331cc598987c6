/* Static scheduling of a block into issue groups, as an Itanium compiler would do it.
 *
 * Registers are taken to be renamed, so only true dependences order operations. Whatever can fault
 * or be seen from outside keeps its program order, which keeps faults precise; on the
 * coprocessor, loads may pass one another. */
#pragma once

#include "isa/basic_block.h"
#include "isa/bundle.h"

enum { NO_PRODUCER = 255, OPERATION_MAX_SOURCES = 5 };

/* A value that an operation waits for. */
struct source {
    uint8_t producer; /* an operation; NO_PRODUCER if `reg` comes from before the block */
    uint8_t reg;
    bool is_address;
};

/* One instruction becomes several operations where IA-64 needs several. */
enum operation_role {
    ROLE_WHOLE,   /* the instruction, or its last part */
    ROLE_COMPARE, /* sets a branch's predicate */
    ROLE_PART,    /* an earlier part */
};

struct operation {
    enum unit unit;
    enum operation_role role;
    uint8_t instruction;
    uint8_t predicate; /* the compare that guards it, or NO_PRODUCER */
    uint8_t group;
    uint8_t source_count;
    struct source sources[OPERATION_MAX_SOURCES];
};

struct issue_group {
    unsigned cycle; /* from the block's start, if every load hits and every live-in is ready */
    uint8_t count;
    uint8_t operations[GROUP_MAX_SLOTS];
    const struct group_shape *shape; /* NULL if the core is unbundled */
};

struct schedule {
    unsigned operation_count, group_count, bundle_count;
    uint8_t last_writer[REG_COUNT];
    struct operation operations[BLOCK_MAX_OPERATIONS];
    struct issue_group groups[BLOCK_MAX_OPERATIONS];
};

void schedule_block(struct schedule *schedule, const struct basic_block *block,
                    const struct bundler *bundler);

/* Whether operations of this unit keep their order among themselves. */
bool unit_is_ordered(enum unit unit);

/* Cycles from the issue of `producer` until its result can be used, as a value or an address. */
unsigned operation_latency(const struct operation *producer, bool as_address,
                           const struct core_model *model);
