#include "sim/core/region_clocks.h"

void region_clocks_mark(struct region_clocks *regions, unsigned region, bool begins, int64_t now,
                        uint64_t stack_pointer)
{
    struct region_clock *clock = &regions->clocks[region];
    if (!begins) {
        if (clock->depth == 1)
            clock->cycles += now - clock->started;
        clock->depth -= clock->depth > 0;
        return;
    }
    /* A recursive invocation lies deeper in the stack; otherwise longjmp left the last one. */
    if (!clock->depth || stack_pointer >= clock->stack_pointer) {
        clock->depth = 0;
        clock->invocations++;
        clock->started = now;
        clock->stack_pointer = stack_pointer;
    }
    clock->depth++;
}

void region_clocks_stop(struct region_clocks *regions, int64_t now, uint64_t stack_pointer)
{
    for (unsigned region = 0; region < regions->count; region++) {
        struct region_clock *clock = &regions->clocks[region];
        if (clock->depth && stack_pointer <= clock->stack_pointer)
            clock->cycles += now - clock->started;
        clock->depth = 0;
    }
}
