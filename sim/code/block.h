/* A translated block: what the interpreter runs, and what the scoreboard times.
 *
 * Operations run in program order, one for each instruction, so faults are precise and values need
 * no renaming. The schedule only says when: it is kept beside them as groups, and as what each
 * group waits for. */
#pragma once

#include "isa/register_use.h"

/* Operations that are no instruction of their own. */
enum {
#define ROW(...)
#define BRANCH(name, ...) OP_SKIP_##name, /* the branch, where it predicates what follows */
    OP_BEFORE_SKIPS = OPCODE_COUNT - 1,
#include "isa/instructions.def"
    OP_RETURN,         /* a jalr that pops the return stack */
    OP_WATCHED_RETURN, /* the same, which may leave the function that --roi names */
    OP_PROBE,          /* the HINT `slt x0, rs1, rs2`, which hands both values to a watcher */
    OP_FALL_THROUGH,   /* follows the last instruction */
    OP_CODES
};

struct op {
    uint8_t code;
    uint8_t rd, rs1, rs2;
    /* For a branch, its predictor entry; for a skip, its length; for floating point, the rounding
     * mode; for a region's marker, the region; for a spawn, its marker's index; for a join or
     * cancel, its point; for a gate, its region if that is the coprocessor's, and else
     * SPECULATION_GATE; for a CSR, its number, and above that its immediate. */
    int32_t immediate;
    union {
        uint64_t constant;  /* lui and auipc */
        struct block *link; /* where a direct exit leads, once that is known */
        struct {
            uint16_t cycle; /* of its group, when nothing stalls */
            uint8_t group;
            union {
                uint8_t load; /* counts the block's loads */
                uint8_t rs3;
            };
            uint32_t site;
        };
    };
};

enum { CSR_NUMBER_BITS = 12, BLOCK_MAX_EXITS = 4, NO_GROUP = 255, SPECULATION_GATE = -1 };

/* The scoreboard's stamps. A load's is set only if it is later than its schedule. */
enum {
    TIME_OF_VALUE = 0,
    TIME_OF_ADDRESS = TIME_OF_VALUE + REG_COUNT,
    TIME_ZERO = TIME_OF_ADDRESS + REG_COUNT,
    TIME_OF_LOAD,
    TIME_OF_GROUP = TIME_OF_LOAD + BLOCK_MAX_INSTRUCTIONS,
    TIMES = TIME_OF_GROUP + BLOCK_MAX_OPERATIONS,
};

/* A group issues no earlier than `delay` cycles after the stamp at `time`. A group whose own issue
 * time is needed later has at least one wait, if only for TIME_ZERO. */
struct wait {
    uint16_t time;
    uint16_t delay;
    uint32_t group;
};

/* A register that may not be ready when the block ends. */
struct result {
    uint8_t reg;
    uint8_t group;
    uint16_t cycle;     /* of its group, when nothing stalls */
    uint16_t load_time; /* TIME_ZERO unless a load gives it */
    uint16_t latency;
    uint16_t address_delay;
};

struct block_timing {
    uint64_t writes; /* a bit for each register */
    uint8_t group_count, load_count;
    uint8_t result_count;
    uint16_t operations, bundles;
    uint16_t fetch_bytes; /* from bundle_address on */
    /* By group, and then one for NO_GROUP. The inner ones leave out the live-ins. */
    struct wait *waits, *inner_waits;
    struct result *results; /* the late ones first */
};

struct block {
    uint64_t pc;
    uint64_t end;
    uint64_t runs;
    /* What the block costs when every live-in is ready and every load hits. */
    uint64_t issue_cycles, stall_cycles;
    uint32_t cycles;
    uint8_t late_results; /* those that even then are not ready at its end */
    uint8_t count;        /* instructions */
    /* Whether it surely has an operation that waits for its turn among the cores. */
    bool takes_turns;
    bool is_entry;    /* of the function that --roi names */
    uint64_t touches; /* a bit for each live-in and each register written */
    struct register_use registers;
    uint64_t *fetched; /* for each core, the L1I epoch in which all its lines were hits */
    uint64_t bundle_address;
    uint64_t exit_pcs[BLOCK_MAX_EXITS]; /* of the last operations, from the end */
    struct block_timing timing;
    struct op ops[];
};

static inline uint64_t block_exit_pc(const struct block *block, const struct op *exit)
{
    return block->exit_pcs[block->ops + block->count - exit];
}

static inline uint64_t block_site_pc(const struct block *block, const struct op *op)
{
    return block->pc + (uint32_t)(op->site - block->pc);
}
