/* A chained hash table from pointers to whole numbers, with a hash function of the user's choice.
 */
#pragma once

#include <stddef.h>

typedef size_t hash_function(const void *key);

struct hash_table;

/* The number of buckets is fixed. */
struct hash_table *hash_table_new(size_t buckets, hash_function *hash);
void hash_table_free(struct hash_table *table);

/* The key must be new to the table. */
void hash_table_insert(struct hash_table *table, const void *key, int value);

/* Where the key's value is kept, or NULL. */
int *hash_table_find(const struct hash_table *table, const void *key);
