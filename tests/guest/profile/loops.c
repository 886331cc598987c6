/* Loops whose verdicts are plain from the source. Usage: loops SCENARIO NODES ROUNDS. A comment
 * names each loop that a test asks about. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static

struct node {
    struct node *next;
    long weight, mark;
};

static unsigned long state = 1;
static long nodes, rounds;

static long draw(long limit)
{
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (long)(state >> 33) % limit;
}

static long mix(long value)
{
    return (value * 2654435761 >> 7) % 1009;
}

APART struct node *new_list(long count)
{
    struct node *list = calloc(count, sizeof *list);
    for (long i = 0; i < count; i++)
        list[i] = (struct node){i + 1 < count ? &list[i + 1] : NULL, draw(1000), 0};
    return list;
}

/* Each use of this is a loop of its own, on the line of the use. */
#define WALK(name, statement)                                                                      \
    APART long name(struct node *list, long round)                                                 \
    {                                                                                              \
        long sum = round;                                                                          \
        for (struct node *node = list; node; node = node->next) {                                  \
            sum += mix(node->weight + round);                                                      \
            statement;                                                                             \
        }                                                                                          \
        return sum;                                                                                \
    }

static long *volatile scratch;
static long tally;
static char buffer[64], other_buffer[64];
static volatile size_t buffer_size = sizeof buffer;

APART void allocate(void)
{
    scratch = malloc(24);
    free(scratch);
}

APART void shift_buffer(long weight)
{
    memcpy(other_buffer, buffer, buffer_size);
    other_buffer[weight % 64]++;
    memcpy(buffer, other_buffer, buffer_size);
}

APART void count_odd(long weight, long *counter)
{
    *counter += weight & 1;
}

APART long weigh_in_frame(long weight)
{
    long counter = 0;
    count_odd(weight, &counter);
    return counter;
}

APART void relay(struct node *node, long round)
{
    if (node->next)
        node->next->mark = node->mark + 1;
    else
        tally += node->mark + round;
}

WALK(walk_same, )                                           // same
WALK(walk_other, )                                          // other
WALK(walk_short, )                                          // short
WALK(walk_shuffled, )                                       // shuffled
WALK(walk_sometimes, )                                      // sometimes
WALK(walk_changing, relay(node, round))                     // changing
WALK(walk_silent, relay(node, round))                       // silent
WALK(walk_allocating, allocate())                           // allocating
WALK(walk_copying, shift_buffer(node->weight))              // copying
WALK(walk_writing, sum += write(STDERR_FILENO, "", 0))      // writing
WALK(walk_with_frames, sum += weigh_in_frame(node->weight)) // frames
WALK(walk_tallying, if (node->weight & 1) tally += round)   // tallying
WALK(walk_inner, )                                          // inner
WALK(walk_row, )                                            // row

static long repeat(long (*walk)(struct node *, long), long length, long lists)
{
    struct node **all = calloc(lists, sizeof(struct node *));
    for (long i = 0; i < lists; i++)
        all[i] = new_list(length);
    long sum = 0;
    for (long round = 0; round < rounds; round++)
        sum = sum % 99991 + walk(all[round % lists], sum & 7);
    free(all);
    return sum + tally;
}

/* The list is another in two rounds of five. */
static long sometimes(void)
{
    struct node *lists[] = {new_list(nodes), new_list(nodes)};
    long sum = 0;
    for (long round = 0; round < rounds; round++)
        sum = sum % 99991 + walk_sometimes(lists[round % 5 == 0], sum & 7);
    return sum;
}

static long changing(void)
{
    struct node *list = new_list(nodes);
    long sum = 0;
    for (long round = 0; round < rounds; round++) {
        list->mark = round;
        sum += walk_changing(list, round);
    }
    return sum + tally;
}

/* Every other round goes through the same nodes backwards. */
static long shuffled(void)
{
    struct node *list = new_list(nodes);
    long sum = 0;
    for (long round = 0; round < rounds; round++) {
        sum += walk_shuffled(list, round);
        struct node *reversed = NULL;
        while (list) {
            struct node *next = list->next;
            list->next = reversed;
            reversed = list;
            list = next;
        }
        list = reversed;
    }
    return sum;
}

/* Many short lists: the loop over them gains, and the walk in its callee does not. */
APART long all_rows(struct node **rows, long round)
{
    long sum = 0;
    for (long i = 0; i < nodes; i++) // rows
        sum += walk_row(rows[i], round);
    return sum;
}

static long rows(void)
{
    struct node **rows = calloc(nodes, sizeof(struct node *));
    for (long i = 0; i < nodes; i++)
        rows[i] = new_list(4);
    long sum = 0;
    for (long round = 0; round < rounds; round++)
        sum = sum % 99991 + all_rows(rows, sum & 7);
    free(rows);
    return sum;
}

static volatile long few = 2;

/* Two trips over one long list: the walk in the callee gains more. */
APART long few_walks(struct node *list, long round)
{
    long sum = 0, count = few;
    for (long i = 0; i < count; i++) // outer
        sum += walk_inner(list, round + i);
    return sum;
}

/* Neighbouring bytes belong to different trips. */
APART void scramble(char *text, long length, long round)
{
    for (long i = 0; i < length; i++) // bytes
        text[i] = (char)mix(text[i] + round);
}

static long bytes(void)
{
    char *text = calloc(nodes + 1, 1);
    for (long round = 0; round < rounds; round++)
        scramble(text + 1, nodes, round + text[1]);
    long last = text[nodes];
    free(text);
    return last;
}

/* The counter is a variable of the loop's own frame. */
APART long count_in_frame(struct node *list, long round)
{
    long counter = round;
    for (struct node *node = list; node; node = node->next) // local
        count_odd(mix(node->weight), &counter);
    return counter;
}

static jmp_buf place;

APART void leave_at(long trip, long last)
{
    if (trip == last)
        longjmp(place, 1);
}

APART long jumps(void)
{
    static volatile long round;
    setjmp(place);
    if (round++ == rounds)
        return round;
    for (long i = 0; i <= nodes; i++) // jumping
        leave_at(i, few * (nodes / 2) - 1);
    return -1;
}

/* A tree in which every node has `few` children. */
APART long descend(long depth)
{
    long sum = draw(5), count = few;
    for (long i = 0; depth > 0 && i < count; i++) // recursive
        sum = 3 * sum % 1013 + descend(depth - 1);
    return sum;
}

static long run(const char *scenario)
{
    static const struct {
        const char *name;
        long (*walk)(struct node *, long);
    } walks[] = {
        {"same", walk_same},       {"silent", walk_silent},     {"allocating", walk_allocating},
        {"copying", walk_copying}, {"writing", walk_writing},   {"frames", walk_with_frames},
        {"outer", few_walks},      {"tallying", walk_tallying}, {"local", count_in_frame},
    };
    static const struct {
        const char *name;
        long (*run)(void);
    } others[] = {
        {"sometimes", sometimes}, {"changing", changing}, {"shuffled", shuffled},
        {"rows", rows},           {"bytes", bytes},       {"jumping", jumps},
    };
    for (size_t i = 0; i < sizeof walks / sizeof *walks; i++)
        if (!strcmp(scenario, walks[i].name))
            return repeat(walks[i].walk, nodes, 1);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (!strcmp(scenario, others[i].name))
            return others[i].run();
    if (!strcmp(scenario, "other"))
        return repeat(walk_other, nodes, 8);
    return strcmp(scenario, "short") ? descend(nodes) : repeat(walk_short, 4, 1);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    nodes = atol(argv[2]);
    rounds = atol(argv[3]);
    if (nodes < 1)
        return 2;
    printf("%ld\n", run(argv[1]));
    return 0;
}
