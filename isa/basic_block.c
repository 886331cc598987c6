#include "isa/basic_block.h"

/* The most that one more step of reading can add: a predicated run, or a multiway branch. */
enum { MOST_ADDED_INSTRUCTIONS = 17, MOST_ADDED_OPERATIONS = 17 };

/* IA-64 shifts left by up to 4 and adds in one ALU operation. */
enum { SHIFT_AND_ADD_REACH = 4 };

static void add_step(struct multiply_steps *steps, bool shift)
{
    if (steps->count < MULTIPLY_MAX_STEPS)
        steps->shifts |= shift << steps->count;
    steps->count++;
}

/* Horner's rule over the digits of a constant: `ones` has its +1 digits and `minus` its -1s. */
static struct multiply_steps horner_steps(uint64_t ones, uint64_t minus)
{
    struct multiply_steps steps = {0};
    int above = -1;
    for (int bit = 63; bit >= 0; bit--) {
        if (!((ones | minus) >> bit & 1))
            continue;
        bool subtracts = minus >> bit & 1;
        if (above >= 0 && (subtracts || above - bit > SHIFT_AND_ADD_REACH))
            add_step(&steps, true);
        if (above >= 0 || subtracts)
            add_step(&steps, false);
        above = bit;
    }
    if (above > 0 || steps.count == 0)
        add_step(&steps, above > SHIFT_AND_ADD_REACH);
    return steps;
}

static struct multiply_steps cheapest_steps(uint64_t constant)
{
    /* 3c - c, bit by bit and halved, is the signed-digit form with the fewest digits. */
    unsigned __int128 once = constant;
    unsigned __int128 thrice = 3 * once;
    struct multiply_steps binary = horner_steps(constant, 0);
    struct multiply_steps signed_digits =
        horner_steps((thrice & ~once) >> 1, (once & ~thrice) >> 1);
    return binary.count <= signed_digits.count ? binary : signed_digits;
}

static struct multiply_steps multiply_steps_for(const struct basic_block *block,
                                                const struct instruction *multiply,
                                                const struct code_reader *code,
                                                const struct core_model *model)
{
    const uint8_t sources[] = {multiply->rs2, multiply->rs1};
    uint64_t start = block->count ? block->at[0].pc : block->end;
    for (int i = 0; i < 2; i++) {
        uint64_t constant;
        if (!code->constant_at(code->context, start, block->end, sources[i], &constant))
            continue;
        if (multiply->opcode == OP_MULW)
            constant = (int32_t)constant;
        struct multiply_steps steps = cheapest_steps(constant);
        steps.operand = sources[1 - i];
        if (steps.count <= MULTIPLY_MAX_STEPS &&
            steps.count * model->latency[UNIT_ALU] < model->latency[UNIT_MULTIPLY])
            return steps;
    }
    return (struct multiply_steps){0};
}

static struct block_instruction *append(struct basic_block *block, struct instruction instruction)
{
    struct block_instruction *added = &block->at[block->count++];
    *added = (struct block_instruction){.instruction = instruction, .pc = block->end};
    block->end += instruction.length;
    return added;
}

static bool is_simple(const struct instruction *instruction)
{
    switch (instruction_unit(instruction)) {
    case UNIT_ALU:
    case UNIT_LONG_IMMEDIATE:
    case UNIT_SHIFT:
    case UNIT_EXTEND:
    case UNIT_VARIABLE_SHIFT:
    case UNIT_LOAD:
    case UNIT_STORE:
        return true;
    default:
        return instruction->opcode == OP_FSGNJ_S || instruction->opcode == OP_FSGNJ_D ||
               instruction->opcode == OP_FSGNJN_S || instruction->opcode == OP_FSGNJN_D;
    }
}

/* How many instructions the branch at `pc` would predicate; 0 if it has to stay a branch. */
static unsigned predicated_run(const struct instruction *branch, uint64_t pc,
                               const struct code_reader *code, const struct core_model *model)
{
    if (instruction_unit(branch) != UNIT_BRANCH)
        return 0;
    int32_t offset = branch->length;
    unsigned count = 0;
    for (; offset < branch->immediate && count < model->predication_limit; count++) {
        struct instruction skipped = code->instruction_at(code->context, pc + offset);
        if (!is_simple(&skipped))
            return 0;
        offset += skipped.length;
    }
    return offset == branch->immediate ? count : 0;
}

static void append_multiway(struct basic_block *block, const struct code_reader *code,
                            const struct core_model *model)
{
    for (unsigned ways = 1; ways < model->branch_ports && ways < model->issue_width; ways++) {
        const struct block_instruction *last = &block->at[block->count - 1];
        /* What follows the branch of a one-block loop would only take slots from the loop. */
        uint64_t target = last->pc + last->instruction.immediate;
        if (instruction_unit(&last->instruction) != UNIT_BRANCH || target == block->at[0].pc)
            return;
        struct instruction next = code->instruction_at(code->context, block->end);
        bool plain_jump = next.opcode == OP_JAL && next.rd == REG_SINK;
        if (!plain_jump && (instruction_unit(&next) != UNIT_BRANCH ||
                            predicated_run(&next, block->end, code, model)))
            return;
        append(block, next);
    }
}

void basic_block_read(struct basic_block *block, const struct code_reader *code,
                      const struct core_model *model, uint64_t pc)
{
    block->count = 0;
    block->end = pc;
    unsigned operations = 0;
    while (block->count + MOST_ADDED_INSTRUCTIONS <= BLOCK_MAX_INSTRUCTIONS &&
           operations + MOST_ADDED_OPERATIONS <= BLOCK_MAX_OPERATIONS) {
        struct instruction next = code->instruction_at(code->context, block->end);
        /* A wrong thread may find no code where a later mapping puts some: keep that apart. */
        if (next.opcode == OP_UNFETCHABLE && block->count)
            return;
        struct multiply_steps steps = {0};
        if ((next.opcode == OP_MUL || next.opcode == OP_MULW) && !model->is_unbundled)
            steps = multiply_steps_for(block, &next, code, model);
        unsigned run = predicated_run(&next, block->end, code, model);

        struct block_instruction *added = append(block, next);
        added->steps = steps;
        added->predicates = run;
        for (unsigned i = 0; i < run; i++)
            append(block, code->instruction_at(code->context, block->end));

        enum unit unit = instruction_unit(&next);
        if (!run && (unit == UNIT_BRANCH || unit == UNIT_JUMP || unit == UNIT_SYSTEM)) {
            append_multiway(block, code, model);
            return;
        }
        operations +=
            1 + run + steps.count + (unit == UNIT_TO_INTEGER || unit == UNIT_FROM_INTEGER);
    }
}
