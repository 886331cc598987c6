#include "hash_table.h"

#include "support.h"

struct entry {
    const void *key;
    int value;
    struct entry *next;
};

struct hash_table {
    hash_function *hash;
    size_t bucket_count;
    struct entry **buckets;
};

struct hash_table *hash_table_new(size_t buckets, hash_function *hash)
{
    struct hash_table *table = allocate(1, sizeof *table);
    table->hash = hash;
    table->bucket_count = buckets;
    table->buckets = allocate(buckets, sizeof(struct entry *));
    return table;
}

void hash_table_free(struct hash_table *table)
{
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (struct entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            free(entry);
        }
    }
    free(table->buckets);
    free(table);
}

static struct entry **bucket_of(const struct hash_table *table, const void *key)
{
    return &table->buckets[table->hash(key) % table->bucket_count];
}

void hash_table_insert(struct hash_table *table, const void *key, int value)
{
    struct entry **bucket = bucket_of(table, key);
    struct entry *entry = allocate(1, sizeof *entry);
    *entry = (struct entry){key, value, *bucket};
    *bucket = entry;
}

int *hash_table_find(const struct hash_table *table, const void *key)
{
    for (struct entry *entry = *bucket_of(table, key); entry; entry = entry->next)
        if (entry->key == key)
            return &entry->value;
    return NULL;
}
