#include "tls/sequence.h"

/* Leaves room for this many halvings between two threads, and for many steps at the end. */
#define ORDER_STEP (UINT64_C(1) << 40)
#define LAST_ORDER (UINT64_C(1) << 63)

void sequence_init(struct sequence *sequence, struct place *first)
{
    first->older = first->younger = NULL;
    first->depth = 0;
    sequence->oldest = sequence->youngest = first;
}

/* The oldest thread is not speculative. */
static uint64_t order_of(const struct place *place)
{
    return place->older ? place->versions->order : 0;
}

static void spread_orders(struct sequence *sequence)
{
    for (struct place *place = sequence->oldest->younger; place; place = place->younger)
        place->versions->order = order_of(place->older) + ORDER_STEP;
}

bool sequence_insert(struct sequence *sequence, struct place *parent, struct place *child)
{
    struct place *next = parent->younger;
    child->depth = next && next->depth >= parent->depth ? next->depth + 1 : parent->depth;
    child->older = parent;
    child->younger = next;
    parent->younger = *(next ? &next->older : &sequence->youngest) = child;

    uint64_t before = order_of(parent);
    uint64_t step = next ? (next->versions->order - before) / 2 : ORDER_STEP;
    child->versions->order = before + step;
    if (step && before < LAST_ORDER)
        return false;
    spread_orders(sequence);
    return true;
}

void sequence_remove(struct sequence *sequence, struct place *place)
{
    *(place->older ? &place->older->younger : &sequence->oldest) = place->younger;
    *(place->younger ? &place->younger->older : &sequence->youngest) = place->older;
}

struct place *sequence_past_descendants(const struct place *place)
{
    struct place *next = place->younger;
    while (next && next->depth >= place->depth)
        next = next->younger;
    return next;
}

unsigned sequence_awaited_count(const struct place *place)
{
    unsigned count = 0;
    for (const struct place *next = place->younger; next; next = sequence_past_descendants(next))
        count++;
    return count;
}

/* Later ones were spawned in the same frame or in its callers, which lie higher. */
struct place *sequence_awaited_at(const struct place *place, uint32_t point, uint64_t stack_pointer)
{
    for (struct place *next = place->younger; next && next->stack_pointer <= stack_pointer;
         next = sequence_past_descendants(next)) {
        if (next->point == point && next->stack_pointer == stack_pointer)
            return next;
    }
    return NULL;
}
