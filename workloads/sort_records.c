/* Sorts the same records by quicksort and by merge sort, and checks that the two agree.
 *
 * Arguments: records, seed. */
#include "support.h"

#include <stdbool.h>
#include <string.h>

enum { SHORT_RUN = 12 };

struct record {
    uint32_t key;
    uint32_t serial;
};

static bool precedes(struct record a, struct record b)
{
    return a.key != b.key ? a.key < b.key : a.serial < b.serial;
}

static void insertion_sort(struct record *records, long count)
{
    for (long i = 1; i < count; i++) {
        struct record moving = records[i];
        long slot = i;
        for (; slot > 0 && precedes(moving, records[slot - 1]); slot--)
            records[slot] = records[slot - 1];
        records[slot] = moving;
    }
}

static void quicksort(struct record *records, long count)
{
    if (count <= SHORT_RUN) {
        insertion_sort(records, count);
        return;
    }
    struct record pivot = records[count / 2];
    long low = 0, high = count - 1;
    while (low <= high) {
        while (precedes(records[low], pivot))
            low++;
        while (precedes(pivot, records[high]))
            high--;
        if (low <= high) {
            struct record swapped = records[low];
            records[low++] = records[high];
            records[high--] = swapped;
        }
    }
    quicksort(records, high + 1);
    quicksort(records + low, count - low);
}

/* Stable, so it needs no serial numbers to break ties. `spare` holds half of the records. */
static void merge_sort(struct record *records, long count, struct record *spare)
{
    if (count < 2)
        return;
    long half = count / 2;
    merge_sort(records, half, spare);
    merge_sort(records + half, count - half, spare);
    for (long i = 0; i < half; i++)
        spare[i] = records[i];
    for (long left = 0, right = half, next = 0; left < half; next++) {
        if (right < count && records[right].key < spare[left].key)
            records[next] = records[right++];
        else
            records[next] = spare[left++];
    }
}

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 1, (struct parameter){"records", 100000, 2, 100000000});
    struct random random = seed_argument(argc, argv, 2);

    struct record *first = allocate(count, sizeof *first);
    struct record *second = allocate(count, sizeof *second);
    struct record *spare = allocate(count / 2, sizeof *spare);
    for (long i = 0; i < count; i++)
        first[i] = second[i] = (struct record){random_below(&random, count), i};
    quicksort(first, count);
    merge_sort(second, count, spare);
    if (memcmp(first, second, count * sizeof *first) != 0)
        fail("the two sorts disagree");

    uint64_t order = 0;
    for (long i = 0; i < count; i++)
        order = checksum_add(order, first[i].serial);
    printf("median key %" PRIu32 ", order %016" PRIx64 "\n", first[count / 2].key, order);
    free(first);
    free(second);
    free(spare);
    return 0;
}
