#include "sim/code/guest_code.h"

static bool read_half(const struct guest_code *code, uint64_t address, uint16_t *half)
{
    if (address % 2 || !address_space_page_has(code->space, address, PAGE_EXECUTE) ||
        (code->subset && address - code->subset->range.address >= code->subset->range.size))
        return false;
    memcpy(half, code->space->base + address, sizeof *half);
    return true;
}

static int32_t marker_operand(const struct program *program, const struct marker *marker)
{
    unsigned count;
    switch (marker->kind) {
    case MARKER_GATE:
        return (int32_t)(marker->target - marker->address);
    case MARKER_SPAWN:
        return (int32_t)(marker - program_markers(program, &count));
    case MARKER_JOIN:
    case MARKER_CANCEL:
        return (int32_t)marker->point;
    default:
        return (int32_t)marker->region;
    }
}

static struct instruction marker_instruction(const struct program *program,
                                             const struct marker *marker)
{
    static const uint8_t opcodes[] = {
        [MARKER_GATE] = OP_GATE,
        [MARKER_REGION_BEGIN] = OP_REGION_BEGIN,
        [MARKER_REGION_END] = OP_REGION_END,
        [MARKER_SPAWN] = OP_SPAWN,
        [MARKER_JOIN] = OP_JOIN,
        [MARKER_CANCEL] = OP_CANCEL,
    };
    return (struct instruction){
        .opcode = opcodes[marker->kind],
        .length = MARKER_BYTES,
        .rd = REG_SINK,
        .immediate = marker_operand(program, marker),
    };
}

/* Loads, stores and moves need only the registers, and so does saving them across a call. */
static bool subset_lacks(const struct code_subset *subset, enum opcode opcode)
{
    if ((opcode >= OP_FSGNJ_S && opcode <= OP_FSGNJX_S) ||
        (opcode >= OP_FSGNJ_D && opcode <= OP_FSGNJX_D))
        return false;
    bool converts = opcode == OP_FCVT_S_D || opcode == OP_FCVT_D_S;
    bool is_single = converts || (opcode >= OP_FMADD_S && opcode <= OP_FCVT_S_LU);
    bool is_double = converts || (opcode >= OP_FMADD_D && opcode <= OP_FCVT_D_LU);
    return (is_single && !subset->has_single) || (is_double && !subset->has_double);
}

static struct instruction instruction_at(void *context, uint64_t pc)
{
    const struct guest_code *code = context;
    uint16_t low, high = 0;
    if (!read_half(code, pc, &low) ||
        (instruction_length(low) == 4 && !read_half(code, pc + 2, &high)))
        return (struct instruction){.opcode = OP_UNFETCHABLE, .length = 2, .rd = REG_SINK};

    struct instruction instruction = instruction_decode((uint32_t)high << 16 | low);
    if (code->subset ? subset_lacks(code->subset, instruction.opcode)
                     : instruction.opcode == OP_COPROC_ABORT)
        return (struct instruction){
            .opcode = OP_ILLEGAL, .length = instruction.length, .rd = REG_SINK};
    bool is_hint = !code->subset && instruction.opcode == OP_SLTI && instruction.rd == REG_SINK;
    const struct marker *marker = is_hint ? program_marker_at(code->program, pc) : NULL;
    if (marker && marker->kind >= MARKER_ROI_BEGIN) {
        instruction.opcode = code->reads_roi_marks ? OP_BOUNDARY : OP_SLTI;
        return instruction;
    }
    return marker ? marker_instruction(code->program, marker) : instruction;
}

static bool constant_at(void *context, uint64_t block_pc, uint64_t pc, unsigned reg,
                        uint64_t *value)
{
    struct guest_code *code = context;
    const struct function_symbol *function = program_function_at(code->program, pc);
    if (!function || function != code->function) {
        guest_code_forget(code);
        code->function = function;
        code->flow = function ? flow_graph_new(&code->reader, function->address,
                                               function->address + function->size)
                              : flow_graph_new(&code->reader, block_pc, pc + 1);
    }
    return flow_graph_constant(code->flow, pc, reg, value);
}

void guest_code_init(struct guest_code *code, const struct address_space *space,
                     struct program *program)
{
    *code = (struct guest_code){
        .reader = {code, instruction_at, constant_at}, .space = space, .program = program};
}

void guest_code_forget(struct guest_code *code)
{
    flow_graph_free(code->flow);
    code->flow = NULL;
    code->function = NULL;
}
