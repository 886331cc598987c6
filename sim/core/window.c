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
    *window = (struct window){
        .size = model->size,
        .index_mask = entries - 1,
        .width = model->width,
        .room = model->width,
        .done = g_new0(int64_t, entries),
        .slots = g_new0(uint64_t, cycles),
        .slot_mask = cycles - 1,
        .thread = core,
        .first_name = UNRESOLVED | (int64_t)core << WINDOW_INDEX_BITS,
        .entries = g_new(struct unresolved, entries),
    };
    for (unsigned unit = 0; unit < UNIT_COUNT; unit++)
        window->latency[unit] = model->latency[unit];
}

void window_destroy(struct window *window)
{
    g_free(window->done);
    g_free(window->slots);
    g_free(window->entries);
}

void window_switch(struct window *window, unsigned thread)
{
    window->thread = thread;
    window->thread_number = window->number;
    window->thread_retirement = window->retirement;
    memset(window->ready, 0, sizeof window->ready);
}

/* They wait only for one another and for lines. */
static void drop_unresolved(struct window *window, unsigned thread)
{
    for (struct unresolved **link = &window->missed; *link;) {
        if ((*link)->thread == thread)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    for (uint32_t back = 1; back <= window->size && window->unresolved_count; back++) {
        uint32_t index = window_index(window, window->number - back);
        if (window->done[index] >= UNRESOLVED && window->entries[index].thread == thread) {
            window->done[index] = 0;
            window->unresolved_count--;
        }
    }
}

void window_squash(struct window *window, unsigned thread, int64_t now)
{
    drop_unresolved(window, thread);
    if (thread != window->thread)
        return;
    for (uint32_t back = MIN(window->number - window->thread_number, window->size); back; back--)
        window->done[window_index(window, window->number - back)] = 0;
    /* Its issue slots are known apart only from where the threads before it have retired. */
    int64_t first = MAX(now, window->thread_retirement / window->width);
    int64_t last = MIN(window->retirement / window->width, first + (int64_t)window->slot_mask);
    for (int64_t cycle = first; cycle <= last; cycle++)
        window->slots[cycle & window->slot_mask] = 0;
    window->retirement = window->thread_retirement;
    window->room = window->width;
    window_switch(window, thread);
}

/* Returns false if the entry has all of its operands. */
static bool await_next_producer(struct window *window, struct unresolved *entry)
{
    struct operands *operands = &entry->operands;
    while (operands->producer_count) {
        unsigned producer = operands->producers[--operands->producer_count];
        if (window->done[producer] >= UNRESOLVED) {
            operands->producer_count++;
            entry->next = window->entries[producer].waiters;
            window->entries[producer].waiters = entry;
            return true;
        }
        operands->ready = MAX(operands->ready, window->done[producer]);
    }
    return false;
}

struct unresolved *window_defer(struct window *window, const struct operands *operands, unsigned rd,
                                unsigned latency)
{
    uint32_t number = window->number++;
    struct unresolved *entry = &window->entries[window_index(window, number)];
    entry->waiters = NULL;
    entry->operands = *operands;
    entry->access.size = 0;
    entry->number = number;
    entry->latency = latency;
    entry->rd = rd;
    entry->thread = window->thread;
    window->done[window_index(window, number)] = window->ready[rd] = window_name(window, number);
    window->unresolved_count++;
    window->retirement++;
    await_next_producer(window, entry);
    return entry;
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
    uint32_t younger = window->number - 1 - entry->number;
    window->retirement = MAX(window->retirement, done * window->width + younger);
    window->done[window_index(window, entry->number)] = done;
    if (window->ready[entry->rd] == window_name(window, entry->number))
        window->ready[entry->rd] = done;
    window->unresolved_count--;
    for (struct unresolved *waiter = entry->waiters, *next; waiter; waiter = next) {
        next = waiter->next;
        if (!await_next_producer(window, waiter))
            wake(window, waiter);
    }
}
