/* Random calls with hostile arguments. The guest's only files are in memory. */
#include "tests/unit/process/fixture.h"

#include <string.h>
#include <sys/resource.h>

/* Calls with a path could name a real file; the others here could fill the host's memory. */
static bool is_left_out(unsigned number)
{
    static const unsigned numbers[] = {33, 34, 35, 36, 37, 43,  45,  47,  48,  49, 53,
                                       54, 56, 78, 79, 88, 164, 261, 276, 291, 439};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (numbers[i] == number)
            return true;
    return false;
}

static uint64_t wild_value(GRand *random)
{
    static const uint64_t edges[] = {
        PAGE,       3 * PAGE,  IMAGE_BASE,           SPACE_SIZE - PAGE, SPACE_SIZE, INT32_MAX,
        UINT32_MAX, INT64_MAX, INT64_MAX - PAGE + 1, INT64_MIN,         -PAGE,      UINT64_MAX};
    switch (g_rand_int(random) % 8) {
    case 0:
        return 0;
    case 1:
        return edges[g_rand_int(random) % G_N_ELEMENTS(edges)];
    case 2:
        return DATA_ADDRESS + g_rand_int(random) % 8 * PAGE;
    case 3:
        return DATA_ADDRESS + g_rand_int(random) % SCRATCH_SIZE;
    case 4:
        return g_rand_int(random) % 64;
    default:
        return g_rand_int(random) % 9;
    }
}

static void make_wild_call(struct guest *guest, unsigned number, GRand *random)
{
    uint8_t before[SCRATCH_SIZE];
    const uint8_t *scratch = guest->space.base + DATA_ADDRESS;
    uint64_t arguments[6];
    for (int i = 0; i < 6; i++)
        arguments[i] = wild_value(random);
    memcpy(before, scratch, sizeof before);
    memset(guest->reported, 0, sizeof guest->reported);
    guest_call(guest, number, arguments);
    if (memcmp(before, scratch, sizeof before) == 0)
        return;
    for (size_t i = 0; i < SCRATCH_SIZE; i++)
        if (scratch[i] != before[i] && !guest->reported[i])
            fail_msg("call %u changed byte %zu and did not report it", number, i);
}

TEST(no_call_crashes_and_every_changed_byte_is_reported)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    struct image image = image_new();
    for (int life = 0; life < 600; life++) {
        struct guest *guest = guest_start(&image, 16 * MEGABYTE);
        CALL(NR_SETRLIMIT, RLIMIT_FSIZE, WORDS(MEGABYTE, MEGABYTE));
        CALL(NR_PIPE2, DATA_ADDRESS, 0);
        for (uint64_t at = 0; at < SCRATCH_SIZE; at += 8)
            address_space_write(&guest->space, DATA_ADDRESS + at, &(uint64_t){wild_value(random)},
                                8);
        CALL(NR_WRITE, CALL(NR_MEMFD_CREATE, guest_text(guest, "file")), DATA_ADDRESS,
             SCRATCH_SIZE);
        for (int i = 0; i < 500 && guest->status.state == PROCESS_RUNNING; i++) {
            unsigned number = g_rand_int(random) % 300;
            /* Ending the process at once would leave the other calls untried. */
            if (!is_left_out(number) && number != NR_EXIT_GROUP && number != NR_EXIT_GROUP - 1)
                make_wild_call(guest, number, random);
        }
        guest_free(guest);
    }
}

GUEST_TEST(unknown_calls_give_enosys)
{
    const uint64_t numbers[] = {0, 258, 293, 435, 1000, UINT64_C(1) << 32 | NR_WRITE, UINT64_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        assert_int_equal(CALL(numbers[i], 0), -ENOSYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_call_crashes_and_every_changed_byte_is_reported),
        WITH_GUEST(unknown_calls_give_enosys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
