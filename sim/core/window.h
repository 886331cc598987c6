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

/* Shares are rounded down, and a cycle starts with this much to make up for it. */
#define WINDOW_UNUSED (UINT64_C(1) << 58)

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
    int64_t done;               /* its name, at first */
    int64_t *place;             /* in the window */
    struct unresolved *next;    /* of those that wait for the same thing */
    struct unresolved *waiters; /* for this one */
    uint32_t number;
    uint16_t latency;
    uint8_t rd, thread;
    struct operands operands;       /* once it has issued, `ready` says when */
    struct shared_l1_access access; /* of no size unless it is a load or a store */
};

struct window {
    /* A ring of the times at which the instructions are done. The next takes the oldest's place. */
    int64_t *oldest, *end, *first;
    /* By cycle: that cycle, and below it how many instructions issue in it. */
    uint64_t *slots;
    uint64_t slot_mask;
    int64_t width;
    /* When the last resolved instruction retires, counted in slots: `width` to the cycle. */
    int64_t retirement;
    /* The share of the present cycle that dispatch has used, which overflows as the cycle ends. */
    uint64_t used, share;
    uint16_t latency[UNIT_COUNT];
    int64_t ready[REG_COUNT + 1];

    uint32_t first_number; /* of the instruction that takes, or last took, the ring's first place */
    /* A ring of two windows, so that a name outlasts all who wait for it. */
    struct unresolved *entries;
    uint32_t entry_mask, next_entry;
    uint32_t unresolved_count;
    int64_t first_name;
    struct unresolved *missed; /* loads that have issued, and wait for a line */
    struct unresolved *woken;  /* have all their operands; the oldest first */
    /* The thread that came to the core last, and the next number and `retirement` as it found them.
     * Instructions of those before it may still be in flight. */
    uint8_t thread;
    uint32_t thread_number;
    int64_t thread_retirement;
};

void window_init(struct window *window, unsigned core, const struct window_model *model);
void window_destroy(struct window *window);

/* The next instructions are those of `thread`, whose registers are all ready. */
void window_switch(struct window *window, unsigned thread);

/* Drops the thread's unresolved instructions, and lets their lines go. If it came last, its other
 * instructions go too. */
void window_squash(struct window *window, unsigned thread, struct shared_l1 *l1, int64_t now);

/* Enters the draft as unresolved. The caller sees to it if it has no unresolved producer. */
void window_defer(struct window *window, unsigned rd, unsigned latency);

/* Gives an unresolved instruction its time, which may wake others. */
void window_resolve(struct window *window, struct unresolved *entry, int64_t done);

/* Where the next instruction's operands and access are gathered, in case it stays unresolved. */
static inline struct unresolved *window_draft(const struct window *window)
{
    return &window->entries[window->next_entry];
}

static inline int64_t window_draft_name(const struct window *window)
{
    return window->first_name + window->next_entry;
}

/* Of the next instruction. */
static inline uint32_t window_number(const struct window *window)
{
    return window->first_number + (window->oldest - window->first);
}

static inline void operands_begin(struct operands *operands, int64_t cycle)
{
    operands->ready = cycle;
    operands->producer_count = 0;
}

static inline void operands_add(struct operands *operands, int64_t time)
{
    if (time < UNRESOLVED)
        operands->ready = MAX(operands->ready, time);
    else
        operands->producers[operands->producer_count++] = (uint16_t)time;
}

static inline int64_t window_youngest(const struct window *window)
{
    return (window->oldest == window->first ? window->end : window->oldest)[-1];
}

/* When every instruction whose time is known has retired. */
static inline int64_t window_retired(const struct window *window)
{
    return window->retirement / window->width;
}

static inline void window_begin_cycle(struct window *window)
{
    window->used = WINDOW_UNUSED;
}

static inline bool window_has_used_cycle(const struct window *window)
{
    return window->used > WINDOW_UNUSED;
}

/* Returns whether that was the cycle's last slot of dispatch. */
static inline bool window_use_share(struct window *window)
{
    return __builtin_add_overflow(window->used, window->share, &window->used);
}

/* Takes an issue slot in the first cycle from `ready` on that has one. */
static inline int64_t window_issue(struct window *window, int64_t ready)
{
    for (;; ready++) {
        uint64_t *slot = &window->slots[ready & window->slot_mask];
        uint64_t taken = MAX(*slot, (uint64_t)ready << WINDOW_SLOT_BITS);
        if (G_LIKELY((uint8_t)taken < (uint8_t)window->width)) {
            *slot = taken + 1;
            return ready;
        }
    }
}

static inline void window_take_place(struct window *window, unsigned rd, int64_t done)
{
    int64_t *place = window->oldest;
    window->ready[rd] = *place++ = done;
    if (G_UNLIKELY(place == window->end)) {
        window->first_number += place - window->first;
        place = window->first;
    }
    window->oldest = place;
}

/* Enters an instruction whose time is known. */
static inline void window_enter(struct window *window, unsigned rd, int64_t done)
{
    window->retirement = MAX(window->retirement + 1, done * window->width);
    window_take_place(window, rd, done);
}
