#include "sim/core/window.h"

static uint64_t power_of_two_from(uint64_t least)
{
    return UINT64_C(1) << g_bit_storage(least - 1);
}

void window_init(struct window *window, unsigned core, const struct window_model *model)
{
    unsigned longest = 0;
    for (unsigned unit = 0; unit < UNIT_COUNT; unit++)
        longest = MAX(longest, model->latency[unit]);
    uint64_t entries = power_of_two_from(2 * (uint64_t)model->size);
    /* No instruction issues further ahead than a chain that fills the window. */
    uint64_t cycles = power_of_two_from(model->size * (longest + UINT64_C(1)));
    int64_t *ring = g_new0(int64_t, model->size);
    *window = (struct window){
        .oldest = ring,
        .end = ring + model->size,
        .first = ring,
        .slots = g_new0(uint64_t, cycles),
        .slot_mask = cycles - 1,
        .width = model->width,
        .used = WINDOW_UNUSED,
        .share = UINT64_MAX / model->width,
        .entries = g_new(struct unresolved, entries),
        .entry_mask = entries - 1,
        .first_name = UNRESOLVED | (int64_t)core << WINDOW_INDEX_BITS,
        .thread = core,
    };
    for (unsigned unit = 0; unit < UNIT_COUNT; unit++)
        window->latency[unit] = model->latency[unit];
}

void window_destroy(struct window *window)
{
    g_free(window->first);
    g_free(window->slots);
    g_free(window->entries);
}

void window_switch(struct window *window, unsigned thread)
{
    window->thread = thread;
    window->thread_number = window_number(window);
    window->thread_retirement = window->retirement;
    memset(window->ready, 0, sizeof window->ready);
}

/* They wait only for one another and for lines. */
static void drop_unresolved(struct window *window, unsigned thread, struct shared_l1 *l1)
{
    for (struct unresolved **link = &window->missed; *link;) {
        if ((*link)->thread == thread)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    for (int64_t *place = window->first; place < window->end && window->unresolved_count; place++) {
        if (*place < UNRESOLVED)
            continue;
        const struct unresolved *entry = &window->entries[*place - window->first_name];
        if (entry->thread != thread)
            continue;
        if (entry->access.size)
            shared_l1_let_go(l1, &entry->access);
        *place = 0;
        window->unresolved_count--;
    }
}

void window_squash(struct window *window, unsigned thread, struct shared_l1 *l1, int64_t now)
{
    drop_unresolved(window, thread, l1);
    if (thread != window->thread)
        return;
    int64_t *place = window->oldest;
    for (int64_t left =
             MIN(window_number(window) - window->thread_number, window->end - window->first);
         left; left--) {
        place = (place == window->first ? window->end : place) - 1;
        *place = 0;
    }
    /* Its issue slots are known apart only from where the threads before it have retired. */
    int64_t first = MAX(now, window->thread_retirement / window->width);
    int64_t last = MIN(window_retired(window), first + (int64_t)window->slot_mask);
    for (int64_t cycle = first; cycle <= last; cycle++)
        window->slots[cycle & window->slot_mask] = 0;
    window->retirement = window->thread_retirement;
    window_begin_cycle(window);
    window_switch(window, thread);
}

/* Returns false if the entry has all of its operands. */
static inline bool await_next_producer(struct window *window, struct unresolved *entry)
{
    struct operands *operands = &entry->operands;
    for (; operands->producer_count; operands->producer_count--) {
        struct unresolved *producer =
            &window->entries[operands->producers[operands->producer_count - 1]];
        if (producer->done >= UNRESOLVED) {
            entry->next = producer->waiters;
            producer->waiters = entry;
            return true;
        }
        operands->ready = MAX(operands->ready, producer->done);
    }
    return false;
}

void window_defer(struct window *window, unsigned rd, unsigned latency)
{
    struct unresolved *entry = window_draft(window);
    entry->done = window_draft_name(window);
    entry->place = window->oldest;
    entry->waiters = NULL;
    entry->number = window_number(window);
    entry->latency = latency;
    entry->rd = rd;
    entry->thread = window->thread;
    window->next_entry = (window->next_entry + 1) & window->entry_mask;
    window->unresolved_count++;
    window->retirement++;
    window_take_place(window, rd, entry->done);
    await_next_producer(window, entry);
}

static void wake(struct window *window, struct unresolved *entry)
{
    struct unresolved **link = &window->woken;
    while (*link && (int32_t)((*link)->number - entry->number) < 0)
        link = &(*link)->next;
    entry->next = *link;
    *link = entry;
}

void window_resolve(struct window *window, struct unresolved *entry, int64_t done)
{
    uint32_t younger = window_number(window) - 1 - entry->number;
    int64_t *ready = &window->ready[entry->rd];
    window->retirement = MAX(window->retirement, done * window->width + younger);
    *ready = *ready == entry->done ? done : *ready;
    *entry->place = entry->done = done;
    window->unresolved_count--;
    for (struct unresolved *waiter = entry->waiters, *next; waiter; waiter = next) {
        next = waiter->next;
        if (!await_next_producer(window, waiter))
            wake(window, waiter);
    }
}
