/* Launches a coprocessor thread: lays its windows out in local memory, tests the preconditions,
 * cuts a loop into launches that fit, and backs off from a thread that loses time.
 *
 * It is inlined with a constant plan, so the loops over windows unroll into the few tests that the
 * thread needs. */
#include "compiler-support/runtime/launch.h"

#include "compiler-support/runtime/instructions.h"
#include "isa/coprocessor.h"

#include <stdbool.h>

#define UNROLLED _Pragma("clang loop unroll(full)")
#define RARE static __attribute__((noinline))

enum {
    FREE_STRIKES = 2,
    MOST_STRIKES = 12,
    MOST_SLACK = 8,
    MOST_CREDIT = 1 << 20,
    SKIP_CYCLES = 60, /* to find that a visit is too short */
};

#define TOO_LARGE (UINT64_C(1) << 32)

struct launch {
    struct coproc_descriptor descriptor;
    struct coproc_segment segments[MOST_WINDOWS + 1]; /* the windows, then the frame */
    struct window_range ranges[MOST_WINDOWS];
    uint64_t leaders[MOST_WINDOWS]; /* the window whose segment holds each */
    uint64_t bytes_in;
};

SPICE_INLINE uint64_t least_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

SPICE_INLINE uint64_t end_of(const struct coproc_segment *segment)
{
    return segment->main_address + segment->bytes;
}

SPICE_INLINE bool overlap(const struct window_range *a, const struct window_range *b)
{
    return a->begin < b->end && b->begin < a->end;
}

SPICE_INLINE void refuse(uint64_t cause)
{
    __asm__ volatile(COPROC_REFUSE("%0") : : "r"(cause));
}

RARE void merge(struct launch *launch, unsigned count, uint64_t kept, uint64_t dropped)
{
    struct coproc_segment *into = &launch->segments[kept], *from = &launch->segments[dropped];
    uint64_t end = end_of(into) > end_of(from) ? end_of(into) : end_of(from);
    into->main_address = least_of(into->main_address, from->main_address);
    into->bytes = end - into->main_address;
    into->access |= from->access;
    from->bytes = 0;
    for (unsigned i = 0; i < count; i++)
        if (launch->leaders[i] == dropped)
            launch->leaders[i] = kept;
}

/* Takes from `victim` all from `begin` to `end`, and what lies beyond. That part keeps its place in
 * local memory without being a segment, so the hardware aborts a thread that does go there. */
static bool yield(struct coproc_segment *victim, uint64_t anchor, uint64_t begin, uint64_t end)
{
    if (begin >= end_of(victim) || end <= victim->main_address)
        return true;
    if (anchor < begin) {
        victim->bytes = begin > victim->main_address ? begin - victim->main_address : 0;
        return true;
    }
    uint64_t cut = least_of(end - victim->main_address, victim->bytes);
    victim->main_address += cut;
    victim->local_address += cut;
    victim->bytes -= cut;
    return anchor >= end;
}

static bool is_firm(const struct launch_plan *plan, const struct launch *launch, uint64_t leader)
{
    for (unsigned i = 0; i < plan->window_count; i++)
        if (launch->leaders[i] == leader && plan->windows[i].firmness == WINDOW_FIRM)
            return true;
    return false;
}

/* Ranges are over-estimates, so two may meet although the thread's accesses do not. */
RARE bool separate(const struct launch_plan *plan, struct launch *launch, unsigned victim,
                   unsigned other)
{
    const struct window_plan *windows = plan->windows;
    if (windows[victim].firmness > windows[other].firmness ||
        (windows[victim].firmness == windows[other].firmness &&
         windows[victim].access & COPROC_WRITABLE)) {
        unsigned firmer = victim;
        victim = other;
        other = firmer;
    }
    struct coproc_segment *loser = &launch->segments[launch->leaders[victim]];
    struct coproc_segment *winner = &launch->segments[launch->leaders[other]];
    uint64_t anchor = launch->ranges[victim].anchor, theirs = launch->ranges[other].anchor;
    if (is_firm(plan, launch, launch->leaders[victim]) || anchor == theirs)
        return false;
    /* Cursors go up, so two guesses part just below the higher anchor. */
    if (windows[other].firmness == WINDOW_GUESSED && !is_firm(plan, launch, launch->leaders[other]))
        yield(winner, theirs, anchor < theirs ? 0 : anchor, anchor < theirs ? theirs : UINT64_MAX);
    return yield(loser, anchor, winner->main_address, end_of(winner));
}

/* Returns the bytes of local memory that the windows take, beyond the fixed ones. */
SPICE_INLINE uint64_t lay_out(const struct launch_plan *plan, struct launch *launch,
                              uint64_t *frame)
{
    unsigned count = plan->window_count;
    const struct window_range *ranges = launch->ranges;
    uint64_t *leaders = launch->leaders;
    UNROLLED for (unsigned i = 0; i < count; i++)
    {
        launch->segments[i] =
            (struct coproc_segment){ranges[i].begin, ranges[i].end - ranges[i].begin,
                                    plan->windows[i].local_address, plan->windows[i].access};
        leaders[i] = i;
    }
    UNROLLED for (unsigned i = 0; i < count; i++)
    {
        UNROLLED for (uint64_t kin = plan->windows[i].kin; kin; kin &= kin - 1)
        {
            unsigned k = __builtin_ctzll(kin);
            if (overlap(&ranges[i], &ranges[k]) && leaders[i] != leaders[k])
                merge(launch, count, leaders[k], leaders[i]);
        }
    }
    uint64_t next = plan->fixed_bytes;
    launch->bytes_in = 0;
    UNROLLED for (unsigned i = 0; i < count; i++)
    {
        struct coproc_segment *segment = &launch->segments[i];
        launch->bytes_in += segment->access & COPROC_COPY_IN ? segment->bytes : 0;
        if (plan->windows[i].local_address)
            continue;
        next += WINDOW_GAP + ((segment->main_address - next) & (WINDOW_GAP - 1));
        segment->local_address = next;
        next += least_of(segment->bytes, TOO_LARGE);
    }
    UNROLLED for (unsigned i = 0; i < count; i++)
    {
        const struct coproc_segment *segment = &launch->segments[leaders[i]];
        if (!plan->windows[i].local_address)
            frame[plan->windows[i].word] = segment->local_address - segment->main_address;
    }
    return next - plan->fixed_bytes;
}

SPICE_INLINE uint64_t run(const struct launch_plan *plan, struct launch *launch, uint64_t *frame)
{
    unsigned count = plan->window_count;
    UNROLLED for (unsigned i = 0; i < count; i++)
    {
        UNROLLED for (uint64_t rivals = plan->windows[i].rivals; rivals; rivals &= rivals - 1)
        {
            unsigned k = __builtin_ctzll(rivals);
            if (overlap(&launch->ranges[i], &launch->ranges[k]) && !separate(plan, launch, i, k)) {
                refuse(COPROC_ALIAS);
                return COPROC_ALIAS;
            }
        }
    }
    launch->segments[count] = (struct coproc_segment){
        (uintptr_t)frame, plan->frame_bytes, 0, COPROC_COPY_IN | COPROC_WRITABLE | COPROC_RUNTIME};
    launch->descriptor = (struct coproc_descriptor){
        .format = COPROC_DESCRIPTOR_FORMAT,
        .segment_count = count + 1,
        .stack_bytes = plan->stack_bytes,
        .entry = (uintptr_t)plan->entry,
        .code_begin = (uintptr_t)plan->code_begin,
        .code_end = (uintptr_t)plan->code_end,
    };
    uint64_t cause;
    __asm__ volatile(COPROC_LAUNCH("%0", "%1") : "=r"(cause) : "r"(launch) : "memory");
    return cause;
}

/* Returns whether the thread may be launched again at once. */
SPICE_INLINE bool settle(struct launch_state *state, int64_t gain)
{
    int64_t credit = state->credit + gain;
    state->credit = credit < 0 ? 0 : (int64_t)least_of(credit, MOST_CREDIT);
    if (gain > 0)
        state->strikes -= state->strikes > 0;
    if (credit >= 0)
        return true;
    state->strikes += state->strikes < MOST_STRIKES;
    if (state->strikes > FREE_STRIKES)
        state->visits_to_skip = UINT64_C(1) << 2 * (state->strikes - FREE_STRIKES);
    return state->strikes <= FREE_STRIKES;
}

SPICE_INLINE int64_t gain_of(const struct launch_plan *plan, uint64_t cause, uint64_t bytes,
                             int64_t cycles)
{
    if (cause != COPROC_DONE)
        return -cycles;
    int64_t cost = (int64_t)(plan->launch_cycles + bytes * plan->cycles_per_kilobyte / 1024);
    return plan->gain ? ((cycles - cost) * (int64_t)plan->gain >> 4) - cost : 1;
}

/* Whether the site should go on to spmt_coproc_visit. */
__attribute__((always_inline)) bool spmt_coproc_admit(struct launch_state *state)
{
    if (!state->visits_to_skip)
        return true;
    state->visits_to_skip--;
    refuse(COPROC_SKIPPED);
    return false;
}

/* Returns false if nothing has been done, and the original code has to run. */
__attribute__((always_inline)) bool spmt_coproc_visit(const struct launch_plan *plan,
                                                      uint64_t *frame, uint64_t history)
{
    struct launch_state *state = plan->state;
    struct launch launch;
    int64_t room;
    __asm__ volatile(COPROC_SIZE("%0") : "=r"(room));
    room -= (int64_t)(plan->fixed_bytes + plan->stack_bytes);
    bool has_begun = false;
    for (;;) {
        uint64_t start = read_cycle();
        frame[FRAME_TRIPS] = state->trips ? state->trips : plan->first_trips;
        uint64_t trips = plan->measure(frame, launch.ranges, state->slack, history);
        if (trips < plan->least_trips) {
            refuse(COPROC_SKIPPED);
            settle(state, -SKIP_CYCLES);
            break;
        }
        int64_t need = (int64_t)lay_out(plan, &launch, frame);
        if (need > room && room > 0 && trips > 1) {
            uint64_t fewer = trips * room / need;
            state->trips = fewer > 1 ? fewer - 1 - fewer / 16 : 1;
            continue;
        }
        if (need > room) {
            refuse(COPROC_CAPACITY);
            state->trips = state->slack = 0;
            state->strikes = least_of(state->strikes + FREE_STRIKES + 1, MOST_STRIKES);
            settle(state, -MOST_CREDIT - 1);
            break;
        }
        uint64_t cause = run(plan, &launch, frame);
        bool goes_on =
            settle(state, gain_of(plan, cause, launch.bytes_in, (int64_t)(read_cycle() - start)));
        state->slack += cause == COPROC_BOUNDS && state->slack < MOST_SLACK;
        if (!plan->recover)
            return cause == COPROC_DONE;
        if (cause != COPROC_DONE && !has_begun && (!goes_on || trips < frame[FRAME_TRIPS]))
            break;
        if (cause != COPROC_DONE)
            plan->recover(frame);
        if (frame[FRAME_EXIT] != EXIT_PAUSED)
            return true;
        has_begun = true;
        if (!goes_on)
            break;
        if (need < room / 2)
            state->trips = least_of(2 * frame[FRAME_TRIPS], plan->most_trips);
    }
    if (has_begun) {
        refuse(COPROC_SKIPPED);
        frame[FRAME_TRIPS] = INT64_MAX;
        plan->recover(frame);
    }
    return has_begun;
}
