/* What compiled code and the coprocessor agree on. See docs/coprocessor-hardware.md.
 *
 * A thread is a function of the ordinary calling convention. Its data addresses are those of local
 * memory, from 0 up; its code keeps the addresses that it has in the program. It starts with sp at
 * the top of local memory, and it has succeeded when it returns. */
#pragma once

#include <stdint.h>

/* The instructions as assembler text; their operands are strings too. They lie behind a gate of
 * SCHEME_COPROC, whose region is the thread that they count for. */

/* Blocks. `rd` becomes COPROC_DONE or a cause, after the results have been written. */
#define COPROC_LAUNCH(rd, descriptor) ".insn r 0x0b, 2, 0, " rd ", " descriptor ", x0"
/* Ends the thread. Only the coprocessor has it; a short branch over it is predicated. */
#define COPROC_ABORT(cause) ".insn r 0x0b, 2, 1, x0, " cause ", x0"
/* Counts an activation that a precondition aborted before its launch, or with COPROC_SKIPPED a
 * visit that was no activation: the thread has backed off, or has too little to do. */
#define COPROC_REFUSE(cause) ".insn r 0x0b, 2, 2, x0, " cause ", x0"
/* The bytes of local memory. */
#define COPROC_SIZE(rd) ".insn r 0x0b, 2, 3, " rd ", x0, x0"
/* An 8-byte load by the main processor, which gives 0 where `ld` would fault. */
#define COPROC_PEEK(rd, address) ".insn r 0x0b, 2, 4, " rd ", " address ", x0"

enum coproc_cause {
    COPROC_DONE = 0,
    COPROC_SKIPPED = 0,
#define CAUSE(name, ...) COPROC_##name,
#include "isa/coprocessor_aborts.def"
    COPROC_CAUSES
};

enum { COPROC_DESCRIPTOR_FORMAT = 1, COPROC_MOST_SEGMENTS = 128, COPROC_MOST_REGISTERS = 8 };

enum coproc_access {
    COPROC_COPY_IN = 1,  /* what lies in unreadable pages stays undefined */
    COPROC_WRITABLE = 2, /* the bytes that the thread wrote are copied back, if it succeeds */
    COPROC_SCRATCH = 4,  /* writable, and never copied back */
    COPROC_RUNTIME = 8,  /* none of the program's own data, so --check leaves it out */
};

/* Segments may be empty, and have any alignment and order. They may not overlap in local memory.
 * Whether they may in main memory is for compiled code to test; they are copied back in order. */
struct coproc_segment {
    uint64_t main_address;
    uint64_t bytes;
    uint32_t local_address;
    uint32_t access;
};

/* In main memory, little-endian, with its segments straight after it. */
struct coproc_descriptor {
    uint16_t format;
    uint16_t segment_count;
    /* How many registers travel, from a0 and from fa0 up. The thread's others start at 0, and the
     * main processor's others keep their values. An abort changes none but `rd`. */
    uint8_t integers_in, floats_in, integers_out, floats_out;
    uint32_t stack_bytes; /* at the top of local memory; 0 for all that lies above the segments */
    uint32_t reserved;    /* 0 */
    uint64_t entry;
    uint64_t code_begin, code_end; /* hold the entry and all that it calls */
};

#define COPROC_FACTS_SECTION ".spmt.coproc"

enum { COPROC_FACTS_FORMAT = 1, COPROC_MILLION = 1000000 };

/* A little-endian record of that section: what only the compiler knows of a thread. It is optional.
 * The region's source file follows it, as after a struct marker_record; with `line` and `column`
 * that names the region. Records of one region, as after inlining, are merged. */
struct coproc_facts {
    uint16_t format;
    uint16_t size; /* bytes, with the file name and its padding */
    uint32_t line, column;
    uint32_t first_line, last_line; /* of the thread's blocks, in that file */
    uint32_t code_share;            /* millionths of the program's own instructions */
    uint32_t break_even;            /* thousandths, as estimated in training; 0 if there is none */
    uint32_t reserved;              /* 0 */
};
