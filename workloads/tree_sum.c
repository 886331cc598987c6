/* Adds up the values in a complete binary tree, by recursion. Between passes, the values along one
 * random path change.
 *
 * Arguments: levels, passes, seed. */
#include "support.h"

struct node {
    int value;
    struct node *left, *right;
};

static struct node *grow_tree(int levels, struct random *random)
{
    if (levels == 0)
        return NULL;
    struct node *node = allocate(1, sizeof *node);
    node->value = 1 + random_below(random, 1000);
    node->left = grow_tree(levels - 1, random);
    node->right = grow_tree(levels - 1, random);
    return node;
}

static void free_tree(struct node *node)
{
    if (!node)
        return;
    free_tree(node->left);
    free_tree(node->right);
    free(node);
}

static long tree_sum(const struct node *node)
{
    if (!node)
        return 0;
    long left = tree_sum(node->left);
    long right = tree_sum(node->right);
    return left + right + node->value;
}

static void change_a_path(struct node *node, struct random *random)
{
    for (; node; node = random_below(random, 2) ? node->left : node->right)
        node->value = 1 + random_below(random, 1000);
}

struct totals {
    long last;
    uint64_t checksum;
};

__attribute__((noinline)) static struct totals sum_passes(struct node *root, int passes,
                                                          struct random *random)
{
    struct totals totals = {0};
    for (int pass = 0; pass < passes; pass++) {
        totals.last = tree_sum(root);
        totals.checksum = checksum_add(totals.checksum, totals.last);
        change_a_path(root, random);
    }
    return totals;
}

int main(int argc, char **argv)
{
    int levels = argument(argc, argv, 1, (struct parameter){"levels", 14, 1, 26});
    int passes = argument(argc, argv, 2, (struct parameter){"passes", 4, 1, 100000000});
    struct random random = seed_argument(argc, argv, 3);

    struct node *root = grow_tree(levels, &random);
    struct totals totals = sum_passes(root, passes, &random);
    printf("last sum %ld, checksum %016" PRIx64 "\n", totals.last, totals.checksum);
    free_tree(root);
    return 0;
}
