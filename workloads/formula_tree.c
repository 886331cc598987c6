/* Evaluates a large random formula, held as a tree, for several settings of its variables. */
#include "support.h"

enum { VARIABLES = 8 };
enum kind { NUMBER, VARIABLE, NEGATE, ADD, SUBTRACT, MULTIPLY, MAXIMUM, CHOOSE, KINDS };

struct node {
    enum kind kind;
    uint32_t value; /* of a number; the index of a variable */
    struct node *operands[3];
};

static uint32_t variables[VARIABLES];

static int operand_count(enum kind kind)
{
    if (kind <= VARIABLE)
        return 0;
    if (kind == NEGATE)
        return 1;
    return kind == CHOOSE ? 3 : 2;
}

static struct node *grow(struct random *random, long depth)
{
    struct node *node = allocate(1, sizeof *node);
    int is_leaf = depth == 0 || (depth < 6 && random_below(random, 8) == 0);
    node->kind = is_leaf ? random_below(random, 2) : NEGATE + random_below(random, KINDS - NEGATE);
    node->value = random_below(random, node->kind == VARIABLE ? VARIABLES : 1000);
    for (int i = 0; i < operand_count(node->kind); i++)
        node->operands[i] = grow(random, depth - 1);
    return node;
}

static uint32_t evaluate(const struct node *node)
{
    switch (node->kind) {
    case NUMBER:
        return node->value;
    case VARIABLE:
        return variables[node->value];
    case NEGATE:
        return -evaluate(node->operands[0]);
    case CHOOSE:
        return evaluate(node->operands[evaluate(node->operands[0]) % 2 ? 1 : 2]);
    default:
        break;
    }
    uint32_t left = evaluate(node->operands[0]);
    uint32_t right = evaluate(node->operands[1]);
    switch (node->kind) {
    case ADD:
        return left + right;
    case SUBTRACT:
        return left - right;
    case MULTIPLY:
        return left * (right | 1);
    default:
        return left > right ? left : right;
    }
}

static void release(struct node *node)
{
    for (int i = 0; i < operand_count(node->kind); i++)
        release(node->operands[i]);
    free(node);
}

int main(int argc, char **argv)
{
    long depth = argument(argc, argv, 1, (struct parameter){"depth", 12, 0, 24});
    long settings = argument(argc, argv, 2, (struct parameter){"settings", 100, 1, 100000000});
    struct random random = seed_argument(argc, argv, 3);
    struct node *formula = grow(&random, depth);

    uint64_t checksum = 0;
    for (long setting = 0; setting < settings; setting++) {
        for (int i = 0; i < VARIABLES; i++)
            variables[i] = random_below(&random, 1000);
        checksum = checksum_add(checksum, evaluate(formula));
    }
    printf("checksum %016" PRIx64 "\n", checksum);
    release(formula);
    return 0;
}
