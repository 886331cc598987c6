/* Loops whose shape decides how well they can be split. */
#include "scenario.h"

static long churn(unsigned long value, int steps)
{
    for (; steps > 0 || value == 0; steps--)
        value = (value >> 3) ^ (value << 5) ^ (value + 1);
    return (long)(value % 1024);
}

/* The last quarter of the trips is most of the work. */
SCENARIO uneven(struct node *list, int round)
{
    long sum = 0;
    for (int i = 0; i < NODES - round % 2; i++) /* spice */
        sum += churn(list->next->value + i, i < NODES * 3 / 4 ? 4 : 100);
    return sum;
}

/* No live-in ever recurs. */
SCENARIO hopeless(struct node *list, int round)
{
    unsigned long hash = list->next->value + round;
    for (int repeat = 0; repeat < 20; repeat++) {
        struct node *node = list;
        for (; node; node = node->next) /* spice */
            hash = hash * 33 + node->id;
    }
    return (long)(hash >> 1);
}

/* Every round changes a tally that only the first quarter of the trips uses. */
SCENARIO local_tally(struct node *list, int round)
{
    static volatile int kinds[NODES];
    kinds[3] = round % 2;
    kinds[7] = 1;
    long sum = 0;
    int seen = 0;
    for (int i = 0; i < NODES; i++) { /* spice */
        if (kinds[i])
            sum += churn(i, ++seen);
        sum += churn(list->next->value + i, 4);
    }
    return sum + seen;
}

/* Neighbours in memory lie far apart in the walk, and get the values that they already have. */
SCENARIO refreshes(struct node *list UNUSED, int round)
{
    static struct node nodes[NODES];
    for (int i = 0; i < NODES - 1 && round == 0; i++)
        nodes[i * 77 % NODES] = (struct node){.next = &nodes[(i + 1) * 77 % NODES], .id = i};
    nodes[round].id++;
    for (struct node *node = nodes; node; node = node->next) /* spice */
        node->value = 3L * node->id;
    return nodes[round].value;
}

SCENARIO scratch_array(struct node *list, int round)
{
    long sum = 0;
    for (; list; list = list->next) { /* spice */
        int bits[8];
        for (int i = 0; i < 8; i++)
            bits[i] = (list->id + round) >> i;
        sum += bits[list->weight];
    }
    return sum;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {ENTRY(uneven),        ENTRY(hopeless),
                                                ENTRY(local_tally),   ENTRY(refreshes),
                                                ENTRY(scratch_array), {NULL, NULL}};
    return play(scenarios, argc, argv);
}
