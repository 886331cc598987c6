/* A program of scenarios, each a loop that runs many times over a changing list. The first argument
 * names the one to run. A comment "spice: ..." marks a loop to transform, and gives the live-ins
 * that the report must list for it. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCENARIO __attribute__((noinline)) static long
#define UNUSED __attribute__((unused))

enum { NODES = 200, ROUNDS = 60 };

struct node {
    struct node *next;
    int weight; /* from 0 to 7, so ties abound */
    int id;
    float score;
    long value;
};

struct scenario {
    const char *name;
    long (*run)(struct node *list, int round);
};

static inline unsigned draw(unsigned bound)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % bound;
}

static inline void fill(struct node *node)
{
    node->weight = draw(8);
    node->id = draw(1000);
    node->score = (float)draw(16) / 3;
    node->value = draw(1U << 30);
}

static inline struct node *node_at(struct node *list, unsigned position)
{
    while (position--)
        list = list->next;
    return list;
}

static inline struct node *insert_after(struct node *before, struct node *node)
{
    if (!node)
        abort();
    fill(node);
    node->next = before->next;
    before->next = node;
    return node;
}

/* Each round gives new contents to a few nodes, and replaces one. */
static inline void change(struct node *list)
{
    for (int i = 0; i < 8; i++)
        fill(node_at(list, draw(NODES)));
    struct node *before = node_at(list, draw(NODES - 1));
    struct node *gone = before->next;
    before->next = gone->next;
    insert_after(node_at(list, draw(NODES - 1)), gone);
}

static inline int play(const struct scenario *scenarios, int argc, char **argv)
{
    static struct node nodes[NODES];
    const struct scenario *scenario = scenarios;
    while (scenario->name && (argc < 2 || strcmp(scenario->name, argv[1]) != 0))
        scenario++;
    if (!scenario->name)
        return 2;
    for (int i = 1; i < NODES; i++)
        insert_after(nodes, &nodes[i]);
    for (int round = 0; round < ROUNDS; round++) {
        printf("%ld\n", scenario->run(nodes, round));
        change(nodes);
    }
    return 0;
}

#define ENTRY(function) {#function, function}
