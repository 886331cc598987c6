/* What the two sides of the private caches share. */
#pragma once

#include "mem/private_caches.h"

/* Asks the bus for `command` on an L2 line, once the L2 look-up that starts at `now` is over. */
void private_request(struct private_caches *caches, enum bus_command command,
                     const struct cache_line *line, int64_t now);

/* Makes an L2 line invalid, in L1D too. It keeps its way while it has pins or a miss. */
void private_invalidate(struct private_caches *caches, struct cache_line *line);

static inline enum bus_command private_write_command(const struct cache_line *line)
{
    return line->pins & PIN_WRITTEN ? BUS_SPECULATIVE_WRITE : BUS_WRITE;
}

/* Completes a store to `line` if no other cache has to be told. */
static inline bool private_write_locally(struct cache_line *line)
{
    bool only_copy = line->state == EXCLUSIVE || line->state == MODIFIED;
    if (line->pins & PIN_WRITTEN)
        return only_copy || line->state == VERSIONED;
    if (only_copy)
        line->state = MODIFIED;
    return only_copy;
}
