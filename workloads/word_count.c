/* Counts the words of a text in a growing hash table, and lists the commonest. Much of the time
 * goes to the C library: strtok, strcmp, malloc and qsort.
 *
 * Arguments: kilobytes, seed. */
#include "text.h"

#include <string.h>

enum { FIRST_BUCKETS = 64, LISTED = 10 };

struct entry {
    struct entry *next;
    uint32_t hash;
    int count;
    char word[];
};

struct table {
    struct entry **buckets;
    size_t bucket_count, entry_count;
};

static uint32_t hash_word(const char *word)
{
    uint32_t hash = 0;
    for (; *word; word++)
        hash = hash * 31 + (unsigned char)*word;
    return hash ^ hash >> 15;
}

static void insert(struct table *table, struct entry *entry)
{
    struct entry **bucket = &table->buckets[entry->hash % table->bucket_count];
    entry->next = *bucket;
    *bucket = entry;
    table->entry_count++;
}

static struct table empty_table(size_t buckets)
{
    return (struct table){allocate(buckets, sizeof(struct entry *)), buckets, 0};
}

static void grow(struct table *table)
{
    struct table larger = empty_table(2 * table->bucket_count + 1);
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (struct entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            insert(&larger, entry);
        }
    }
    free(table->buckets);
    *table = larger;
}

static void count_word(struct table *table, const char *word)
{
    uint32_t hash = hash_word(word);
    struct entry *entry = table->buckets[hash % table->bucket_count];
    while (entry && (entry->hash != hash || strcmp(entry->word, word) != 0))
        entry = entry->next;
    if (!entry) {
        if (table->entry_count == table->bucket_count)
            grow(table);
        size_t size = strlen(word) + 1;
        entry = allocate(1, sizeof *entry + size);
        entry->hash = hash;
        memcpy(entry->word, word, size);
        insert(table, entry);
    }
    entry->count++;
}

static int commonest_first(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left;
    const struct entry *b = *(struct entry *const *)right;
    return a->count != b->count ? b->count - a->count : strcmp(a->word, b->word);
}

int main(int argc, char **argv)
{
    size_t size = 1024 * argument(argc, argv, 1, (struct parameter){"kilobytes", 256, 1, 1000000});
    struct random random = seed_argument(argc, argv, 2);

    char *text = random_text(size, &random);
    struct table table = empty_table(FIRST_BUCKETS);
    const char *separators = " ,.;\n";
    long words = 0;
    for (char *word = strtok(text, separators); word; word = strtok(NULL, separators), words++)
        count_word(&table, word);

    struct entry **ranking = allocate(table.bucket_count, sizeof(struct entry *));
    size_t ranked = 0;
    for (size_t i = 0; i < table.bucket_count; i++)
        for (struct entry *entry = table.buckets[i]; entry; entry = entry->next)
            ranking[ranked++] = entry;
    qsort(ranking, ranked, sizeof(struct entry *), commonest_first);

    uint64_t checksum = 0;
    for (size_t i = 0; i < ranked; i++) {
        if (i < LISTED)
            printf("%8d %s\n", ranking[i]->count, ranking[i]->word);
        checksum = checksum_add(checksum, ranking[i]->hash + ranking[i]->count);
        free(ranking[i]);
    }
    printf("%ld words, %zu different, ranking %016" PRIx64 "\n", words, ranked, checksum);
    free(ranking);
    free(table.buckets);
    free(text);
    return 0;
}
