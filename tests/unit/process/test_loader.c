#include "tests/unit/process/fixture.h"

#include <string.h>

static void assert_refused(struct program *program, GError *error, const char *cause)
{
    assert_null(program);
    if (!strstr(error->message, cause) || strchr(error->message, '\n'))
        fail_msg("\"%s\" is not one line with \"%s\"", error->message, cause);
    g_error_free(error);
}

static void assert_image_refused(const struct image *image, size_t size, const char *cause)
{
    GError *error = NULL;
    struct program *program = image_open(image, size, &error);
    assert_refused(program, error, cause);
}

static void assert_path_refused(const char *path, const char *cause)
{
    GError *error = NULL;
    struct program *program = program_open(path, &error);
    assert_refused(program, error, cause);
}

#define REFUSED(field, value, cause)                                                               \
    do {                                                                                           \
        struct image damaged = image_new();                                                        \
        damaged.field = (value);                                                                   \
        assert_image_refused(&damaged, sizeof damaged, cause);                                     \
    } while (0)

TEST(what_is_not_an_executable_is_refused_by_name)
{
    assert_path_refused("absent\nprogram", "absent program: No such file");
    assert_path_refused(".", ".: is a directory");
    assert_path_refused("/dev/null", "not a regular file");
    struct image image = image_new();
    assert_image_refused(&image, 0, "empty");
    memcpy(&image, "#!", sizeof "#!");
    assert_image_refused(&image, sizeof image, "script");
    REFUSED(header.e_ident[1], 'X', "not an ELF");
    REFUSED(header.e_type, ET_REL, "relocatable object");
    REFUSED(header.e_type, ET_CORE, "not an executable");
}

TEST(a_file_cut_anywhere_is_refused)
{
    struct image image = image_new();
    for (size_t size = 1; size < sizeof image; size++)
        assert_image_refused(&image, size, "cut short");
}

TEST(programs_for_other_systems_are_refused)
{
    REFUSED(header.e_machine, EM_X86_64, "x86-64");
    REFUSED(header.e_machine, 999, "not RISC-V");
    REFUSED(header.e_ident[EI_CLASS], ELFCLASS32, "32-bit");
    REFUSED(segments[2].p_type, PT_INTERP, "dynamically linked");
}

TEST(wild_segments_are_refused)
{
    REFUSED(segments[1].p_vaddr, IMAGE_BASE + 8, "overlap");
    REFUSED(segments[1].p_vaddr, UINT64_MAX - 8, "outside the address space");
    REFUSED(segments[1].p_memsz, UINT64_MAX, "outside the address space");
    REFUSED(segments[0].p_memsz, 1, "larger in the file");
    REFUSED(segments[0].p_offset, UINT64_MAX, "cut short");
    REFUSED(header.e_entry, DATA_ADDRESS, "entry point");
}

TEST(bad_marker_tables_are_refused)
{
    REFUSED(markers[1].record.format, MARKER_THREAD_FORMAT + 1, "format 3");
    REFUSED(markers[1].record.size, 0, "malformed record at byte 40");
    REFUSED(markers[3].record.size, 48, "malformed record");
    REFUSED(markers[0].file[7], 'x', "malformed record");
    REFUSED(markers[0].record.kind, 9, "unknown kind");
    REFUSED(markers[0].record.kind, MARKER_REGION_BEGIN, "no marker instruction");
    REFUSED(markers[0].record.address, DATA_ADDRESS, "no marker instruction");
    REFUSED(markers[1].record.target, DATA_ADDRESS, "leads outside");
}

GUEST_TEST(markers_of_one_source_location_share_a_region)
{
    unsigned count;
    const struct region *regions = program_regions(guest->program, &count);
    const struct marker *gate = program_marker_at(guest->program, CODE_ADDRESS);
    assert_int_equal(count, 2);
    assert_int_equal(gate->target, CODE_ADDRESS + 16);
    assert_int_equal(program_marker_at(guest->program, CODE_ADDRESS + 8)->region, gate->region);
    assert_int_equal(regions[gate->region].scheme, SCHEME_SPICE);
    assert_int_equal(regions[gate->region].source.line, 10);
    assert_string_equal(regions[gate->region].source.file, "list.c");
    assert_null(program_marker_at(guest->program, CODE_ADDRESS + 16));
}

TEST(records_of_discarded_code_are_ignored)
{
    struct image image = image_new();
    image.markers[3].record.address = 0;
    struct program *program = image_open(&image, sizeof image, NULL);
    unsigned count;
    program_regions(program, &count);
    assert_int_equal(count, 1);
    program_close(program);
}

GUEST_TEST(an_address_gets_the_plainest_name_that_covers_it)
{
    struct program *program = guest->program;
    assert_string_equal(program_function_at(program, CODE_ADDRESS + 12)->name, "walk");
    assert_null(program_function_at(program, CODE_ADDRESS + 16));
    assert_string_equal(program_function_at(program, CODE_ADDRESS + 28)->name, "label");
    assert_null(program_function_at(program, CODE_ADDRESS + 32));
    assert_int_equal(program_function_named(program, "__walk")->address, CODE_ADDRESS);
    assert_null(program_function_named(program, "absent"));
    assert_null(program_source_line(program, CODE_ADDRESS).file);
}

GUEST_TEST(a_segment_without_file_bytes_is_zeros)
{
    assert_true(address_space_allows(&guest->space, DATA_ADDRESS, SCRATCH_SIZE, PAGE_WRITE));
    assert_int_equal(guest_word(guest, DATA_ADDRESS), 0);
}

GUEST_TEST(the_first_stack_follows_the_abi)
{
    uint64_t sp = guest->hart.reg[REG_SP];
    const char *memory = (char *)guest->space.base;
    assert_int_equal(sp % 16, 0);
    assert_int_equal(guest_word(guest, sp), 2);
    assert_string_equal(memory + guest_word(guest, sp + 8), "program");
    assert_string_equal(memory + guest_word(guest, sp + 16), "first");
    assert_int_equal(guest_word(guest, sp + 24), 0);
    assert_string_equal(memory + guest_word(guest, sp + 32), "NAME=value");
    uint64_t entry = sp + 48;
    while (guest_word(guest, entry) != AT_PHDR)
        entry += 16;
    assert_int_equal(guest_word(guest, entry + 8), IMAGE_BASE + offsetof(struct image, segments));
}

TEST(a_position_independent_program_moves_with_its_markers_and_symbols)
{
    struct image image = image_new();
    image.header.e_type = ET_DYN;
    struct guest *guest = guest_start(&image, MEGABYTE);
    uint64_t pc = guest->hart.pc;
    assert_int_not_equal(pc, CODE_ADDRESS);
    assert_int_equal((uint32_t)guest_word(guest, pc), image.code[0]);
    assert_int_equal(program_marker_at(guest->program, pc)->target, pc + 16);
    assert_int_equal(program_function_named(guest->program, "walk")->address, pc);
    guest_free(guest);
}

TEST(a_program_larger_than_the_memory_limit_does_not_start)
{
    struct image image = image_new();
    image.segments[1].p_memsz = MEGABYTE;
    struct guest *guest = guest_start(&image, MEGABYTE);
    assert_null(guest->process);
    guest_free(guest);
}

TEST(random_damage_gives_a_program_or_an_error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 5000; round++) {
        struct image image = image_new();
        for (int i = 0; i < 3; i++)
            ((uint8_t *)&image)[g_rand_int(random) % sizeof image] = g_rand_int(random);
        g_autoptr(GError) error = NULL;
        struct program *program = image_open(&image, sizeof image, &error);
        assert_true((program == NULL) == (error != NULL));
        if (program) {
            program_function_at(program, CODE_ADDRESS);
            program_source_line(program, CODE_ADDRESS);
        }
        program_close(program);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_not_an_executable_is_refused_by_name),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(programs_for_other_systems_are_refused),
        cmocka_unit_test(wild_segments_are_refused),
        cmocka_unit_test(bad_marker_tables_are_refused),
        WITH_GUEST(markers_of_one_source_location_share_a_region),
        cmocka_unit_test(records_of_discarded_code_are_ignored),
        WITH_GUEST(an_address_gets_the_plainest_name_that_covers_it),
        WITH_GUEST(a_segment_without_file_bytes_is_zeros),
        WITH_GUEST(the_first_stack_follows_the_abi),
        cmocka_unit_test(a_position_independent_program_moves_with_its_markers_and_symbols),
        cmocka_unit_test(a_program_larger_than_the_memory_limit_does_not_start),
        cmocka_unit_test(random_damage_gives_a_program_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
