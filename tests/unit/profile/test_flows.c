/* The flows of a random loop, against a model that remembers the step and trip of every store. */
#include "sim/profile/scopes.h"
#include "tests/unit/unit.h"

enum { TRIPS = 60, CALLS = 3, WORDS = 12, CLASSES = 8, LOOP = 1, CALLEE = 2 };

struct run {
    struct scopes scopes;
    struct scope_record loop, callee;
    struct shadow_cell cells[WORDS];
    struct {
        unsigned trip, call; /* of the last change; trips count from 1 */
        unsigned written;    /* CALLS * trip + call */
    } model[WORDS];
    unsigned expected[CALLS][CALLS][CLASSES];
    uint32_t time;
    GRand *random;
};

static void access_at_random(struct run *run, unsigned trip, unsigned call,
                             bool seen[CALLS][CLASSES])
{
    unsigned word = g_rand_int_range(run->random, 0, WORDS);
    unsigned choice = g_rand_int_range(run->random, 0, 10), now = CALLS * trip + call;
    struct shadow_cell *cell = &run->cells[word];
    if (choice < 2) {
        cell->written.time = run->time;
        run->model[word].written = now;
    }
    if (choice == 0) {
        cell->changed.time = run->time;
        run->model[word].trip = trip;
        run->model[word].call = call;
    }
    if (choice >= 2 && run->model[word].trip) {
        struct flow_access load = {.time = run->time, .address = 8 + word};
        flows_load(&run->scopes.flows, &load, cell);
        unsigned distance = trip - run->model[word].trip, producer = run->model[word].call;
        /* The first call after the cut that a thread would start at. */
        unsigned cut = CALLS * trip + (distance ? 0 : producer + 1);
        if (run->model[word].written < cut && cut <= now)
            seen[producer][distance ? g_bit_storage(distance) : 0] = true;
    }
    run->time++;
}

static void make_call(struct run *run, unsigned trip, unsigned call)
{
    bool seen[CALLS][CLASSES] = {0};
    scopes_begin_step(&run->scopes, (struct step_name){STEP_CALL, LOOP, call}, run->time);
    scopes_open(&run->scopes, &run->callee, true, 0);
    scopes_begin_run(&run->scopes, run->time);
    for (int i = g_rand_int_range(run->random, 0, 6); i > 0; i--)
        access_at_random(run, trip, call, seen);
    scopes_unwind(&run->scopes, 1, &(struct position){.time = run->time});
    scopes_end_step(&run->scopes, run->time);
    for (int producer = 0; producer < CALLS; producer++)
        for (int reach = 0; reach < CLASSES; reach++)
            run->expected[producer][call][reach] += seen[producer][reach];
}

TEST(flows_between_calls_agree_with_a_record_of_every_store)
{
    for (guint32 seed = 0; seed < 50; seed++) {
        g_autofree struct run *run = g_new0(struct run, 1);
        g_autoptr(GRand) random = run->random = g_rand_new_with_seed(seed);
        run->loop.block = LOOP;
        run->callee.block = CALLEE;
        run->time = 1;
        scopes_init(&run->scopes);
        scopes_open(&run->scopes, &run->loop, false, 0);
        for (unsigned trip = 1; trip <= TRIPS; trip++) {
            scopes_begin_run(&run->scopes, run->time);
            for (unsigned call = 0; call < CALLS; call++)
                make_call(run, trip, call);
        }
        scopes_unwind(&run->scopes, 0, &(struct position){.time = run->time});
        for (unsigned i = 0; i < CALLS * CALLS * CLASSES; i++) {
            unsigned producer = i % CALLS, consumer = i / CALLS % CALLS, reach = i / CALLS / CALLS;
            struct flow_key key = {
                LOOP, {STEP_CALL, LOOP, producer}, {STEP_CALL, LOOP, consumer}, reach};
            const struct flow *flow = g_hash_table_lookup(run->scopes.flows.found, &key);
            assert_int_equal(flow ? flow->profile.runs : 0,
                             run->expected[producer][consumer][reach]);
        }
        scopes_destroy(&run->scopes);
    }
}

TEST(a_long_loop_keeps_a_bounded_history_and_weighs_its_samples)
{
    enum { MANY = 1000000 };
    g_autofree struct scopes *scopes = g_new0(struct scopes, 1);
    struct scope_record loop = {0};
    scopes_init(scopes);
    scopes_open(scopes, &loop, false, 0);
    unsigned watched = 0;
    for (uint64_t time = 0; time < MANY; time++) {
        scopes_begin_run(scopes, time);
        watched += scopes->flows.watches->len;
    }
    assert_in_range(scopes->flows.history_capacity, 1, 1024);
    assert_in_range(watched, 1024, MANY / 100);
    assert_in_range(loop.profile.watched, MANY * 0.99, MANY);
    scopes_destroy(scopes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flows_between_calls_agree_with_a_record_of_every_store),
        cmocka_unit_test(a_long_loop_keeps_a_bounded_history_and_weighs_its_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
