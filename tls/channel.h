/* The words that one core has sent to another, in order. A sender reserves room first, so a channel
 * never overflows while words are on their way. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct channel {
    uint64_t *words; /* a ring, allocated at first use */
    unsigned capacity;
    unsigned first;
    unsigned arrived;
    unsigned reserved; /* arrived, or on their way */
};

void channel_init(struct channel *channel, unsigned capacity);
void channel_destroy(struct channel *channel);

static inline bool channel_has_room(const struct channel *channel, unsigned words)
{
    return channel->reserved + words <= channel->capacity;
}

static inline void channel_reserve(struct channel *channel, unsigned words)
{
    channel->reserved += words;
}

void channel_deliver(struct channel *channel, uint64_t word);

/* False if no word has arrived. */
bool channel_take(struct channel *channel, uint64_t *word);

/* Drops the words that have arrived. */
void channel_flush(struct channel *channel);
