/* Ends its region of interest far into the sixth of ten walks over a list. */
#include <spmt_roi.h>
#include <stdio.h>

enum { NODES = 1000, WALKS = 10 };

static struct node {
    struct node *next;
    long value;
    void (*action)(void);
} nodes[NODES];

static void end_region(void)
{
    spmt_roi_end();
}

static __attribute__((noinline)) long walk(const struct node *node)
{
    long sum = 0;
    for (; node; node = node->next) {
        sum += node->value;
        if (node->action)
            node->action();
    }
    return sum;
}

int main(void)
{
    for (int i = 0; i < NODES; i++)
        nodes[i] = (struct node){i + 1 < NODES ? &nodes[i + 1] : NULL, i, NULL};
    spmt_roi_begin();
    for (int i = 0; i < WALKS; i++) {
        nodes[NODES - 100].action = i == 5 ? end_region : NULL;
        printf("%ld\n", walk(nodes));
    }
    return 0;
}
