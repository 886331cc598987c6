/* What the parts of the private caches share. */
#pragma once

#include "mem/private_caches.h"

/* Asks the bus for `command` on an L2 line, once the L2 look-up that starts at `now` is over. */
void private_request(struct private_caches *caches, enum bus_command command,
                     const struct cache_line *line, int64_t now);

/* Makes an L2 line invalid, in L1D too. It keeps its way while it has pins or a miss. */
void private_invalidate(struct private_caches *caches, struct cache_line *line);

/* The state of an L1D line that is left with only the bytes that the running thread writes. */
enum { L1_OWN_BYTES = 1 };

static inline struct line_pins *private_pins(const struct private_caches *caches,
                                             const struct cache_line *line)
{
    return &caches->pins[line - caches->l2.lines];
}

/* Whether the running thread has a version of an L2 line. */
static inline bool private_has_version(const struct private_caches *caches,
                                       const struct cache_line *line)
{
    return line->pinned && private_pins(caches, line)->writers & caches->self;
}

static inline uint8_t private_quiet_mark(const struct private_caches *caches)
{
    return __builtin_ctzll(caches->self) + 1;
}

static inline void private_release_if_unused(struct private_caches *caches, struct cache_line *line)
{
    if (line->state == INVALID && !line->pinned && !line->miss)
        cache_remove(&caches->l2, line);
}

static inline bool private_is_only_copy(const struct cache_line *line)
{
    return line->state == EXCLUSIVE || line->state == MODIFIED;
}

/* Completes a store outside speculation if no other cache has to be told. */
static inline bool private_modify_locally(struct cache_line *line)
{
    if (!private_is_only_copy(line))
        return false;
    line->state = MODIFIED;
    return true;
}

/* Whether no younger thread can have a copy that a speculative store would have to invalidate. */
static inline bool private_hides_version(const struct cache_line *line)
{
    return private_is_only_copy(line) || line->state == VERSIONED;
}
