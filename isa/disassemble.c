#include "isa/disassemble.h"

#include <inttypes.h>

static const char *const register_names[REG_COUNT + 1] = {
    "zero", "ra",  "sp",  "gp",  "tp",  "t0",  "t1",   "t2",   "s0",  "s1",  "a0",   "a1",   "a2",
    "a3",   "a4",  "a5",  "a6",  "a7",  "s2",  "s3",   "s4",   "s5",  "s6",  "s7",   "s8",   "s9",
    "s10",  "s11", "t3",  "t4",  "t5",  "t6",  "ft0",  "ft1",  "ft2", "ft3", "ft4",  "ft5",  "ft6",
    "ft7",  "fs0", "fs1", "fa0", "fa1", "fa2", "fa3",  "fa4",  "fa5", "fa6", "fa7",  "fs2",  "fs3",
    "fs4",  "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11", "zero",
};

const char *disassemble_register(unsigned reg)
{
    return register_names[reg];
}

static void append_operand(GString *text, const struct instruction *instruction, uint64_t pc,
                           char letter)
{
    static const char *const roundings[8] = {", rne", ", rtz", ", rdn", ", rup",
                                             ", rmm", "",      "",      ""};
    static const char registers[] = "dstr";
    const uint8_t numbers[] = {instruction->rd, instruction->rs1, instruction->rs2,
                               instruction->rs3};
    const char *which = strchr(registers, g_ascii_tolower(letter));
    if (which)
        g_string_append(text, register_names[numbers[which - registers]]);
    else if (strchr("iohw", letter))
        g_string_append_printf(text, "%" PRId32, instruction->immediate);
    else if (strchr("bj", letter))
        g_string_append_printf(text, "0x%" PRIx64, pc + instruction->immediate);
    else if (strchr("uc", letter))
        g_string_append_printf(text, "0x%" PRIx32,
                               (uint32_t)instruction->immediate >> (letter == 'u' ? 12 : 0));
    else if (letter == 'z')
        g_string_append_printf(text, "%u", instruction->csr_immediate);
    else if (letter == 'm')
        g_string_append(text, roundings[instruction->rounding]);
    else if (letter == ',')
        g_string_append(text, ", ");
    else if (strchr("()", letter))
        g_string_append_c(text, letter);
}

void disassemble_instruction(GString *text, const struct instruction *instruction, uint64_t pc)
{
    const struct instruction_row *row = &instruction_rows[instruction->opcode];
    const char *operands = instruction->opcode == OP_GATE ? "j" : row->operands;
    g_string_append(text, row->mnemonic);
    if (operands[0] && operands[0] != 'f')
        g_string_append_c(text, ' ');
    for (const char *letter = operands; *letter; letter++)
        append_operand(text, instruction, pc, *letter);
}

/* Predicates are numbered from 1 in each block, in program order. */
static unsigned predicate_number(const struct schedule *schedule, unsigned compare)
{
    unsigned number = 0;
    for (unsigned i = 0; i <= compare; i++)
        number += schedule->operations[i].role == ROLE_COMPARE;
    return number;
}

static void append_operation(GString *text, const struct basic_block *block,
                             const struct schedule *schedule, unsigned index)
{
    const struct operation *operation = &schedule->operations[index];
    const struct block_instruction *at = &block->at[operation->instruction];
    const struct instruction *instruction = &at->instruction;
    char guard[16] = "";
    if (operation->predicate != NO_PRODUCER)
        g_snprintf(guard, sizeof guard, "(%sp%u)", operation->unit == UNIT_BRANCH ? "" : "!",
                   predicate_number(schedule, operation->predicate));
    g_string_append_printf(text, "%8" PRIx64 "  %-7s", at->pc, guard);

    if (operation->role == ROLE_COMPARE) {
        g_string_append_printf(text, "cmp.%s p%u, %s, %s",
                               instruction_rows[instruction->opcode].mnemonic + 1,
                               predicate_number(schedule, index), register_names[instruction->rs1],
                               register_names[instruction->rs2]);
    } else if (operation->unit == UNIT_BRANCH && operation->predicate != NO_PRODUCER) {
        g_string_append_printf(text, "br 0x%" PRIx64, at->pc + instruction->immediate);
    } else {
        if (operation->role == ROLE_PART)
            g_string_append(text, "part of ");
        disassemble_instruction(text, instruction, at->pc);
    }
}

/* Puts each operation in the first free slot of its type, and then the ALU ones in what is left. */
static void assign_slots(const struct schedule *schedule, const struct issue_group *group,
                         uint8_t *occupant)
{
    static const char *const accepted[SLOT_TYPES] = {"M", "I", "F", "B", "L", "MI"};
    const char *slots = group->shape->slots;
    size_t length = strlen(slots);
    memset(occupant, NO_PRODUCER, GROUP_MAX_SLOTS);
    for (enum slot_type type = SLOT_M; type < SLOT_TYPES; type++) {
        size_t slot = type == SLOT_B ? length - group->shape->offered[SLOT_B] : 0;
        for (unsigned i = 0; i < group->count; i++) {
            if (unit_slot(schedule->operations[group->operations[i]].unit) != type)
                continue;
            while (occupant[slot] != NO_PRODUCER || !strchr(accepted[type], slots[slot]))
                slot++;
            occupant[slot] = group->operations[i];
        }
    }
}

static void append_template(GString *text, const struct group_shape *shape, size_t slot)
{
    static const char *const with_inner_stop[] = {[BEFORE_I] = "MI;I", [BEFORE_MI] = "M;MI"};
    if (strlen(shape->slots + slot) >= BUNDLE_SLOTS)
        g_string_append_printf(text, "  %-5.3s", shape->slots + slot);
    else
        g_string_append_printf(text, "  %-5s", with_inner_stop[shape->to]);
}

static void append_unbundled(GString *text, const struct basic_block *block,
                             const struct schedule *schedule, const struct issue_group *group)
{
    for (unsigned i = 0; i < group->count; i++) {
        g_string_append_printf(text, "%10u ", group->cycle);
        append_operation(text, block, schedule, group->operations[i]);
        g_string_append_c(text, '\n');
    }
}

void disassemble_block(GString *text, const struct basic_block *block,
                       const struct schedule *schedule)
{
    unsigned slots_shown = 0;
    for (unsigned g = 0; g < schedule->group_count; g++) {
        const struct issue_group *group = &schedule->groups[g];
        if (!group->shape) {
            append_unbundled(text, block, schedule, group);
            continue;
        }
        const char *slots = group->shape->slots;
        uint8_t occupant[GROUP_MAX_SLOTS];
        assign_slots(schedule, group, occupant);
        for (size_t slot = 0; slots[slot]; slot++) {
            if (slots_shown++ % BUNDLE_SLOTS == 0)
                append_template(text, group->shape, slot);
            else
                g_string_append_printf(text, "%7s", "");
            g_string_append_printf(text, "%3u ", group->cycle);
            if (occupant[slot] != NO_PRODUCER)
                append_operation(text, block, schedule, occupant[slot]);
            else if (slots[slot] == 'X' && occupant[slot - 1] != NO_PRODUCER)
                g_string_append_printf(text, "%17s(immediate)", "");
            else
                g_string_append_printf(text, "%17snop.%c", "", g_ascii_tolower(slots[slot]));
            g_string_append(text, slots[slot + 1] ? "\n" : " ;;\n");
        }
    }
}
