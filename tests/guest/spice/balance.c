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

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {ENTRY(uneven), ENTRY(hopeless), {NULL, NULL}};
    return play(scenarios, argc, argv);
}
