#include "tls/throttle.h"

#include "tls/table_index.h"

#include <glib.h>

enum { FIRST_SCORE = 8, MOST_SCORE = 63, LEAST_SCORE = -1 };
enum { LEAST_PATIENCE = 2, MOST_PATIENCE = 10 };

void throttle_init(struct throttle *throttle, unsigned size)
{
    *throttle = (struct throttle){g_new0(struct throttle_entry, size), size};
}

void throttle_destroy(struct throttle *throttle)
{
    g_free(throttle->entries);
}

struct throttle_entry *throttle_entry(struct throttle *throttle, uint64_t key)
{
    if (!throttle->size)
        return NULL;
    struct throttle_entry *entry = &throttle->entries[table_index(key, throttle->size)];
    if (entry->key != key)
        *entry = (struct throttle_entry){key, .score = FIRST_SCORE, .patience = LEAST_PATIENCE};
    return entry;
}

bool throttle_allows(struct throttle_entry *entry)
{
    if (entry->score >= 0)
        return true;
    if (entry->refusals) {
        entry->refusals--;
        return false;
    }
    entry->patience = MIN(entry->patience + 1, MOST_PATIENCE);
    entry->refusals = 1 << entry->patience;
    return true;
}

void throttle_measure(struct throttle *throttle, uint64_t key, uint64_t distance)
{
    struct throttle_entry *entry = throttle_entry(throttle, key);
    distance = MIN(distance, UINT32_MAX);
    if (entry)
        entry->distance =
            entry->distance ? (3 * (uint64_t)entry->distance + distance) / 4 : distance;
}

void throttle_score(struct throttle *throttle, uint64_t key, int points)
{
    struct throttle_entry *entry = throttle_entry(throttle, key);
    if (!entry)
        return;
    bool was_allowed = entry->score >= 0;
    entry->score = (int8_t)CLAMP(entry->score + points, LEAST_SCORE, MOST_SCORE);
    if (entry->score < 0 && was_allowed)
        entry->refusals = 1 << entry->patience;
    else if (entry->score > FIRST_SCORE && points > 0)
        entry->patience = MAX(entry->patience - 1, LEAST_PATIENCE);
}
