#include "tls/channel.h"

#include <glib.h>

void channel_init(struct channel *channel, unsigned capacity)
{
    *channel = (struct channel){.capacity = capacity};
}

void channel_destroy(struct channel *channel)
{
    g_free(channel->words);
}

void channel_deliver(struct channel *channel, uint64_t word)
{
    if (!channel->words)
        channel->words = g_new(uint64_t, channel->capacity);
    channel->words[(channel->first + channel->arrived++) % channel->capacity] = word;
}

bool channel_take(struct channel *channel, uint64_t *word)
{
    if (!channel->arrived)
        return false;
    *word = channel->words[channel->first];
    channel->first = (channel->first + 1) % channel->capacity;
    channel->arrived--;
    channel->reserved--;
    return true;
}

void channel_flush(struct channel *channel)
{
    channel->reserved -= channel->arrived;
    channel->arrived = 0;
}
