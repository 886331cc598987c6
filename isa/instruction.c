#include "isa/instruction.h"

#include "isa/compressed.h"

const struct instruction_row instruction_rows[OPCODE_COUNT] = {
#define ROW(name, mnemonic, bits, operands, unit, ...) {mnemonic, operands, bits, unit},
#include "isa/instructions.def"
};

/* The bits that each operand letter covers. */
static const uint32_t operand_bits[128] = {
    ['d'] = 0x00000f80, ['D'] = 0x00000f80, ['s'] = 0x000f8000, ['S'] = 0x000f8000,
    ['t'] = 0x01f00000, ['T'] = 0x01f00000, ['r'] = 0xf8000000, ['R'] = 0xf8000000,
    ['i'] = 0xfff00000, ['o'] = 0xfe000f80, ['b'] = 0xfe000f80, ['j'] = 0xfffff000,
    ['u'] = 0xfffff000, ['h'] = 0x03f00000, ['w'] = 0x01f00000, ['c'] = 0xfff00000,
    ['z'] = 0x000f8000, ['m'] = 0x00007000, ['q'] = 0x06000000, ['f'] = 0xffff8f80,
};

static bool matches(const struct instruction_row *row, uint32_t bits)
{
    if ((bits & (row->bits | 0x7f)) != row->bits)
        return false;
    for (const char *letter = row->operands; *letter; letter++)
        bits &= ~operand_bits[(int)*letter];
    return bits == row->bits;
}

static int32_t immediate_of(const char *operands, uint32_t bits)
{
    int32_t sign = (int32_t)bits < 0 ? -1 : 0;
    for (const char *letter = operands; *letter; letter++) {
        switch (*letter) {
        case 'i':
            return (int32_t)bits >> 20;
        case 'o':
            return ((int32_t)bits >> 20 & ~31) | (bits >> 7 & 31);
        case 'b':
            return (sign & ~0xfff) | (bits << 4 & 0x800) | (bits >> 20 & 0x7e0) | (bits >> 7 & 30);
        case 'j':
            return (sign & ~0xfffff) | (bits & 0xff000) | (bits >> 9 & 0x800) |
                   (bits >> 20 & 0x7fe);
        case 'u':
            return bits & 0xfffff000;
        case 'h':
        case 'w':
        case 'c':
            return (bits & operand_bits[(int)*letter]) >> 20;
        default:
            break;
        }
    }
    return 0;
}

static bool split_fields(uint32_t bits, struct instruction *fields)
{
    for (unsigned opcode = 0; opcode < OPCODE_COUNT; opcode++) {
        if (!matches(&instruction_rows[opcode], bits))
            continue;
        *fields = (struct instruction){
            .opcode = opcode,
            .rd = bits >> 7 & 31,
            .rs1 = bits >> 15 & 31,
            .rs2 = bits >> 20 & 31,
            .rs3 = bits >> 27,
            .rounding = bits >> 12 & 7,
            .immediate = immediate_of(instruction_rows[opcode].operands, bits),
        };
        return true;
    }
    return false;
}

/* Keeps the fields that are operands, and numbers their registers across both files. */
static void take_operand(struct instruction *to, const struct instruction *fields, char letter)
{
    uint8_t file = letter < 'a' ? REG_F0 : 0;
    switch (letter | 0x20) {
    case 'd':
        to->rd = file + fields->rd ? file + fields->rd : REG_SINK;
        break;
    case 's':
        to->rs1 = file + fields->rs1;
        break;
    case 't':
        to->rs2 = file + fields->rs2;
        break;
    case 'r':
        to->rs3 = file + fields->rs3;
        break;
    case 'm':
        to->rounding = fields->rounding;
        break;
    case 'z':
        to->csr_immediate = fields->rs1;
        break;
    default:
        break;
    }
}

struct instruction instruction_decode(uint32_t bits)
{
    const struct instruction illegal = {
        .opcode = OP_ILLEGAL, .length = instruction_length(bits), .rd = REG_SINK};
    struct instruction fields;
    if (!(illegal.length == 4 ? split_fields(bits, &fields) : compressed_expand(bits, &fields)))
        return illegal;

    struct instruction decoded = illegal;
    decoded.opcode = fields.opcode;
    decoded.immediate = fields.immediate;
    for (const char *letter = instruction_rows[fields.opcode].operands; *letter; letter++)
        take_operand(&decoded, &fields, *letter);
    bool reserved_rounding = decoded.rounding == 5 || decoded.rounding == 6;
    return reserved_rounding ? illegal : decoded;
}

enum unit instruction_unit(const struct instruction *instruction)
{
    /* IA-64 adds a 22-bit immediate in one slot; a longer one takes two. */
    enum { SHORT_IMMEDIATE = 1 << 21 };
    int32_t immediate = instruction->immediate;
    if (instruction->opcode == OP_LUI &&
        (immediate >= SHORT_IMMEDIATE || immediate < -SHORT_IMMEDIATE))
        return UNIT_LONG_IMMEDIATE;
    if (instruction->opcode == OP_ADDIW && immediate == 0)
        return UNIT_EXTEND;
    enum unit unit = instruction_rows[instruction->opcode].unit;
    return unit == UNIT_CONTROL && immediate >= CSR_CYCLE ? UNIT_COUNTER : unit;
}
