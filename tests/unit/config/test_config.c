#include "sim/config/key.h"
#include "tests/unit/unit.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

static struct config defaults(void)
{
    struct config config;
    config_init(&config);
    return config;
}

static bool load_text(struct config *config, const char *text, GError **error)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("machine-XXXXXX", &path, NULL);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
    bool loaded = config_load(config, path, error);
    g_unlink(path);
    return loaded;
}

static void expect_machine(const char *text, struct config expected)
{
    struct config config = {0};
    g_autoptr(GError) error = NULL;
    if (!load_text(&config, text, &error))
        fail_msg("%s\nwas refused: %s", text, error->message);
    assert_memory_equal(&config, &expected, sizeof config);
}

/* Consumes the error. In the pattern, * stands for any text. */
static void expect_error(bool succeeded, GError **error, const char *pattern)
{
    assert_false(succeeded);
    const char *message = *error ? (*error)->message : "";
    if (!g_pattern_match_simple(pattern, message) || strchr(message, '\n'))
        fail_msg("\"%s\" is not one line like \"%s\"", message, pattern);
    g_clear_error(error);
}

static void expect_refusal(const char *text, const char *pattern)
{
    struct config config = {0};
    GError *error = NULL;
    expect_error(load_text(&config, text, &error), &error, pattern);
    assert_memory_equal(&config, &(struct config){0}, sizeof config);
}

TEST(the_default_preset_is_the_published_machine)
{
    struct config config = {0};
    assert_true(config_load(&config, "itanium2-cmp", NULL));
    assert_true(config_validate(&config, NULL));
    assert_int_equal(config.cores, 4);
    assert_int_equal(config.l3_size, 1572864);
    assert_int_equal(config.memory_latency, 141);
}

TEST(files_mean_the_same_however_they_are_saved)
{
    const char *const files[] = {
        "cores: 2\nl2:\n  size: 512KB\n",
        "\357\273\277cores: 2\r\nl2:\r\n  size: 512 KiB\r\n",
        "l2.size: 512kb # dotted\ncores: '2'\nextends: itanium2-cmp\nformat: 1",
        "---\ncores: 2.0\nl2: {size: 0.5MB}\nl3:\n#  size: 3MB\n---\n",
        "{\n\t\"cores\":2,\n\t\"l2\": {\"size\": 524288}\n}\n",
        "cores: 2\nl2.size: 0x80000\nl1i: &l1 {ways: 4}\nl1d: *l1\nmemory.latency: 141 cycles",
    };
    struct config expected = defaults();
    expected.cores = 2;
    expected.l2_size = 524288;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        expect_machine(files[i], expected);
}

TEST(a_file_without_keys_changes_nothing)
{
    expect_machine("---\n# cores: 2\n", defaults());
    expect_machine("{}", defaults());
}

TEST(a_bad_file_is_refused_with_its_line_and_cause)
{
    const char *const cases[][2] = {
        {"cores: 2\nl2:\n  szie: 1MB", "*:3: unknown key 'l2.szie'; the nearest is 'l2.size'"},
        {"\nmemroy:\n  latency: 9", "*:2: unknown key 'memroy.latency'*'memory.latency'"},
        {"issue_width: 2", "*:1: unknown key 'issue_width'*'core.issue_width'"},
        {"Cores: 2", "*:1: unknown key 'Cores'*'cores'"},
        {"extend: itanium2-cmp", "*:1: unknown key 'extend'*'extends'"},
        {"cores: 2\ncores: 2", "*:2: duplicate key 'cores'*line 1"},
        {"l2.ways: 2\nl2:\n  ways: 4", "*:3: duplicate key 'l2.ways'*line 1"},
        {"l2: {ways: 2}\nl2: {banks: 4}", "*:2: duplicate key 'l2'*line 1"},
        {"", "*: the file is empty"},
        {"l2: 512KB", "*:1: 'l2' is a section*'l2.size'"},
        {"cores: [2, 4]", "*:1: cores takes a single value*"},
        {"cores:", "*:1: cores must be a whole number from 1 to 64, not ''"},
        {"cores: |\n  2\n  4\n", "*:1: cores must be*"},
        {"cores: \"2\\0\"", "*:1: *NUL*"},
        {"[a]: 2", "*:1: a key must be a name*"},
        {"extends: pentium", "*:1: unknown preset 'pentium'*itanium2-cmp*"},
        {"format: 2", "*:1: format is '2'*format 1"},
        {"cores=2", "*:1: expected lines of the form*"},
        {"l2:\n\tsize: 1MB", "*:2: not valid YAML*not tabs"},
        {"cores: 2\n# caf\351 au lait\n", "*: not UTF-8 text*at byte 15"},
        {"cores: *nothing", "*:1: not valid YAML*alias, in 'cores: ?nothing'"},
        {"cores: 2\n---\ncores: 4", "*:3: a second document*"},
        {"l2: &self {size: *self}", "*:1: l2.size takes a single value*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_refusal(cases[i][0], cases[i][1]);
}

TEST(a_file_past_a_limit_is_refused)
{
    g_autofree char *large = g_strnfill((1 << 20) + 1, '#');
    expect_refusal(large, "*at most 1 MB");
    expect_machine(large + 1, defaults());
    g_autofree char *deep = g_strnfill(1 << 20, '[');
    expect_refusal(deep, "*:1: nested more than 8 deep");
    g_autoptr(GString) wide = g_string_new(NULL);
    for (int i = 0; i < 50000; i++)
        g_string_append_printf(wide, "- &a%d x\n", i);
    expect_refusal(wide->str, "*more than 10000 keys and values");
}

TEST(an_unreadable_path_is_named)
{
    struct config config;
    GError *error = NULL;
    expect_error(config_load(&config, "itanium3", &error), &error,
                 "itanium3: no such file or preset*itanium2-cmp*");
    expect_error(config_load(&config, ".", &error), &error, ".: Is a directory");
}

TEST(assignments_take_units_and_truth_words)
{
    struct config config = defaults();
    assert_true(config_set(&config, "l3.size = 1.5 mib", NULL));
    assert_int_equal(config.l3_size, 1572864);
    assert_true(config_set(&config, "process.memory=8G", NULL));
    assert_int_equal(config.process_memory, 8589934592);
    assert_true(config_set(&config, "l1d.line=32B", NULL));
    assert_int_equal(config.l1d_line, 32);
    assert_true(config_set(&config, "speculation.enabled=Off", NULL));
    assert_int_equal(config.speculation_enabled, 0);
}

TEST(a_bad_assignment_names_the_key_and_changes_nothing)
{
    const char *const cases[][2] = {
        {"cores", "'cores' is not of the form KEY=VALUE"},
        {"coers=2", "unknown key 'coers'*'cores'"},
        {"extends=itanium2-cmp", "'extends' belongs in a machine file"},
        {"cores=0", "cores must be*from 1 to 64, not '0'"},
        {"cores=65", "cores must be*"},
        {"cores=-1", "cores must be*"},
        {"cores=2.5", "cores must be*"},
        {"cores=nan", "cores must be*"},
        {"cores=2KB", "cores must be*"},
        {"cores=18446744073709551618", "cores must be*"},
        {"branch.taken_penalty=", "branch.taken_penalty must be*"},
        {"branch.taken_penalty=cycles", "branch.taken_penalty must be*"},
        {"branch.taken_penalty=5ns", "branch.taken_penalty must be*"},
        {"l2.size=1,5MB", "l2.size must be*to 64MB, not '1,5MB'"},
        {"l2.size=0.3KB", "l2.size must be a whole number of bytes*"},
        {"l2.line=96", "l2.line must be a power-of-two*"},
        {"l2.banks=3", "l2.banks must be a power of two*"},
        {"speculation.enabled=2", "speculation.enabled must be true or false*"},
        {"core.model=1", "core.model must be in-order or out-of-order, not '1'"},
        {"cores=unlimited", "cores must be a whole number from 1 to 64, not*"},
        {"spmt.spawn_depth=65", "spmt.spawn_depth must be*to 64, which is unlimited, not '65'"},
    };
    const struct config before = defaults();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct config config = before;
        GError *error = NULL;
        expect_error(config_set(&config, cases[i][0], &error), &error, cases[i][1]);
        assert_memory_equal(&config, &before, sizeof config);
    }
}

TEST(rules_between_keys_name_every_key)
{
    const char *const cases[][2] = {
        {"l1i.ways=3", "l1i.size (16384)*l1i.ways (3)*l1i.line (64)*16512"},
        {"l1d.size=128", "l1d.size (128)*l1d.ways (4)*l1d.line (64)*256"},
        {"l2.size=1000", "l2.size*l2.ways*l2.line*1024"},
        {"l3.size=1MB", "l3.size*l3.ways*l3.line*"},
        {"l1i.line=256", "l1i.line (256) must not exceed l2.line (128)"},
        {"l1d.line=256", "l1d.line (256) must not exceed l2.line (128)"},
        {"l3.line=64", "l3.line (64) must equal l2.line (128)"},
        {"bus.width=256", "bus.width (256) must not exceed l2.line (128)"},
        {"core.model=out-of-order", "*not modelled*core.model*l1d.shared*"},
        {"l1d.shared=true", "*not modelled*l1d.shared*core.model*"},
        {"core.issue_width=7", "core.issue_width (7) must not exceed 6 in order"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct config config = defaults();
        GError *error = NULL;
        assert_true(config_set(&config, cases[i][0], NULL));
        expect_error(config_validate(&config, &error), &error, cases[i][1]);
    }
}

TEST(a_shared_l1_answers_to_no_other_cache_and_holds_two_lines)
{
    struct config config = {0};
    GError *error = NULL;
    assert_true(config_load(&config, "spmt-ooo", NULL));
    assert_true(config_set(&config, "l1d.line=256", NULL));
    assert_true(config_validate(&config, NULL));
    config.l1d_ways = 1;
    config.l1d_size = 256;
    expect_error(config_validate(&config, &error), &error, "*l1d.size (256)*twice l1d.line (256)");
}

TEST(sets_need_not_be_a_power_of_two)
{
    struct config config = defaults();
    assert_true(config_set(&config, "l2.size=3KB", NULL));
    assert_true(config_validate(&config, NULL));
}

TEST(printed_machines_load_back_at_both_ends_of_every_range)
{
    struct config machines[] = {defaults(), defaults(), defaults()};
    for (const struct key *key = key_table; key < key_table + KEY_ROWS; key++) {
        key_put(key, &machines[1], key->least);
        key_put(key, &machines[2], key->greatest);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        g_autofree char *yaml = config_to_yaml(&machines[i]);
        expect_machine(yaml, machines[i]);
        json_auto_t *json = config_to_json(&machines[i]);
        assert_int_equal(json_integer_value(json_object_get(json_object_get(json, "l2"), "size")),
                         machines[i].l2_size);
        g_autofree char *text = json_dumps(json, JSON_COMPACT);
        expect_machine(text, machines[i]);
    }
}

TEST(a_damaged_file_loads_or_gets_one_line)
{
    const char damage[] = "\n\t :-[]{}&*!|>'\"#%,.0129kx\\\377";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        char text[] = "format: 1\ncores: 2\nl1i: &a\n  size: 8 KB\nl1d: *a\nl2: {ways: \"4\"}\n";
        for (int hits = g_rand_int_range(random, 1, 4); hits > 0; hits--)
            text[g_rand_int_range(random, 0, sizeof text - 1)] =
                damage[g_rand_int_range(random, 0, sizeof damage - 1)];
        struct config config = {0};
        GError *error = NULL;
        if (load_text(&config, text, &error))
            assert_in_range(config.cores, 1, 64);
        else
            expect_error(false, &error, "*machine-*: ?*");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_preset_is_the_published_machine),
        cmocka_unit_test(files_mean_the_same_however_they_are_saved),
        cmocka_unit_test(a_file_without_keys_changes_nothing),
        cmocka_unit_test(a_bad_file_is_refused_with_its_line_and_cause),
        cmocka_unit_test(a_file_past_a_limit_is_refused),
        cmocka_unit_test(an_unreadable_path_is_named),
        cmocka_unit_test(assignments_take_units_and_truth_words),
        cmocka_unit_test(a_bad_assignment_names_the_key_and_changes_nothing),
        cmocka_unit_test(rules_between_keys_name_every_key),
        cmocka_unit_test(a_shared_l1_answers_to_no_other_cache_and_holds_two_lines),
        cmocka_unit_test(sets_need_not_be_a_power_of_two),
        cmocka_unit_test(printed_machines_load_back_at_both_ends_of_every_range),
        cmocka_unit_test(a_damaged_file_loads_or_gets_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
