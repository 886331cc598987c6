/* Kernels whose memory sets, extents and contexts are known from their source. The test finds a
 * line by the comment at its end. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

enum { ROUNDS = 200, WINDOW = 100, NODES = 1000, ROWS = 8, SMALL = 16, LARGE = 2048 };

volatile long sink;

APART void *checked_malloc(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

APART void *zeroed(size_t bytes)
{
    return memset(checked_malloc(bytes), 0, bytes);
}

APART void release(void *block)
{
    free(block);
    sink++;
}

APART void smooth(int *out, const int *in, int count)
{
    for (int i = 0; i < count; i++) {
        out[i] = in[i - 1] * 3; /* smooths */
        out[i] += in[i + 1];
    }
}

APART void smooth_windows(void)
{
    int *in = zeroed((ROUNDS * WINDOW + 2) * sizeof(int));    /* creates in */
    int *out = checked_malloc(ROUNDS * WINDOW * sizeof(int)); /* creates out */
    for (int round = 0; round < ROUNDS; round++)
        smooth(out + round * WINDOW, in + 1 + round * WINDOW, WINDOW);
    sink = out[WINDOW];
    release(in); /* frees in */
    free(out);   /* frees out */
}

APART void shift(int *to, const int *from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = from[i] + 1;
}

APART void shift_halves(void)
{
    int data[2 * WINDOW] = {0}; /* declares data */
    for (int round = 0; round < ROUNDS; round++)
        shift(data, data + (round % 4 ? WINDOW : 1), WINDOW);
    sink = data[0];
}

int scratch[WINDOW];

APART long reverse_through_scratch(const short *values, int count)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        scratch[i] = values[i];
    for (int i = 0; i < count; i++)
        sum += scratch[count - 1 - i] ^ i;
    return sum;
}

APART long blend(const short *first, const short *second, int count)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += first[i] * second[i];
    return sum;
}

APART void use_frames(int count)
{
    short *frames[3];
    for (volatile int i = 0; i < 3; i++)
        frames[i] = calloc(WINDOW, sizeof(short)); /* creates frames */
    for (int round = 0; round < ROUNDS; round++) {
        sink = blend(frames[round % 3], frames[(round + 1) % 3], count);
        sink = reverse_through_scratch(frames[round % 3], count);
    }
    free(frames[0]);
    free(frames[1]);
    free(frames[2]);
}

struct node {
    struct node *next;
    long value;
};

APART long walk(const struct node *node)
{
    long sum = 0;
    for (; node; node = node->next) /* loads next */
        sum += node->value;
    return sum;
}

APART long sum_rows(int *const *rows, int count)
{
    long sum = 0;
    for (int row = 0; row < count; row++)
        for (int i = 0; i < WINDOW; i++)
            sum += rows[row][i];
    return sum;
}

APART void follow_pointers(int row_count)
{
    struct node *head = NULL;
    for (int i = 0; i < NODES; i++) {
        struct node *node = malloc(sizeof *node); /* creates nodes */
        *node = (struct node){head, i};
        head = node;
    }
    int *rows[ROWS];
    int *cells = NULL;
    for (int size = 1; size <= ROWS; size++)
        cells = memset(realloc(cells, size * sizeof scratch), 0, size * sizeof scratch); /* grows */
    for (int row = 0; row < ROWS; row++)
        rows[row] = cells + row * WINDOW;
    for (int round = 0; round < ROUNDS / 10; round++) {
        sink = walk(head);
        sink = sum_rows(rows, row_count);
    }
}

struct stream {
    long total;
    unsigned char *cursor;
};

APART void put(struct stream *stream, int byte)
{
    *stream->cursor++ = byte;
}

APART void put_run(struct stream *stream, int count)
{
    for (int i = 0; i < count; i++)
        put(stream, i);
}

APART void write_stream(void)
{
    static unsigned char bytes[ROUNDS * WINDOW];
    struct stream stream = {0, bytes};
    for (int round = 0; round < ROUNDS; round++)
        put_run(&stream, WINDOW);
}

APART long complain_sometimes(const int *values, int count, int round)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] ^ i;
    if (round % 100 == 0)
        printf("round %d\n", round);
    return sum;
}

APART long complain_often(const int *values, int count, int round)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] | i;
    if (round % 2 == 0)
        fflush(stdout); /* flushes */
    return sum;
}

APART long fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

unsigned char small_table[SMALL], large_table[LARGE];

#define LOOK_UP(name)                                                                              \
    APART long name(const unsigned char *table, int size)                                          \
    {                                                                                              \
        long sum = 0;                                                                              \
        for (int i = 0; i < WINDOW; i++)                                                           \
            sum += table[-i & (size - 1)];                                                         \
        return sum;                                                                                \
    }

LOOK_UP(after_branch)
LOOK_UP(after_two_branches)
LOOK_UP(from_two_calls)
LOOK_UP(after_select)
LOOK_UP(alike_after_branch)

const unsigned char *volatile table;
volatile int size;

APART void pick_table(int round)
{
    if (round % 4) { /* picks the table */
        table = small_table;
        size = SMALL;
    } else {
        size = LARGE;
        table = large_table;
    }
}

APART void halve_sometimes(int round)
{
    if (round / 4 % 2) /* halves */
        size = size / SMALL;
}

APART void use_contexts(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        pick_table(round);
        sink = after_branch(table, size);
        sink = alike_after_branch(table, SMALL);
        halve_sometimes(round);
        sink = after_two_branches(table, size);
        sink = from_two_calls(small_table, SMALL); /* first call */
        sink = from_two_calls(large_table, LARGE); /* second call */
    }
}

APART void select_tables(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        size = round;
        sink = after_select(large_table, size % 5 ? SMALL : LARGE); /* selects */
    }
}

jmp_buf escape;

APART void jump_out(int *values, int count)
{
    for (int i = 0;; i++) {
        if (i == count)
            longjmp(escape, 1);
        values[i] += i;
    }
}

APART int compare(const void *first, const void *second)
{
    return *(const int *)first - *(const int *)second;
}

APART void leave_oddly(int count)
{
    for (volatile int round = 0; round < ROUNDS; round++)
        if (!setjmp(escape))
            jump_out(scratch, count);
    for (int round = 0; round < ROUNDS / 10; round++) {
        for (int i = 0; i < count; i++)
            scratch[i] = i * 37 % count;
        qsort(scratch, count, sizeof *scratch, compare);
    }
}

int main(void)
{
    volatile int count = WINDOW, rows = ROWS;
    smooth_windows();
    shift_halves();
    use_frames(count);
    follow_pointers(rows);
    write_stream();
    leave_oddly(count);
    for (int round = 0; round < ROUNDS; round++) {
        sink = complain_sometimes(scratch, count, round);
        sink = complain_often(scratch, count, round);
    }
    sink = fibonacci(count / 5);
    use_contexts();
    select_tables();
    return 0;
}
