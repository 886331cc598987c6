#include "isa/constants.h"
#include "isa/disassemble.h"
#include "sim/core/machine_model.h"
#include "tests/unit/unit.h"

enum { A0 = REG_A0, A1, A2, A3, S0 = 8, CODE_LENGTH = 200 };

struct fixture {
    struct instruction code[CODE_LENGTH];
    unsigned length;
    struct code_reader reader;
    struct bundler bundler;
    struct basic_block block;
    struct schedule schedule;
};

static struct instruction instruction_at(void *context, uint64_t pc)
{
    const struct fixture *fixture = context;
    if (pc / 4 < fixture->length)
        return fixture->code[pc / 4];
    return (struct instruction){.opcode = OP_UNFETCHABLE, .length = 4, .rd = REG_SINK};
}

static bool constant_at(void *context, uint64_t block_pc G_GNUC_UNUSED, uint64_t pc, unsigned reg,
                        uint64_t *value)
{
    struct fixture *fixture = context;
    struct flow_graph *graph = flow_graph_new(&fixture->reader, 0, 4 * fixture->length);
    bool known = flow_graph_constant(graph, pc, reg, value);
    flow_graph_free(graph);
    return known;
}

static struct fixture *fixture_new(void)
{
    struct fixture *fixture = g_new0(struct fixture, 1);
    struct config config;
    config_init(&config);
    struct machine_model model = machine_model_from(&config);
    bundler_init(&fixture->bundler, &model.core);
    fixture->reader = (struct code_reader){fixture, instruction_at, constant_at};
    return fixture;
}

static void emit(struct fixture *fixture, enum opcode opcode, unsigned rd, unsigned rs1,
                 unsigned rs2, int32_t immediate)
{
    fixture->code[fixture->length++] = (struct instruction){
        .opcode = opcode, .length = 4, .rd = rd, .rs1 = rs1, .rs2 = rs2, .immediate = immediate};
}

static char *schedule(struct fixture *fixture)
{
    basic_block_read(&fixture->block, &fixture->reader, &fixture->bundler.model, 0);
    schedule_block(&fixture->schedule, &fixture->block, &fixture->bundler);
    GString *text = g_string_new(NULL);
    disassemble_block(text, &fixture->block, &fixture->schedule);
    return g_string_free(text, false);
}

static bool fits(const struct bundler *bundler, const char *letters)
{
    static const enum unit units[128] = {
        ['a'] = UNIT_ALU,    ['l'] = UNIT_LOAD,          ['m'] = UNIT_FLOAT_LOAD,
        ['s'] = UNIT_STORE,  ['i'] = UNIT_EXTEND,        ['f'] = UNIT_FLOAT,
        ['b'] = UNIT_BRANCH, ['x'] = UNIT_LONG_IMMEDIATE};
    struct demand demand = {0};
    for (; *letters; letters++)
        demand_add(&demand, units[(int)*letters]);
    return bundler_fits(bundler, &demand);
}

TEST(a_group_needs_ports_and_two_templates)
{
    g_autofree struct fixture *fixture = fixture_new();
    const struct bundler *bundler = &fixture->bundler;
    assert_true(fits(bundler, "aaaaaa")); /* MII MII */
    assert_true(fits(bundler, "llssff")); /* MMF MMF */
    assert_true(fits(bundler, "aaabbb")); /* MII BBB */
    assert_true(fits(bundler, "laffib")); /* MFI MFB */
    assert_true(fits(bundler, "llxx"));   /* MLX MLX */
    assert_false(fits(bundler, "lll"));   /* two load ports */
    assert_false(fits(bundler, "iii"));   /* two I ports */
    /* The ports would allow these. */
    assert_false(fits(bundler, "iiffb")); /* MFB has no I */
    assert_false(fits(bundler, "ffbb"));  /* MBB has no F */
}

TEST(dependent_operations_share_a_bundle_across_an_inner_stop)
{
    g_autofree struct fixture *fixture = fixture_new();
    for (int i = 0; i < 4; i++)
        emit(fixture, OP_ADD, A0, A0, A1, 0);
    g_autofree char *text = schedule(fixture);
    assert_int_equal(fixture->schedule.group_count, 4);
    assert_int_equal(fixture->schedule.bundle_count, 2);
    assert_true(strstr(text, "MI;I") || strstr(text, "M;MI"));
}

TEST(a_short_forward_branch_becomes_a_predicate)
{
    g_autofree struct fixture *fixture = fixture_new();
    emit(fixture, OP_BGE, REG_SINK, A0, A1, 8);
    emit(fixture, OP_ADD, A1, REG_ZERO, A0, 0);
    emit(fixture, OP_BNE, REG_SINK, A2, A3, -8);
    g_autofree char *text = schedule(fixture);
    assert_int_equal(fixture->block.count, 3);
    assert_non_null(strstr(text, "cmp.ge p1, a0, a1"));
    assert_non_null(strstr(text, "(!p1)  add a1, zero, a0"));
    assert_non_null(strstr(text, "(p2)   br 0x0"));
}

TEST(a_branch_over_a_divide_stays_a_branch)
{
    g_autofree struct fixture *fixture = fixture_new();
    emit(fixture, OP_BGE, REG_SINK, A0, A1, 8);
    emit(fixture, OP_DIV, A1, A1, A0, 0);
    g_free(schedule(fixture));
    assert_int_equal(fixture->block.count, 1);
}

TEST(a_constant_is_known_only_if_every_path_keeps_it)
{
    g_autofree struct fixture *fixture = fixture_new();
    emit(fixture, OP_LUI, A1, 0, 0, 0x1000);
    emit(fixture, OP_ADDI, S0, A1, 0, 5);
    emit(fixture, OP_ADDI, A2, REG_ZERO, 0, 7);
    emit(fixture, OP_MUL, A0, A0, S0, 0); /* the loop's head, at 12 */
    emit(fixture, OP_JAL, REG_RA, 0, 0, 400);
    emit(fixture, OP_ADDI, A2, A2, 0, 1);
    emit(fixture, OP_BNE, REG_SINK, A0, A3, -12);
    uint64_t value;
    assert_true(constant_at(fixture, 0, 12, S0, &value));
    assert_int_equal(value, 0x1005);
    assert_false(constant_at(fixture, 0, 12, A1, &value)); /* the call may change it */
    assert_false(constant_at(fixture, 0, 12, A2, &value));
    assert_false(constant_at(fixture, 0, 12, A3, &value)); /* an argument */
}

static void emit_random(struct fixture *fixture, GRand *random)
{
    struct instruction instruction;
    do {
        const struct instruction_row *row = &instruction_rows[g_rand_int_range(random, 0, OP_GATE)];
        instruction = instruction_decode(row->bits | (g_rand_int(random) & 0x00318180));
    } while (instruction_unit(&instruction) >= UNIT_JUMP);
    if (instruction_unit(&instruction) == UNIT_BRANCH)
        instruction.immediate = 4 * g_rand_int_range(random, 2, 4);
    fixture->code[fixture->length++] = instruction;
}

/* Every operation that reads a register comes the writer's latency after it. */
static void assert_keeps_dependences(const struct fixture *fixture)
{
    const struct schedule *schedule = &fixture->schedule;
    unsigned ready[REG_COUNT + 1] = {0};
    unsigned last_ordered = 0, last_barrier = 0;
    for (unsigned i = 0; i < schedule->operation_count; i++) {
        const struct operation *operation = &schedule->operations[i];
        const struct block_instruction *at = &fixture->block.at[operation->instruction];
        unsigned cycle = schedule->groups[operation->group].cycle;
        if (at->steps.count)
            assert_true(cycle >= ready[at->steps.operand]);
        else
            assert_true(cycle >= ready[at->instruction.rs1] && cycle >= ready[at->instruction.rs2]);
        if (operation->role == ROLE_WHOLE)
            ready[at->instruction.rd] = cycle + fixture->bundler.model.latency[operation->unit];
        if (unit_is_ordered(operation->unit)) {
            bool passes = fixture->bundler.model.loads_pass_loads &&
                          (operation->unit == UNIT_LOAD || operation->unit == UNIT_FLOAT_LOAD);
            assert_true(cycle >= (passes ? last_barrier : last_ordered));
            last_ordered = MAX(last_ordered, cycle);
            last_barrier = passes ? last_barrier : cycle;
        }
        if (unit_slot(operation->unit) == SLOT_B)
            assert_int_equal(operation->group, schedule->group_count - 1);
    }
}

TEST(random_blocks_keep_their_dependences_in_real_templates)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GRegex) bundle =
        g_regex_new("^  (MII|MI;I|MLX|MMI|M;MI|MFI|MMF|MIB|MBB|BBB|MMB|MFB) .*\n {7}.*\n {7}.*\n",
                    G_REGEX_MULTILINE, 0, NULL);
    for (int round = 0; round < 200; round++) {
        g_autofree struct fixture *fixture = fixture_new();
        fixture->bundler.model.loads_pass_loads = round % 2;
        while (fixture->length < CODE_LENGTH)
            emit_random(fixture, random);
        g_autofree char *text = schedule(fixture);
        assert_keeps_dependences(fixture);
        g_autofree char *marks = g_regex_replace(bundle, text, -1, 0, "b", 0, NULL);
        assert_int_equal(strlen(marks), fixture->schedule.bundle_count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_group_needs_ports_and_two_templates),
        cmocka_unit_test(dependent_operations_share_a_bundle_across_an_inner_stop),
        cmocka_unit_test(a_short_forward_branch_becomes_a_predicate),
        cmocka_unit_test(a_branch_over_a_divide_stays_a_branch),
        cmocka_unit_test(a_constant_is_known_only_if_every_path_keeps_it),
        cmocka_unit_test(random_blocks_keep_their_dependences_in_real_templates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
