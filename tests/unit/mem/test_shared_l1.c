/* The shared L1 by itself: two sets of two ways, with a port that only records. */
#include "mem/shared_l1.h"
#include "tests/unit/unit.h"

enum { LINE = 64, SAME_SET = 2 * LINE, LATENCY = 1, MOST_REQUESTS = 16 };
enum { A = 0x10000, B = A + SAME_SET, C = B + SAME_SET };

struct fixture {
    struct shared_l1 l1;
    struct shared_l1_access access; /* the last to be reserved */
    unsigned count;
    struct {
        enum bus_command command;
        uint64_t address;
        int64_t cycle;
    } requests[MOST_REQUESTS];
};

static void record(void *context, const struct bus_request *request, int64_t cycle)
{
    struct fixture *fixture = context;
    assert_true(fixture->count < MOST_REQUESTS);
    fixture->requests[fixture->count].command = request->command;
    fixture->requests[fixture->count].address = request->address;
    fixture->requests[fixture->count++].cycle = cycle;
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = g_new0(struct fixture, 1);
    shared_l1_init(&fixture->l1, &(struct cache_geometry){UINT64_C(4) * LINE, 2, LINE}, LATENCY, 4,
                   (struct bus_port){fixture, record});
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    shared_l1_destroy(&fixture->l1);
    g_free(fixture);
    return 0;
}

/* Thread 0 stands for code outside speculation. */
static enum shared_l1_room reserve(struct fixture *fixture, unsigned thread, uint64_t address,
                                   bool writes)
{
    uint64_t refused;
    fixture->access = (struct shared_l1_access){.address = address, .size = 8, .writes = writes};
    return shared_l1_reserve(&fixture->l1, thread ? &fixture->l1.holders[thread] : NULL,
                             &fixture->access, 0, &refused);
}

static int64_t load(struct fixture *fixture, unsigned core, uint64_t address, int64_t cycle)
{
    assert_int_equal(reserve(fixture, 0, address, false), ROOM_GRANTED);
    return shared_l1_issue(&fixture->l1, core, &fixture->access, cycle);
}

TEST(a_line_is_asked_for_again_only_to_leave_sooner)
{
    struct fixture *fixture = *state;
    assert_int_equal(load(fixture, 0, A, 20), CYCLE_NEVER);
    assert_int_equal(load(fixture, 2, A + 8, 30), CYCLE_NEVER);
    assert_int_equal(fixture->count, 1);
    assert_int_equal(load(fixture, 2, A, 5), CYCLE_NEVER);
    assert_int_equal(fixture->requests[1].cycle, 5 + LATENCY);
    assert_int_equal(fixture->l1.counts.misses, 1);

    assert_int_equal(shared_l1_fill(&fixture->l1, A, 16), 1 << 0 | 1 << 2);
    assert_int_equal(load(fixture, 1, A, 10), 16);
    assert_int_equal(load(fixture, 1, A, 20), 20 + LATENCY);
}

TEST(a_load_across_two_lines_waits_for_both)
{
    struct fixture *fixture = *state;
    assert_int_equal(load(fixture, 0, A + LINE - 4, 0), CYCLE_NEVER);
    shared_l1_fill(&fixture->l1, A + LINE, 11);
    assert_int_equal(shared_l1_issue(&fixture->l1, 0, &fixture->access, 0), CYCLE_NEVER);
    shared_l1_fill(&fixture->l1, A, 12);
    assert_int_equal(shared_l1_issue(&fixture->l1, 0, &fixture->access, 0), 12);
}

TEST(a_line_that_is_awaited_or_kept_is_not_replaced)
{
    struct fixture *fixture = *state;
    load(fixture, 0, A, 0);
    assert_int_equal(reserve(fixture, 0, B, false), ROOM_GRANTED);
    struct shared_l1_access kept = fixture->access;
    shared_l1_keep(&fixture->l1, &kept);
    assert_int_equal(reserve(fixture, 0, C, false), ROOM_BUSY);
    shared_l1_let_go(&fixture->l1, &kept);
    assert_int_equal(reserve(fixture, 0, C, false), ROOM_GRANTED);
    assert_non_null(cache_find(&fixture->l1.tags, A));
}

/* The versions of threads with odd numbers lie an even number of sets on. */
TEST(readers_share_a_way_and_each_writer_takes_another)
{
    struct fixture *fixture = *state;
    assert_int_equal(reserve(fixture, 1, A, false), ROOM_GRANTED);
    assert_int_equal(reserve(fixture, 3, A, true), ROOM_GRANTED);
    assert_int_equal(reserve(fixture, 3, A + 8, true), ROOM_GRANTED);
    assert_int_equal(reserve(fixture, 1, A, true), ROOM_HELD);
    assert_int_equal(reserve(fixture, 0, B, false), ROOM_HELD);
    assert_int_equal(shared_l1_holders_of_set(&fixture->l1, B), 1 << 1 | 1 << 3);
    assert_int_equal(shared_l1_holders_of_set(&fixture->l1, A + LINE), 0);

    shared_l1_squash(&fixture->l1, &fixture->l1.holders[3]);
    assert_int_equal(shared_l1_holders_of_set(&fixture->l1, B), 1 << 1);
    assert_int_equal(reserve(fixture, 1, A, true), ROOM_GRANTED);
    assert_int_equal(reserve(fixture, 2, A, true), ROOM_GRANTED);
    assert_int_equal(shared_l1_holders_of_set(&fixture->l1, A + LINE), 1 << 2);
}

static unsigned write_backs_after(struct fixture *fixture,
                                  void (*end)(struct shared_l1 *, struct shared_l1_holder *))
{
    fixture->count = 0;
    shared_l1_warm(&fixture->l1, A, 8, false);
    assert_int_equal(reserve(fixture, 1, A, true), ROOM_GRANTED);
    end(&fixture->l1, &fixture->l1.holders[1]);
    assert_int_equal(reserve(fixture, 2, B, false), ROOM_GRANTED);
    assert_int_equal(reserve(fixture, 2, C, false), ROOM_GRANTED);
    shared_l1_squash(&fixture->l1, &fixture->l1.holders[2]);
    return fixture->count;
}

TEST(a_commit_leaves_a_written_line_dirty_and_a_squash_does_not)
{
    struct fixture *fixture = *state;
    assert_int_equal(write_backs_after(fixture, shared_l1_squash), 0);
    assert_int_equal(write_backs_after(fixture, shared_l1_commit), 1);
    assert_int_equal(fixture->requests[0].command, BUS_WRITE_BACK);
    assert_int_equal(fixture->requests[0].address, A);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_line_is_asked_for_again_only_to_leave_sooner),
        CASE(a_load_across_two_lines_waits_for_both),
        CASE(a_line_that_is_awaited_or_kept_is_not_replaced),
        CASE(readers_share_a_way_and_each_writer_takes_another),
        CASE(a_commit_leaves_a_written_line_dirty_and_a_squash_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
