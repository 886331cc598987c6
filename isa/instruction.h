/* Decoded instructions. */
#pragma once

#include "isa/hart.h"

#include <stdbool.h>
#include <stddef.h>

/* What an operation needs of the core: its port and its latency. */
enum unit {
    UNIT_ALU,
    UNIT_LONG_IMMEDIATE,
    UNIT_SHIFT,
    UNIT_EXTEND,
    UNIT_VARIABLE_SHIFT,
    UNIT_LOAD,
    UNIT_FLOAT_LOAD,
    UNIT_STORE,
    UNIT_ATOMIC,
    UNIT_FLOAT,
    UNIT_FLOAT_COMPARE,
    UNIT_TRANSFER,
    UNIT_TO_INTEGER,   /* a conversion, then a transfer */
    UNIT_FROM_INTEGER, /* a transfer, then a conversion */
    UNIT_MULTIPLY,
    UNIT_DIVIDE_32,
    UNIT_DIVIDE_64,
    UNIT_REMAINDER_32,
    UNIT_REMAINDER_64,
    UNIT_DIVIDE_S,
    UNIT_DIVIDE_D,
    UNIT_SQRT_S,
    UNIT_SQRT_D,
    UNIT_CONTROL, /* reads or writes state outside the register files */
    UNIT_COUNTER, /* the same, and nothing is scheduled across it */
    UNIT_SEND,
    UNIT_MARKER,
    UNIT_BRANCH,
    UNIT_JUMP,
    UNIT_SYSTEM, /* may not return to the next instruction */
    UNIT_COUNT
};

enum opcode {
#define ROW(name, ...) OP_##name,
#include "isa/instructions.def"
    OPCODE_COUNT
};

enum { ROUNDING_DYNAMIC = 7 };

enum csr_number {
    CSR_FFLAGS = 0x001,
    CSR_FRM = 0x002,
    CSR_FCSR = 0x003,
    CSR_CYCLE = 0xc00,
    CSR_TIME = 0xc01,
    CSR_INSTRET = 0xc02,
};

/* An absent source is REG_ZERO, and an absent or x0 destination is REG_SINK. */
struct instruction {
    uint8_t opcode;
    uint8_t length; /* bytes */
    uint8_t rd, rs1, rs2, rs3;
    uint8_t rounding;
    uint8_t csr_immediate;
    int32_t immediate;
};

struct instruction_row {
    const char *mnemonic;
    const char *operands;
    uint32_t bits;
    enum unit unit;
};

extern const struct instruction_row instruction_rows[OPCODE_COUNT];

static inline unsigned instruction_length(uint32_t bits)
{
    return (bits & 3) == 3 ? 4 : 2;
}

/* A compressed instruction decodes to the one that it stands for; anything else to OP_ILLEGAL. */
struct instruction instruction_decode(uint32_t bits);

enum unit instruction_unit(const struct instruction *instruction);
