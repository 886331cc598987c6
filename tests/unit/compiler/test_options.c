#include "compiler-support/driver/options.h"
#include "compiler-support/runtime/layout.h"
#include "tests/unit/unit.h"

static bool parse(struct options *options, const char *line, GError **error)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    return options_parse(options, (const char *const *)words, error);
}

TEST(our_options_are_taken_out_and_the_rest_keeps_its_order)
{
    struct options options;
    assert_true(parse(&options,
                      "-O3 --tls spice a.c --threads=8 -Xlinker --threads=1 --loop d:/a.c:12 "
                      "--spice-without=salvage,back-off -lm",
                      NULL));
    assert_int_equal(options.scheme, SCHEME_SPICE);
    assert_int_equal(options.spice.threads, 8);
    assert_int_equal(options.spice.features,
                     SPICE_ALL_FEATURES & ~(SPICE_SALVAGE | SPICE_BACK_OFF));
    assert_string_equal(g_array_index(options.loops, struct loop_name, 0).file, "d:/a.c");
    assert_int_equal(g_array_index(options.loops, struct loop_name, 0).line, 12);
    g_ptr_array_add(options.clang_arguments, NULL);
    g_autofree char *rest = g_strjoinv(" ", (char **)options.clang_arguments->pdata);
    assert_string_equal(rest, "-O3 a.c -Xlinker --threads=1 -lm");
    options_clear(&options);
}

TEST(a_bad_value_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {"--threads=0", "from 1 to 64"},
        {"--threads 65", "from 1 to 64"},
        {"--threads=4x", "4x"},
        {"--loop a.c", "FILE:LINE"},
        {"--loop :3", "FILE:LINE"},
        {"--loop a.c:0", "FILE:LINE"},
        {"--loop", "needs a value"},
        {"--tls=", "needs a value"},
        {"--tls=spicy", "no such scheme"},
        {"--spmt-threads=loop,calls", "'calls' is not one of loop, independent and speculative"},
        {"--spmt-model=depth", "expected distance or count"},
        {"--spmt-max-delay=101", "from 0 to 100"},
        {"--spmt-min-size=500 --spmt-max-size=100", "is more than"},
        {"--trials=1", "from 2 to"},
        {"--everywhere=1", "no value"},
        {"--spice-without=salvage,luck", "'luck'"},
        {"--everywhere --loop a.c:1", "exclude"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct options options;
        g_autoptr(GError) error = NULL;
        assert_false(parse(&options, cases[i][0], &error));
        assert_non_null(strstr(error->message, cases[i][1]));
        options_clear(&options);
    }
}

TEST(a_loop_name_matches_whole_components_at_the_end_of_a_path)
{
    static const struct {
        const char *file;
        bool matches;
    } cases[] = {
        {"list.c", true}, {"src/list.c", true},  {"./src/list.c", true}, {"/p/src/list.c", true},
        {"ist.c", false}, {"lib/list.c", false}, {"list", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct loop_name name = {(char *)cases[i].file, 7};
        assert_int_equal(loop_name_matches(&name, "/p/src/list.c", 7), cases[i].matches);
        assert_false(loop_name_matches(&name, "/p/src/list.c", 8));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_options_are_taken_out_and_the_rest_keeps_its_order),
        cmocka_unit_test(a_bad_value_is_refused_by_name),
        cmocka_unit_test(a_loop_name_matches_whole_components_at_the_end_of_a_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
