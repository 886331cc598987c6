/* Functions whose dependences are known from their source. Each has a name that the tests ask for.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { COUNT = 20000, ROW = 100, ROWS = 50 };

long cells[COUNT], grid[ROWS][ROW], scratch[ROW], counter, flag = 1, result;
volatile long one = 1;

KEPT long work(long rounds)
{
    long x = rounds;
    for (long i = 0; i < rounds; i++)
        x = x * 31 + (x >> 7);
    return x;
}

KEPT void independent(void)
{
    for (int i = 0; i < COUNT; i++)
        cells[i] += i + 1;
}

KEPT void five_back(long *values)
{
    for (int i = 5; i < COUNT; i++)
        values[i] = values[i - 5] + i;
}

KEPT void count(void)
{
    counter += 3;
}

KEPT void every_trip(void)
{
    for (int i = 0; i < COUNT; i++)
        count();
}

KEPT long read_counter(void)
{
    return counter;
}

KEPT void one_in_ten(void)
{
    for (int i = 0; i < COUNT; i++) {
        cells[i] = read_counter();
        if (i % 10 == 0)
            count();
    }
}

KEPT long refresh(long value)
{
    long old = flag;
    flag = value;
    return old;
}

KEPT void silent(void)
{
    for (int i = 0; i < COUNT; i++)
        cells[i] = refresh(one);
}

KEPT void fill(long value)
{
    for (int i = 0; i < ROW; i++)
        scratch[i] = i < 50 ? value + i : 7;
}

KEPT long add_up(void)
{
    long sum = 0;
    for (int i = 0; i < ROW; i++)
        sum += scratch[i];
    return sum;
}

KEPT void with_scratch(void)
{
    for (int i = 0; i < 200; i++) {
        fill(i);
        cells[i] = add_up();
    }
}

KEPT void wavefront(void)
{
    for (int row = 1; row < ROWS; row++)
        for (int i = 0; i < ROW; i++)
            grid[row][i] = grid[row - 1][i] + i + 1;
}

KEPT void swaps(void)
{
    static long first[ROW], second[ROW];
    long *from = first, *to = second;
    for (int step = 0; step < ROWS; step++) {
        for (int i = 0; i < ROW; i++)
            to[i] = from[ROW - 1 - i] + i;
        long *old = from;
        from = to;
        to = old;
    }
}

KEPT void store_late(long value)
{
    result = work(1000) + value;
}

KEPT long load_early(void)
{
    return result + work(one * 500);
}

KEPT long inner_call(long value)
{
    store_late(value);
    return work(one * 10) + 1;
}

KEPT void after_return(void)
{
    for (int i = 0; i < 20; i++) {
        cells[i] = inner_call(i);
        cells[i] += load_early();
    }
}

struct node {
    struct node *left, *right;
    long depth;
};

KEPT struct node *grow(int depth)
{
    struct node *node = calloc(1, sizeof *node);
    if (depth) {
        node->left = grow(depth - 1);
        node->right = grow(depth - 1);
    }
    return node;
}

KEPT void label(struct node *node, long depth)
{
    if (!node)
        return;
    label(node->left, depth + 1);
    label(node->right, depth + 1);
    node->depth = depth;
}

KEPT void deepen(struct node *node)
{
    if (!node)
        return;
    deepen(node->left);
    deepen(node->right);
    node->depth++;
}

KEPT void passes(struct node *root)
{
    for (int i = 0; i < 10; i++)
        deepen(root);
}

KEPT void copies(size_t bytes)
{
    for (int row = 1; row < ROWS; row++) {
        grid[row - 1][0] = work(one) + row;
        memcpy(grid[row], grid[row - 1], bytes);
    }
}

KEPT void prints(void)
{
    for (int i = 0; i < 100; i++)
        printf("%ld\n", work(i));
}

KEPT void asks(void)
{
    for (int i = 0; i < 1000; i++)
        cells[i] = getpid();
}

KEPT void unreached(void)
{
    for (int i = 0; i < COUNT; i++)
        count();
}

struct node *tree;

int main(int argc, char **argv)
{
    independent();
    five_back(argv[argc] ? scratch : cells);
    every_trip();
    one_in_ten();
    silent();
    with_scratch();
    wavefront();
    swaps();
    after_return();
    tree = grow(10);
    label(tree, one);
    passes(tree);
    copies(one * sizeof grid[0]);
    prints();
    asks();
    if (argc > 1)
        unreached();
    return 0;
}
