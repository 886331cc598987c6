/* Loops that store, call, leave in odd ways, or reach other Spice loops. */
#include "scenario.h"

#include <errno.h>
#include <fenv.h>
#include <setjmp.h>

SCENARIO true_dependence(struct node *list, int round)
{
    long sum = 0;
    for (; list->next; list = list->next) { /* spice */
        if (round % 3 == 0 || list->weight == 0)
            list->next->value += list->value % 1000;
        sum += list->value;
    }
    return sum;
}

SCENARIO neighbouring_bytes(struct node *list, int round UNUSED)
{
    static unsigned char counts[1000];
    for (; list; list = list->next) /* spice */
        counts[list->id] += list->weight;
    long sum = 0;
    for (int i = 0; i < 1000; i++)
        sum += counts[i] * i;
    return sum;
}

SCENARIO unlinks_as_it_goes(struct node *list, int round)
{
    struct node *taken = NULL;
    for (struct node **link = &list->next; *link;) { /* spice */
        struct node *node = *link;
        if (node->id % 500 == round) {
            *link = node->next;
            node->next = taken;
            taken = node;
        } else {
            link = &node->next;
        }
    }
    long order = 0;
    while (taken) {
        struct node *node = taken;
        taken = taken->next;
        order = order * 7 % 1000003 + node->id;
        insert_after(list, node);
    }
    return order;
}

SCENARIO prints(struct node *list, int round)
{
    for (; list; list = list->next) { /* spice */
        if (list->id % 100 == round) {
            printf("%d %g\n", list->id, list->score);
            fflush(stdout);
        }
    }
    return 0;
}

SCENARIO allocates(struct node *list, int round)
{
    static long *block;
    long sum = 0;
    for (; list; list = list->next) { /* spice */
        if (list->id % 30 != round % 30)
            continue;
        sum += block ? *block : 0;
        free(block);
        block = malloc(8 << (2 * list->weight + 2));
        *block = list->value;
    }
    return sum;
}

SCENARIO sets_errno(struct node *list, int round)
{
    long sum = 0;
    errno = 0;
    for (; list; list = list->next) /* spice */
        sum ^= strtol(list->id % 300 == round ? "99999999999999999999" : "17", NULL, 10);
    return sum % 1000 + errno;
}

SCENARIO raises_float_flags(struct node *list, int round)
{
    fesetround(round % 2 ? FE_UPWARD : FE_DOWNWARD);
    feclearexcept(FE_ALL_EXCEPT);
    for (struct node *node = list; node; node = node->next) /* spice */
        node->score = 1 / (float)(node->id % 200 - round);
    int flags = fetestexcept(FE_ALL_EXCEPT);
    long bits = 0;
    for (; list; list = list->next)
        bits += list->score < 2 ? (long)(list->score * 0x1p40F) : 0;
    return bits * 32 + flags;
}

static jmp_buf outside;

__attribute__((noinline)) static void check(const struct node *node, int round, jmp_buf target)
{
    if (node->id % 300 == round)
        longjmp(target, node->id + 1);
}

SCENARIO visit_all(struct node *list, int round)
{
    for (; list; list = list->next) { /* spice */
        list->value++;
        check(list, round, outside);
    }
    return 0;
}

SCENARIO jumps_out(struct node *list, int round)
{
    volatile long sum = 0;
    if (setjmp(outside) == 0)
        sum = 1 + visit_all(list, round);
    for (; list; list = list->next)
        sum += list->value;
    return sum;
}

SCENARIO catch_jump(const struct node *node, int round)
{
    jmp_buf inside;
    if (setjmp(inside))
        return node->id;
    check(node, round, inside);
    return 1;
}

SCENARIO jumps_within(struct node *list, int round)
{
    long sum = 0;
    for (; list; list = list->next) /* spice */
        sum += catch_jump(list, round);
    return sum;
}

__attribute__((noinline)) static void exit_at(const struct node *node, const struct node *last)
{
    if (node == last) {
        printf("leaving at %d\n", node->id);
        exit(3);
    }
}

SCENARIO exits(struct node *list, int round)
{
    const struct node *last = round == 40 ? node_at(list, 130) : NULL;
    for (; list; list = list->next) /* spice */
        exit_at(list, last);
    return 0;
}

SCENARIO several_exits(struct node *list, int round)
{
    long sum = 0;
    for (; list; list = list->next) { /* spice */
        switch (list->id - 3 * round) {
        case 1:
            return list->value;
        case 2:
            return -sum;
        case 3:
            goto done;
        case 4:
            continue;
        default:
            sum += list->weight;
        }
    }
    sum *= 3;
done:
    return sum;
}

static int by_value(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

SCENARIO sorts_local_array(struct node *list, int round)
{
    long sum = 0;
    for (; list; list = list->next) { /* spice */
        int items[] = {list->id, list->weight * 100, round * 10};
        qsort(items, 3, sizeof *items, by_value);
        sum += items[1];
    }
    return sum;
}

SCENARIO recurses(struct node *list, int round)
{
    long sum = 0;
    for (; list; list = list->next) /* spice */
        sum += round >= 0 && list->id % 100 == round ? recurses(list->next, -1) : list->id;
    return sum;
}

SCENARIO sum_digits(long number)
{
    long sum = 0;
    for (; number; number /= 100) /* spice */
        sum += number % 100;
    return sum;
}

SCENARIO reaches_another_loop(struct node *list, int round UNUSED)
{
    long sum = sum_digits(123456789123456789);
    for (; list; list = list->next) /* spice */
        sum += sum_digits(list->value);
    return sum;
}

SCENARIO overflows_the_cache(struct node *list, int round)
{
    enum { SET_STRIDE = 32 << 10, LINES = 64 };
    static char far_apart[LINES * SET_STRIDE];
    long sum = 0;
    for (int i = 0; i < LINES - round % 2; i++) { /* spice */
        sum += far_apart[i * SET_STRIDE];
        far_apart[i * SET_STRIDE] = (char)(list->next->id + i);
    }
    return sum;
}

SCENARIO faults(struct node *list, int round)
{
    fflush(stdout);
    if (round == 40)
        node_at(list, 170)->next = (struct node *)16;
    long sum = 0;
    for (; list; list = list->next) /* spice */
        sum += list->value;
    return sum;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        ENTRY(true_dependence),
        ENTRY(neighbouring_bytes),
        ENTRY(unlinks_as_it_goes),
        ENTRY(prints),
        ENTRY(allocates),
        ENTRY(sets_errno),
        ENTRY(raises_float_flags),
        ENTRY(jumps_out),
        ENTRY(jumps_within),
        ENTRY(exits),
        ENTRY(several_exits),
        ENTRY(sorts_local_array),
        ENTRY(recurses),
        ENTRY(reaches_another_loop),
        ENTRY(overflows_the_cache),
        ENTRY(faults),
        {NULL, NULL},
    };
    return play(scenarios, argc, argv);
}
