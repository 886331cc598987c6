#include "isa/constants.h"

#include "isa/semantics.h"

#include <glib.h>

enum {
    NONE = -1,
    /* Definitions to look at for one answer. The longest constant takes 8 instructions. */
    DEFINITION_BUDGET = 32,
    /* sp, gp, tp and s0 to s11 */
    CALLEE_SAVED = 0x0ffc031c,
};

struct node {
    struct instruction instruction;
    uint64_t pc;
    int first_jump_here; /* heads the list of branches to this instruction */
    int next_jump;
    unsigned visit;
};

struct flow_graph {
    GArray *nodes;
    int first_indirect_jump;
    unsigned visit;
    unsigned budget;
};

static struct node *node_at(const struct flow_graph *graph, int index)
{
    return &g_array_index(graph->nodes, struct node, index);
}

static int compare_pc(const void *pc, const void *node)
{
    uint64_t wanted = *(const uint64_t *)pc;
    uint64_t found = ((const struct node *)node)->pc;
    return (wanted > found) - (wanted < found);
}

static int index_of(const struct flow_graph *graph, uint64_t pc)
{
    const struct node *first = node_at(graph, 0);
    const struct node *found = bsearch(&pc, first, graph->nodes->len, sizeof *first, compare_pc);
    return found ? (int)(found - first) : NONE;
}

static bool is_call(const struct instruction *instruction)
{
    return instruction_unit(instruction) == UNIT_JUMP && instruction->rd != REG_SINK;
}

static bool falls_through(const struct instruction *instruction)
{
    return is_call(instruction) ||
           (instruction->opcode != OP_JAL && instruction->opcode != OP_JALR);
}

static void link_jump(struct flow_graph *graph, int index)
{
    struct node *jump = node_at(graph, index);
    enum unit unit = instruction_unit(&jump->instruction);
    if ((unit != UNIT_BRANCH && unit != UNIT_JUMP) || is_call(&jump->instruction))
        return;
    int *list = &graph->first_indirect_jump;
    if (jump->instruction.opcode != OP_JALR) {
        int target = index_of(graph, jump->pc + jump->instruction.immediate);
        if (target == NONE)
            return;
        list = &node_at(graph, target)->first_jump_here;
    } else if (jump->instruction.rs1 == REG_RA) {
        return;
    }
    jump->next_jump = *list;
    *list = index;
}

struct flow_graph *flow_graph_new(const struct code_reader *code, uint64_t start, uint64_t end)
{
    struct flow_graph *graph = g_new0(struct flow_graph, 1);
    graph->nodes = g_array_new(false, false, sizeof(struct node));
    graph->first_indirect_jump = NONE;
    uint64_t pc = start;
    struct node node = {.first_jump_here = NONE, .next_jump = NONE};
    do {
        node.instruction = code->instruction_at(code->context, pc);
        node.pc = pc;
        g_array_append_val(graph->nodes, node);
        pc += node.instruction.length;
    } while (pc < end && node.instruction.opcode != OP_UNFETCHABLE);
    for (int i = 0; i < (int)graph->nodes->len; i++)
        link_jump(graph, i);
    return graph;
}

void flow_graph_free(struct flow_graph *graph)
{
    if (!graph)
        return;
    g_array_unref(graph->nodes);
    g_free(graph);
}

static void push_unvisited(struct flow_graph *graph, GArray *stack, int index)
{
    if (node_at(graph, index)->visit != graph->visit)
        g_array_append_val(stack, index);
    node_at(graph, index)->visit = graph->visit;
}

/* Code that nothing else reaches is taken to be a case of a jump table. */
static void push_predecessors(struct flow_graph *graph, GArray *stack, int index)
{
    int jump = node_at(graph, index)->first_jump_here;
    if (falls_through(&node_at(graph, index - 1)->instruction))
        push_unvisited(graph, stack, index - 1);
    else if (jump == NONE)
        jump = graph->first_indirect_jump;
    for (; jump != NONE; jump = node_at(graph, jump)->next_jump)
        push_unvisited(graph, stack, jump);
}

/* Adds the definitions of `reg` that reach `use`; false if a value from outside does. */
static bool find_definitions(struct flow_graph *graph, int use, unsigned reg, GArray *definitions)
{
    if (use == 0)
        return false;
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(int));
    graph->visit++;
    push_predecessors(graph, stack, use);
    while (stack->len) {
        int index = g_array_index(stack, int, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        const struct instruction *instruction = &node_at(graph, index)->instruction;
        if (instruction->rd == reg)
            g_array_append_val(definitions, index);
        else if (index == 0 || (is_call(instruction) && !((uint64_t)CALLEE_SAVED >> reg & 1)))
            return false;
        else
            push_predecessors(graph, stack, index);
    }
    return definitions->len > 0;
}

static bool constant_before(struct flow_graph *graph, int use, unsigned reg, uint64_t *value)
{
    *value = 0;
    if (reg == REG_ZERO)
        return true;
    g_autoptr(GArray) definitions = g_array_new(false, false, sizeof(int));
    if (!find_definitions(graph, use, reg, definitions))
        return false;
    for (unsigned i = 0; i < definitions->len; i++) {
        int index = g_array_index(definitions, int, i);
        const struct node *node = node_at(graph, index);
        uint64_t a, b, result;
        if (graph->budget == 0 || index == use ||
            !meaning_evaluate(&node->instruction, node->pc, 0, 0, &result))
            return false;
        graph->budget--;
        if (!constant_before(graph, index, node->instruction.rs1, &a) ||
            !constant_before(graph, index, node->instruction.rs2, &b))
            return false;
        meaning_evaluate(&node->instruction, node->pc, a, b, &result);
        if (i > 0 && result != *value)
            return false;
        *value = result;
    }
    return true;
}

bool flow_graph_constant(struct flow_graph *graph, uint64_t pc, unsigned reg, uint64_t *value)
{
    int use = index_of(graph, pc);
    graph->budget = DEFINITION_BUDGET;
    return use != NONE && constant_before(graph, use, reg, value);
}
