#include "isa/compressed.h"

/* Where a register comes from: fixed, a 5-bit field, or a 3-bit field that names x8 to x15. */
enum source { X0, RA, SP, AT_7, AT_2, SHORT_7, SHORT_2 };

enum rule { SIGNED = 1, NONZERO_IMMEDIATE = 2, NONZERO_AT_7 = 4 };

struct expansion {
    uint16_t bits, mask;
    enum opcode opcode;
    enum source rd, rs1, rs2;
    /* For instruction bits 12 down to 2, the bit of the immediate that each holds, in base 36. */
    const char *immediate;
    unsigned rules;
};

/* The first row that matches is the one. */
// clang-format off
static const struct expansion expansions[] = {
    {0x0000, 0xe003, OP_ADDI,   SHORT_2, SP,      X0,      "54987623...", NONZERO_IMMEDIATE},
    {0x2000, 0xe003, OP_FLD,    SHORT_2, SHORT_7, X0,      "543...76...", 0},
    {0x4000, 0xe003, OP_LW,     SHORT_2, SHORT_7, X0,      "543...26...", 0},
    {0x6000, 0xe003, OP_LD,     SHORT_2, SHORT_7, X0,      "543...76...", 0},
    {0xa000, 0xe003, OP_FSD,    X0,      SHORT_7, SHORT_2, "543...76...", 0},
    {0xc000, 0xe003, OP_SW,     X0,      SHORT_7, SHORT_2, "543...26...", 0},
    {0xe000, 0xe003, OP_SD,     X0,      SHORT_7, SHORT_2, "543...76...", 0},
    {0x0001, 0xe003, OP_ADDI,   AT_7,    AT_7,    X0,      "5.....43210", SIGNED},
    {0x2001, 0xe003, OP_ADDIW,  AT_7,    AT_7,    X0,      "5.....43210", SIGNED | NONZERO_AT_7},
    {0x4001, 0xe003, OP_ADDI,   AT_7,    X0,      X0,      "5.....43210", SIGNED},
    {0x6101, 0xef83, OP_ADDI,   SP,      SP,      X0,      "9.....46875", SIGNED | NONZERO_IMMEDIATE},
    {0x6001, 0xe003, OP_LUI,    AT_7,    X0,      X0,      "h.....gfedc", SIGNED | NONZERO_IMMEDIATE},
    {0x8001, 0xec03, OP_SRLI,   SHORT_7, SHORT_7, X0,      "5.....43210", 0},
    {0x8401, 0xec03, OP_SRAI,   SHORT_7, SHORT_7, X0,      "5.....43210", 0},
    {0x8801, 0xec03, OP_ANDI,   SHORT_7, SHORT_7, X0,      "5.....43210", SIGNED},
    {0x8c01, 0xfc63, OP_SUB,    SHORT_7, SHORT_7, SHORT_2, "", 0},
    {0x8c21, 0xfc63, OP_XOR,    SHORT_7, SHORT_7, SHORT_2, "", 0},
    {0x8c41, 0xfc63, OP_OR,     SHORT_7, SHORT_7, SHORT_2, "", 0},
    {0x8c61, 0xfc63, OP_AND,    SHORT_7, SHORT_7, SHORT_2, "", 0},
    {0x9c01, 0xfc63, OP_SUBW,   SHORT_7, SHORT_7, SHORT_2, "", 0},
    {0x9c21, 0xfc63, OP_ADDW,   SHORT_7, SHORT_7, SHORT_2, "", 0},
    {0xa001, 0xe003, OP_JAL,    X0,      X0,      X0,      "b498a673215", SIGNED},
    {0xc001, 0xe003, OP_BEQ,    X0,      SHORT_7, X0,      "843...76215", SIGNED},
    {0xe001, 0xe003, OP_BNE,    X0,      SHORT_7, X0,      "843...76215", SIGNED},
    {0x0002, 0xe003, OP_SLLI,   AT_7,    AT_7,    X0,      "5.....43210", 0},
    {0x2002, 0xe003, OP_FLD,    AT_7,    SP,      X0,      "5.....43876", 0},
    {0x4002, 0xe003, OP_LW,     AT_7,    SP,      X0,      "5.....43276", NONZERO_AT_7},
    {0x6002, 0xe003, OP_LD,     AT_7,    SP,      X0,      "5.....43876", NONZERO_AT_7},
    {0x8002, 0xf07f, OP_JALR,   X0,      AT_7,    X0,      "", NONZERO_AT_7},
    {0x8002, 0xf003, OP_ADD,    AT_7,    X0,      AT_2,    "", 0},
    {0x9002, 0xffff, OP_EBREAK, X0,      X0,      X0,      "", 0},
    {0x9002, 0xf07f, OP_JALR,   RA,      AT_7,    X0,      "", 0},
    {0x9002, 0xf003, OP_ADD,    AT_7,    AT_7,    AT_2,    "", 0},
    {0xa002, 0xe003, OP_FSD,    X0,      SP,      AT_2,    "543876.....", 0},
    {0xc002, 0xe003, OP_SW,     X0,      SP,      AT_2,    "543276.....", 0},
    {0xe002, 0xe003, OP_SD,     X0,      SP,      AT_2,    "543876.....", 0},
};
// clang-format on

static uint8_t register_from(enum source source, uint16_t bits)
{
    const uint8_t choices[] = {
        [X0] = REG_ZERO,
        [RA] = REG_RA,
        [SP] = REG_SP,
        [AT_7] = bits >> 7 & 31,
        [AT_2] = bits >> 2 & 31,
        [SHORT_7] = 8 + (bits >> 7 & 7),
        [SHORT_2] = 8 + (bits >> 2 & 7),
    };
    return choices[source];
}

static int32_t immediate_from(const struct expansion *row, uint16_t bits)
{
    int32_t value = 0;
    for (int i = 0; row->immediate[i]; i++) {
        char digit = row->immediate[i];
        if (digit == '.' || !(bits >> (12 - i) & 1))
            continue;
        int32_t weight = 1 << (digit <= '9' ? digit - '0' : digit - 'a' + 10);
        value += i == 0 && (row->rules & SIGNED) ? -weight : weight;
    }
    return value;
}

bool compressed_expand(uint16_t bits, struct instruction *fields)
{
    for (size_t i = 0; i < sizeof expansions / sizeof *expansions; i++) {
        const struct expansion *row = &expansions[i];
        if ((bits & row->mask) != row->bits)
            continue;
        *fields = (struct instruction){
            .opcode = row->opcode,
            .rd = register_from(row->rd, bits),
            .rs1 = register_from(row->rs1, bits),
            .rs2 = register_from(row->rs2, bits),
            .immediate = immediate_from(row, bits),
        };
        if ((row->rules & NONZERO_IMMEDIATE) && !fields->immediate)
            return false;
        return !(row->rules & NONZERO_AT_7) || register_from(AT_7, bits);
    }
    return false;
}
