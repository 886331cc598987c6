/* The instruction window of an out-of-order core: when each instruction issues, is done and
 * retires.
 *
 * Instructions enter in program order, and each takes the first free issue slot once its operands
 * are ready, so the oldest go first. An instruction that depends on an outstanding miss is
 * unresolved: in place of a time it has its own name, until the line comes. */
#pragma once

#include "isa/core_model.h"
#include "mem/shared_l1.h"

/* Every name is at least this, and every time is less. */
#define UNRESOLVED (INT64_C(1) << 62)

enum {
    WINDOW_INDEX_BITS = 16,
    WINDOW_SLOT_BITS = 8,
    WINDOW_MAX_PRODUCERS = 9, /* a load's address, and a store for each byte */
};

struct window_model {
    unsigned size, width;
    unsigned latency[UNIT_COUNT];
};

/* What an instruction waits for. */
struct operands {
    int64_t ready; /* the latest time that is known */
    unsigned producer_count;
    uint16_t producers[WINDOW_MAX_PRODUCERS]; /* the unresolved ones, by index */
};

struct unresolved {
    struct unresolved *next;        /* of those that wait for the same thing */
    struct unresolved *waiters;     /* for this one */
    struct operands operands;       /* once it has issued, `ready` says when */
    struct shared_l1_access access; /* of no size unless it is a load or a store */
    uint32_t number;
    uint16_t latency;
    uint8_t rd, thread;
};

struct window {
    uint32_t number; /* of the next instruction */
    uint32_t size;
    /* Of `done` and `entries`. They hold two windows, so that a name outlasts all who wait for it.
     */
    uint32_t index_mask;
    uint32_t width;
    uint32_t room; /* for instructions in the present cycle of dispatch; never 0 */
    uint32_t unresolved_count;
    int64_t *done;
    /* By cycle: that cycle, and below it how many instructions issue in it. */
    uint64_t *slots;
    uint64_t slot_mask;
    /* When the last resolved instruction retires, counted in slots: `width` to the cycle. */
    int64_t retirement;
    int64_t first_name;
    struct unresolved *entries;
    struct unresolved *missed; /* loads that have issued, and wait for a line */
    struct unresolved *woken;  /* have all their operands; the oldest first */
    /* The thread that came to the core last, and `number` and `retirement` as it found them.
     * Instructions of those before it may still be in flight. */
    uint8_t thread;
    uint32_t thread_number;
    int64_t thread_retirement;
    uint16_t latency[UNIT_COUNT];
    int64_t ready[REG_COUNT + 1];
};

void window_init(struct window *window, unsigned core, const struct window_model *model);
void window_destroy(struct window *window);

/* The next instructions are those of `thread`, whose registers are all ready. */
void window_switch(struct window *window, unsigned thread);

/* Drops the thread's unresolved instructions. If it came last, its others go too. */
void window_squash(struct window *window, unsigned thread, int64_t now);

/* Enters an instruction as unresolved. The caller sees to it if it has no unresolved producer. */
struct unresolved *window_defer(struct window *window, const struct operands *operands, unsigned rd,
                                unsigned latency);

/* Gives an unresolved instruction its time, which may wake others. */
void window_resolve(struct window *window, struct unresolved *entry, int64_t done);

static inline uint32_t window_index(const struct window *window, uint32_t number)
{
    return number & window->index_mask;
}

static inline int64_t window_name(const struct window *window, uint32_t number)
{
    return window->first_name + window_index(window, number);
}

static inline void operands_add(struct operands *operands, int64_t time)
{
    if (time < UNRESOLVED)
        operands->ready = MAX(operands->ready, time);
    else
        operands->producers[operands->producer_count++] = (uint16_t)time;
}

/* When the instruction whose place the next one takes is done. Retirement is in order and as wide
 * as dispatch, so neither fact can hold dispatch up any further. */
static inline int64_t window_oldest(const struct window *window)
{
    return window->done[window_index(window, window->number - window->size)];
}

static inline int64_t window_youngest(const struct window *window)
{
    return window->done[window_index(window, window->number - 1)];
}

/* When every instruction has retired; UNRESOLVED if that is not yet known. */
static inline int64_t window_retired(const struct window *window)
{
    return window->unresolved_count ? UNRESOLVED : window->retirement / window->width;
}

/* Takes an issue slot in the first cycle from `ready` on that has one. */
static inline int64_t window_issue(struct window *window, int64_t ready)
{
    for (;; ready++) {
        uint64_t *slot = &window->slots[ready & window->slot_mask];
        uint64_t taken = MAX(*slot, (uint64_t)ready << WINDOW_SLOT_BITS);
        if (G_LIKELY((uint8_t)taken < window->width)) {
            *slot = taken + 1;
            return ready;
        }
    }
}

/* Enters an instruction whose time is known. */
static inline void window_enter(struct window *window, unsigned rd, int64_t done)
{
    window->retirement = MAX(window->retirement + 1, done * window->width);
    window->done[window_index(window, window->number++)] = done;
    window->ready[rd] = done;
}
