#include "mem/private_internal.h"

static uint64_t bit_of(const struct version_set *thread)
{
    return UINT64_C(1) << thread->id;
}

static bool shows_speculative_data(const struct line_pins *pins, uint64_t thread)
{
    return (pins->writers | pins->forwarded) & thread;
}

static void drop(struct private_caches *caches, struct cache_line *line, int64_t now)
{
    if (line->state == MODIFIED && !line->miss)
        private_request(caches, BUS_WRITE_BACK, line, now);
    private_invalidate(caches, line);
}

/* Copies that were kept from the versions of younger threads may be stale for the next one. */
static void drop_outdated(struct private_caches *caches, int64_t now)
{
    for (unsigned i = 0; i < caches->outdated->len; i++) {
        struct cache_line *line = caches->outdated->pdata[i];
        line->listed = false;
        if (line->outdated)
            drop(caches, line, now);
    }
    g_ptr_array_set_size(caches->outdated, 0);
}

static void drop_younger_data(struct private_caches *caches, int64_t now)
{
    for (uint64_t left = caches->pinning; left; left &= left - 1) {
        struct pinning_thread *thread = &caches->threads[__builtin_ctzll(left)];
        if (thread->hidden || thread->versions->order <= caches->order)
            continue;
        thread->hidden = true;
        for (unsigned i = 0; i < thread->count; i++) {
            struct cache_line *line = thread->lines[i];
            if (shows_speculative_data(private_pins(caches, line), left & -left))
                drop(caches, line, now);
        }
    }
}

void private_caches_switch(struct private_caches *caches, const struct version_set *thread,
                           int64_t now)
{
    caches->order = thread ? thread->order : 0;
    caches->self = thread ? bit_of(thread) : 0;
    drop_outdated(caches, now);
    drop_younger_data(caches, now);
    if (thread) {
        caches->pinning |= caches->self;
        caches->threads[thread->id].versions = thread;
        caches->threads[thread->id].hidden = false;
    }
}

/* Gives the lines that the thread pins, which its caller has to unpin. */
static struct pinning_thread end_thread(struct private_caches *caches,
                                        const struct version_set *thread)
{
    struct pinning_thread ended = caches->threads[thread->id];
    caches->threads[thread->id].count = 0;
    caches->pinning &= ~bit_of(thread);
    if (caches->self == bit_of(thread))
        caches->order = caches->self = 0;
    return ended;
}

static void unpin(struct private_caches *caches, struct cache_line *line, uint64_t thread)
{
    struct line_pins *pins = private_pins(caches, line);
    if (pins->writers & thread)
        line->quiet_for = 0;
    pins->all &= ~thread;
    pins->writers &= ~thread;
    pins->forwarded &= ~thread;
    line->pinned = pins->all != 0;
}

void private_caches_commit(struct private_caches *caches, const struct version_set *thread,
                           int64_t now)
{
    struct pinning_thread ended = end_thread(caches, thread);
    for (unsigned i = 0; i < ended.count; i++) {
        struct cache_line *line = ended.lines[i];
        bool written = private_pins(caches, line)->writers & bit_of(thread);
        unpin(caches, line, bit_of(thread));
        if (written && !caches->misses[line->miss].for_store && !private_modify_locally(line)) {
            line->state = line->state == VERSIONED ? SHARED : line->state;
            private_request(caches, BUS_CLAIM, line, now);
        }
        private_release_if_unused(caches, line);
    }
}

void private_caches_squash(struct private_caches *caches, const struct version_set *thread)
{
    struct pinning_thread ended = end_thread(caches, thread);
    for (unsigned i = 0; i < ended.count; i++) {
        struct cache_line *line = ended.lines[i];
        bool tainted = shows_speculative_data(private_pins(caches, line), bit_of(thread));
        unpin(caches, line, bit_of(thread));
        if (tainted && line->miss) {
            struct miss *miss = &caches->misses[line->miss];
            miss->dropped = true;
            memset(miss->stored, 0, sizeof miss->stored);
        }
        if (tainted)
            private_invalidate(caches, line);
        else
            private_release_if_unused(caches, line);
    }
}

uint64_t private_caches_blockers(const struct private_caches *caches)
{
    const struct cache *l2 = &caches->l2;
    uint64_t first = (caches->refused >> l2->line_shift) % l2->set_count * l2->ways;
    uint64_t threads = 0;
    for (unsigned way = 0; way < l2->ways; way++)
        threads |= caches->pins[first + way].all;
    return threads;
}
