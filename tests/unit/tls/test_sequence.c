#include "tests/unit/unit.h"
#include "tls/sequence.h"

enum { STEPS = 2000, MOST_LIVE = 60 };

/* The model is the tree of who spawned whom. */
struct node {
    struct place place;
    struct version_set versions;
    struct node *parent;
};

static struct node *spawn(struct sequence *sequence, GPtrArray *all, struct node *parent)
{
    struct node *child = g_new0(struct node, 1);
    g_ptr_array_add(all, child);
    child->place.versions = &child->versions;
    child->parent = parent;
    if (parent)
        sequence_insert(sequence, &parent->place, &child->place);
    else
        sequence_init(sequence, &child->place);
    return child;
}

static bool descends(const struct place *place, const struct place *from)
{
    const struct node *node = (const struct node *)place;
    while (node && &node->place != from)
        node = node->parent;
    return node != NULL;
}

static unsigned check(const struct sequence *sequence)
{
    unsigned count = 1;
    for (const struct place *place = sequence->oldest->younger; place; place = place->younger) {
        assert_true(place->versions->order > (count++ > 1 ? place->older->versions->order : 0));
        const struct place *past = place->younger;
        while (past && descends(past, place))
            past = past->younger;
        assert_ptr_equal(sequence_past_descendants(place), past);
    }
    return count;
}

TEST(depths_tell_descendants_through_any_spawns_kills_and_retirements)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    struct sequence sequence;
    spawn(&sequence, all, NULL);
    for (unsigned step = 0, live = 1; step < STEPS; step++, live = check(&sequence)) {
        struct place *place = sequence.oldest;
        for (int skip = g_rand_int_range(random, 0, (int)live); skip > 0; skip--)
            place = place->younger;
        if (live == 1 || (live < MOST_LIVE && g_rand_int_range(random, 0, 4))) {
            spawn(&sequence, all, (struct node *)place);
        } else if (place == sequence.oldest) {
            sequence_remove(&sequence, place);
        } else {
            for (struct place *end = sequence_past_descendants(place); place != end;
                 place = place->younger)
                sequence_remove(&sequence, place);
        }
    }
}

TEST(orders_are_spread_again_when_a_gap_has_been_halved_away)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    struct sequence sequence;
    struct node *first = spawn(&sequence, all, NULL);
    for (unsigned children = 1; children <= MOST_LIVE; children++) {
        spawn(&sequence, all, first);
        assert_int_equal(check(&sequence), 1 + children);
        assert_int_equal(sequence_awaited_count(&first->place), children);
    }
}

/* The continuation of a call makes the same call again, at the same stack pointer. */
TEST(a_thread_does_not_take_a_later_calls_join_for_its_own)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    struct sequence sequence;
    struct node *caller = spawn(&sequence, all, NULL);
    struct node *continuation = spawn(&sequence, all, caller);
    struct node *inner = spawn(&sequence, all, continuation);
    continuation->place.stack_pointer = 1000;
    inner->place.stack_pointer = 900;
    assert_null(sequence_awaited_at(&caller->place, 0, 900));
    assert_ptr_equal(sequence_awaited_at(&caller->place, 0, 1000), &continuation->place);
    assert_ptr_equal(sequence_awaited_at(&continuation->place, 0, 900), &inner->place);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(depths_tell_descendants_through_any_spawns_kills_and_retirements),
        cmocka_unit_test(orders_are_spread_again_when_a_gap_has_been_halved_away),
        cmocka_unit_test(a_thread_does_not_take_a_later_calls_join_for_its_own),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
