#include "sim/core/store_table.h"

#include <glib.h>

static void free_records(struct store_record *record)
{
    while (record) {
        struct store_record *next = record->next;
        g_free(record);
        record = next;
    }
}

void store_table_destroy(struct store_table *table)
{
    for (unsigned i = 0; i < STORE_BUCKETS; i++)
        free_records(table->buckets[i].next);
    free_records(table->spare);
}

static bool is_dead(const struct store_record *record, int64_t now)
{
    return record->done <= now || !(record->written | record->changed);
}

struct store_record *store_table_prune(struct store_table *table, uint64_t word, int64_t now)
{
    struct store_record *first = store_table_bucket(table, word);
    for (struct store_record **link = &first->next, *record; (record = *link);) {
        if (is_dead(record, now)) {
            *link = record->next;
            record->next = table->spare;
            table->spare = record;
        } else {
            link = &record->next;
        }
    }
    return first;
}

__attribute__((noinline)) void store_table_make_way(struct store_table *table, uint64_t word,
                                                    unsigned thread, uint8_t written,
                                                    uint8_t changed, int64_t now)
{
    for (struct store_record *older = store_table_bucket(table, word); older; older = older->next) {
        if (older->word == word && older->thread == thread) {
            older->written &= ~written;
            older->changed &= ~changed;
        }
    }
    struct store_record *first = store_table_prune(table, word, now);
    struct store_record *rest = first->next;
    if (!is_dead(first, now)) {
        rest = table->spare;
        if (rest)
            table->spare = rest->next;
        else
            rest = g_new(struct store_record, 1);
        *rest = *first;
    }
    first->next = rest;
}

void store_table_resolve(struct store_table *table, uint64_t word, int64_t unresolved,
                         int64_t cycle)
{
    for (struct store_record *record = store_table_bucket(table, word); record;
         record = record->next) {
        if (record->done == unresolved)
            record->done = cycle;
    }
}

void store_table_forget(struct store_table *table, uint64_t word, unsigned thread)
{
    for (struct store_record *record = store_table_bucket(table, word); record;
         record = record->next) {
        if (record->thread == thread)
            record->done = 0;
    }
}
