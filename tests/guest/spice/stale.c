/* Makes predictions stale. Which nodes are memoised is the run-time's secret, so every few rounds
 * each node of a stretch of the list is replaced by a copy.
 *
 * Arguments: what becomes of the old nodes, and the stretch's first and last position. */
#include "scenario.h"

#include <sys/mman.h>

enum { LENGTH = 400, PERIOD = 10, PAGE = 4096 };

static const char *fate;

static struct node *new_node(void)
{
    if (strcmp(fate, "unmapped") != 0)
        return malloc(sizeof(struct node));
    /* Spread over the cache's sets. */
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (struct node *)(page + draw(PAGE / 64) * 64);
}

static void dispose(struct node *node)
{
    if (strcmp(fate, "freed") == 0)
        free(node);
    else if (strcmp(fate, "unmapped") == 0)
        munmap((char *)node - (uintptr_t)node % PAGE, PAGE);
    else if (strcmp(fate, "circling") == 0)
        *node = (struct node){.next = node, .id = -1};
    else
        node->id = -1; /* it would win, and still leads into the list */
}

static void replace(struct node *before, int count)
{
    struct node *old[LENGTH];
    for (int i = 0; i < count; i++) {
        old[i] = before->next;
        before->next = old[i]->next;
        before = insert_after(before, new_node());
    }
    for (int i = 0; i < count; i++)
        dispose(old[i]);
}

SCENARIO visit(struct node *list)
{
    struct node *best = list;
    int least = list->id;
    for (; list; list = list->next) { /* spice */
        list->value++;
        if (list->id < least) {
            least = list->id;
            best = list;
        }
    }
    return best->value;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    fate = argv[1];
    int first = atoi(argv[2]), last = atoi(argv[3]);
    static struct node head = {.id = 1000};
    for (int i = 0; i < LENGTH; i++)
        insert_after(&head, new_node());
    for (int round = 1; round <= 10 * PERIOD; round++) {
        if (round % PERIOD == 0)
            replace(node_at(&head, first - 1), last - first + 1);
        printf("%ld\n", visit(&head));
    }
    return 0;
}
