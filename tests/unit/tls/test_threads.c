#include "tests/unit/unit.h"
#include "tls/channel.h"
#include "tls/threads.h"

enum { BASE = 0x10000, THREADS = 4, BYTES = 2 * GRANULE_BYTES };

struct fixture {
    struct address_space space;
    struct tls tls;
    unsigned dooms;
};

static void count_doom(void *context, struct tls_thread *thread G_GNUC_UNUSED)
{
    ((struct fixture *)context)->dooms++;
}

static void enter(struct fixture *fixture, unsigned id)
{
    tls_enter(&fixture->tls.threads[id], id, &(struct hart){0});
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = g_new0(struct fixture, 1);
    assert_true(address_space_init(&fixture->space));
    address_space_map(&fixture->space, BASE, SPACE_PAGE_SIZE, PAGE_READ | PAGE_WRITE);
    /* One bucket, so that different granules share a chain. */
    tls_init(&fixture->tls, &fixture->space, THREADS, 1, count_doom, fixture);
    for (unsigned id = 0; id < THREADS; id++)
        enter(fixture, id);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    tls_destroy(&fixture->tls);
    address_space_destroy(&fixture->space);
    g_free(fixture);
    return 0;
}

static struct version *version_of(struct fixture *fixture, unsigned id, unsigned offset)
{
    return version_store_open(&fixture->tls.store, &fixture->tls.threads[id].versions,
                              BASE + offset);
}

static uint64_t load(struct fixture *fixture, unsigned id, unsigned offset, unsigned size)
{
    return version_read(version_of(fixture, id, offset), BASE + offset, size, 100 + id);
}

static void store(struct fixture *fixture, unsigned id, unsigned offset, unsigned size,
                  uint64_t value)
{
    version_store_write(&fixture->tls.store, version_of(fixture, id, offset), BASE + offset, size,
                        value, 200 + id);
}

TEST(a_load_merges_the_nearest_predecessors_and_no_successor)
{
    store(*state, 0, 0, 2, 0x1111);
    store(*state, 1, 1, 2, 0x2222);
    store(*state, 3, 0, 4, 0x44444444);
    assert_int_equal(load(*state, 2, 0, 4), 0x00222211);
}

TEST(only_a_change_to_a_byte_that_was_read_is_a_conflict)
{
    struct fixture *fixture = *state;
    load(fixture, 2, 4, 2);
    store(fixture, 3, 4, 2, 9); /* a successor */
    store(fixture, 0, 6, 2, 9); /* neighbouring bytes */
    store(fixture, 0, 4, 2, 0); /* the value that it read */
    store(fixture, 1, 4, 2, 0);
    store(fixture, 0, 4, 2, 9); /* hidden by thread 1 */
    assert_int_equal(fixture->dooms, 0);

    store(fixture, 1, 5, 1, 9);
    const struct tls_thread *reader = &fixture->tls.threads[2];
    assert_true(reader->doomed);
    assert_int_equal(reader->doom.store_site, 201);
    assert_int_equal(reader->doom.load_site, 102);
}

TEST(overwriting_a_byte_does_not_hide_an_earlier_read_of_it)
{
    struct fixture *fixture = *state;
    store(fixture, 1, 0, 8, load(fixture, 1, 0, 8) + 1);
    store(fixture, 0, 0, 8, 1);
    assert_true(fixture->tls.threads[1].doomed);
}

TEST(a_squash_reaches_those_who_used_its_data_and_no_others)
{
    struct fixture *fixture = *state;
    store(fixture, 0, 0, 8, 5);
    load(fixture, 1, 8, 8);
    load(fixture, 2, 0, 8);
    tls_squash(&fixture->tls, &fixture->tls.threads[0], SQUASH_RESTEER, 0);
    assert_false(fixture->tls.threads[1].doomed);
    assert_true(fixture->tls.threads[2].doomed);
    assert_int_equal(load(fixture, 1, 0, 8), 0);
}

/* A thread's next access follows from its seed and from all that it has read. */
struct script {
    uint64_t digest;
    unsigned done;
};

enum { SCRIPT_LENGTH = 12 };

struct access {
    unsigned offset, size;
    bool stores;
    uint64_t value;
};

static struct access next_access(struct script *script)
{
    uint64_t bits = script->digest = script->digest * 0x9e3779b97f4a7c15 + ++script->done;
    unsigned size = 1 + (bits >> 61);
    unsigned offset = (bits >> 60 & 1) * GRANULE_BYTES + (bits >> 40) % (GRANULE_BYTES - size + 1);
    return (struct access){offset, size, bits >> 59 & 1, bits >> 58 & 1 ? bits : 0};
}

static void run_sequentially(uint8_t *memory, struct script *script)
{
    while (script->done < SCRIPT_LENGTH) {
        struct access access = next_access(script);
        if (access.stores)
            memcpy(memory + access.offset, &access.value, access.size);
        else
            script->digest += bytes_read(memory + access.offset, access.size);
    }
}

static void step(struct fixture *fixture, unsigned id, struct script *script)
{
    struct access access = next_access(script);
    if (access.stores)
        store(fixture, id, access.offset, access.size, access.value);
    else
        script->digest += load(fixture, id, access.offset, access.size);
}

TEST(any_interleaving_commits_what_sequential_execution_would)
{
    struct fixture *fixture = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t expected[BYTES] = {0};
    for (int round = 0; round < 500; round++) {
        struct script starts[THREADS], scripts[THREADS];
        for (unsigned id = 0; id < THREADS; id++)
            scripts[id] = starts[id] = (struct script){.digest = g_rand_int(random)};
        for (unsigned oldest = 0; oldest < THREADS;) {
            unsigned id = g_rand_int_range(random, (int)oldest, THREADS);
            struct tls_thread *thread = &fixture->tls.threads[id];
            if (g_rand_int_range(random, 0, thread->doomed ? 3 : 100) == 0) {
                tls_squash(&fixture->tls, thread, SQUASH_RESTEER, 0);
                enter(fixture, id);
                scripts[id] = starts[id];
            } else if (scripts[id].done < SCRIPT_LENGTH) {
                step(fixture, id, &scripts[id]);
            } else if (id == oldest && !thread->doomed) {
                tls_commit(&fixture->tls, thread);
                run_sequentially(expected, &starts[id]);
                assert_int_equal(scripts[id].digest, starts[id].digest);
                assert_memory_equal(fixture->space.base + BASE, expected, BYTES);
                oldest++;
            }
        }
        for (unsigned id = 0; id < THREADS; id++)
            enter(fixture, id);
    }
    assert_true(fixture->tls.counts.squashes[SQUASH_CONFLICT] > 100);
    assert_true(fixture->tls.counts.squashes[SQUASH_PRODUCER] > 100);
}

TEST(a_channel_keeps_order_and_counts_words_on_their_way)
{
    struct channel channel;
    channel_init(&channel, 3);
    uint64_t word;
    for (uint64_t sent = 0; sent < 10; sent += 2) {
        channel_reserve(&channel, 2);
        assert_false(channel_has_room(&channel, 2));
        assert_false(channel_take(&channel, &word));
        channel_deliver(&channel, sent);
        channel_deliver(&channel, sent + 1);
        assert_true(channel_take(&channel, &word) && word == sent);
        assert_true(channel_take(&channel, &word) && word == sent + 1);
    }
    channel_reserve(&channel, 3);
    channel_deliver(&channel, 1);
    channel_flush(&channel);
    assert_true(channel_has_room(&channel, 1) && !channel_has_room(&channel, 2));
    channel_destroy(&channel);
}

#define WITH_THREADS(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_THREADS(a_load_merges_the_nearest_predecessors_and_no_successor),
        WITH_THREADS(only_a_change_to_a_byte_that_was_read_is_a_conflict),
        WITH_THREADS(overwriting_a_byte_does_not_hide_an_earlier_read_of_it),
        WITH_THREADS(a_squash_reaches_those_who_used_its_data_and_no_others),
        WITH_THREADS(any_interleaving_commits_what_sequential_execution_would),
        cmocka_unit_test(a_channel_keeps_order_and_counts_words_on_their_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
