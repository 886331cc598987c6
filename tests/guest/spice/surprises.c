/* One search, which in training only reads. The argument names something else that it then does for
 * some nodes, or that happens to its list. */
#include "scenario.h"

#include <errno.h>
#include <fenv.h>
#include <setjmp.h>
#include <sys/mman.h>

enum { LENGTH = 600, SPILL_BYTES = 128 << 10, LAST_ROUND = 40 };

static jmp_buf outside;
static unsigned char bytes[LENGTH];
static char *spill;
static long *block;

static void depend(struct node *node)
{
    if (node->next)
        node->next->id ^= node->id;
}

static void share_bytes(struct node *node)
{
    bytes[node->id % LENGTH] += node->weight;
}

static void print(struct node *node)
{
    printf("%d\n", node->id);
}

static void allocate(struct node *node)
{
    node->value += block ? *block : 0;
    free(block);
    block = malloc(8 << (node->id % 16));
    *block = node->id;
}

static void set_errno(struct node *node)
{
    node->value = strtol(node->id % 8 ? "1" : "99999999999999999999", NULL, 10) % 1000;
}

static void jump(struct node *node)
{
    if (node->id % 64 == 0)
        longjmp(outside, 1);
}

static void leave(struct node *node)
{
    if (node->value < 0)
        exit(3);
}

static void divide(struct node *node)
{
    node->score = 1 / (float)(node->id % 64);
}

/* Each of a thread's nodes writes half as much as its L2 holds. */
static void overflow(struct node *node)
{
    if (node->id % 4 == 0)
        for (int i = 0; i < SPILL_BYTES; i += 128)
            spill[(size_t)node->id / 4 % 64 * SPILL_BYTES + i]++;
}

static const struct surprise {
    const char *name;
    void (*visit)(struct node *node);
} surprises[] = {ENTRY(depend),   ENTRY(share_bytes), ENTRY(print),
                 ENTRY(allocate), ENTRY(set_errno),   ENTRY(jump),
                 ENTRY(leave),    ENTRY(divide),      ENTRY(overflow)};

SCENARIO search(struct node *list, void (*visit)(struct node *node), int summed)
{
    int least = 1000;
    float sum = 0;
    const struct node *best = list;
    for (; list; list = list->next) {
        if (visit && list->weight == 0)
            visit(list);
        if (list->weight == summed)
            sum += list->score;
        if (list->id < least) {
            least = list->id;
            best = list;
        }
    }
    return (best ? best->value : 0) + (long)(sum * 0x1p20F);
}

/* Moves the list to new memory, so that every prediction is stale. */
static struct node *move(struct node *old, const char *fate)
{
    size_t size = LENGTH * sizeof *old;
    struct node *nodes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < LENGTH; i++) {
        fill(&nodes[i]);
        nodes[i].next = i + 1 < LENGTH ? &nodes[i + 1] : NULL;
        if (old)
            old[i].next = &old[i];
    }
    if (old && strcmp(fate, "unmap") == 0)
        munmap(old, size);
    return nodes;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    static void (*visit)(struct node *node);
    for (size_t i = 0; i < sizeof surprises / sizeof *surprises; i++)
        if (strcmp(argv[1], surprises[i].name) == 0)
            visit = surprises[i].visit;
    static struct node *list;
    static volatile int round;
    list = move(NULL, "");
    spill = calloc(64, SPILL_BYTES);
    setjmp(outside);
    while (round++ < ROUNDS) {
        if (round % 10 == 0 && (strcmp(argv[1], "unmap") == 0 || strcmp(argv[1], "circle") == 0))
            list = move(list, argv[1]);
        fill(&list[draw(LENGTH)]);
        if (round == LAST_ROUND && visit == leave)
            list[LENGTH - 9] = (struct node){.value = -1};
        errno = 0;
        feclearexcept(FE_ALL_EXCEPT);
        long found =
            search(list, round % 5 ? NULL : visit, strcmp(argv[1], "sum") == 0 ? round % 16 : -1);
        printf("%ld %d %d %d\n", found, errno, fetestexcept(FE_ALL_EXCEPT), bytes[round]);
    }
    return 0;
}
