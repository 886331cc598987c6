#include "sim/core/region_clocks.h"

/* An invocation that began in a fast-forward counts if any of it was timed. */
static void end_invocation(struct region_clock *clock, int64_t now)
{
    clock->cycles += now - clock->started;
    clock->invocations += !clock->is_counted && now > clock->started;
}

void region_clocks_mark(struct region_clocks *regions, unsigned region, bool begins, int64_t now,
                        uint64_t stack_pointer)
{
    struct region_clock *clock = &regions->clocks[region];
    if (!begins) {
        if (clock->depth == 1)
            end_invocation(clock, now);
        clock->depth -= clock->depth > 0;
        return;
    }
    /* A recursive invocation lies deeper in the stack; otherwise longjmp left the last one. */
    if (!clock->depth || stack_pointer >= clock->stack_pointer) {
        clock->depth = 0;
        clock->is_counted = !regions->is_paused;
        clock->invocations += clock->is_counted;
        clock->started = now;
        clock->stack_pointer = stack_pointer;
    }
    clock->depth++;
}

void region_clocks_stop(struct region_clocks *regions, int64_t now, uint64_t stack_pointer)
{
    for (unsigned region = 0; region < regions->count; region++) {
        struct region_clock *clock = &regions->clocks[region];
        if (region_clock_is_open(clock, stack_pointer))
            end_invocation(clock, now);
        clock->depth = 0;
    }
}
