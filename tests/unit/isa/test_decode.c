#include "isa/disassemble.h"
#include "tests/unit/unit.h"

static void assert_decodes(uint32_t bits, const char *expected)
{
    struct instruction instruction = instruction_decode(bits);
    g_autoptr(GString) text = g_string_new(NULL);
    disassemble_instruction(text, &instruction, 0x10000);
    assert_string_equal(text->str, expected);
}

/* The encodings follow the formats of the RISC-V specification. */
TEST(every_format_gives_its_operands)
{
    assert_decodes(0x00c58533, "add a0, a1, a2");
    assert_decodes(0x80058513, "addi a0, a1, -2048");
    assert_decodes(0xfea5bc23, "sd a0, -8(a1)");
    assert_decodes(0xfeb50ee3, "beq a0, a1, 0xfffc");
    assert_decodes(0x7ffff0ef, "jal ra, 0x10fffe");
    assert_decodes(0xfffff537, "lui a0, 0xfffff");
    assert_decodes(0x43f5d513, "srai a0, a1, 63");
    assert_decodes(0x6ac59543, "fmadd.d fa0, fa1, fa2, fa3, rtz");
    assert_decodes(0x06b6352f, "amoadd.d a0, a1, (a2)");
    assert_decodes(0x0021d573, "csrrwi a0, 0x2, 3");
    assert_decodes(0x0ab5000b, "resteer a0, a1");
}

TEST(a_compressed_instruction_decodes_to_the_one_it_stands_for)
{
    assert_decodes(0x8082, "jalr zero, 0(ra)");
    assert_decodes(0x1141, "addi sp, sp, -16");
    assert_decodes(0x7139, "addi sp, sp, -64");
    assert_decodes(0xe406, "sd ra, 8(sp)");
    assert_decodes(0x2108, "fld fa0, 0(a0)");
    assert_decodes(0xbffd, "jal zero, 0xfffe");
}

TEST(reserved_encodings_are_illegal)
{
    assert_decodes(0x0000, "illegal");
    assert_decodes(0xffffffff, "illegal");
    assert_decodes(0x8002, "illegal");     /* c.jr with no register */
    assert_decodes(0x6101, "illegal");     /* c.addi16sp of 0 */
    assert_decodes(0x0205151b, "illegal"); /* slliw by 32 */
    assert_decodes(0x02b55553, "illegal"); /* fadd.d with rounding mode 5 */
    assert_decodes(0x30200073, "illegal"); /* mret */
}

TEST(no_row_hides_another)
{
    for (unsigned opcode = 0; opcode < OP_GATE; opcode++)
        assert_int_equal(instruction_decode(instruction_rows[opcode].bits).opcode, opcode);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_its_operands),
        cmocka_unit_test(a_compressed_instruction_decodes_to_the_one_it_stands_for),
        cmocka_unit_test(reserved_encodings_are_illegal),
        cmocka_unit_test(no_row_hides_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
