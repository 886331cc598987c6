/* Ships goods through a random network at least cost, by the primal network simplex method. The
 * basis is a spanning tree, and a walk over it refreshes every node's potential after each pivot.
 * The answer is proved optimal by comparing its cost with the dual bound.
 *
 * Any node may also trade with a depot, at a tariff. The higher that is, the deeper the tree grows
 * and the more of it a pivot moves.
 *
 * Arguments: nodes, arcs for each node, tariff, seed. */
#include "support.h"

#include <stdbool.h>

enum { DEAREST = 1000, LARGEST_SUPPLY = 40, WIDEST = 60, PRICING_BLOCK = 300 };

/* Outside the tree, the sign that makes a profitable arc's reduced cost negative. */
enum arc_state { FULL = -1, IN_TREE = 0, EMPTY = 1 };

struct arc {
    struct node *tail, *head;
    long cost, capacity, flow;
    enum arc_state state;
};

struct node {
    struct node *parent, *child, *sibling, *previous_sibling;
    struct arc *arc; /* to or from the parent */
    bool points_up;
    int depth;
    long potential;
    long supply;
};

struct network {
    int node_count, arc_count;
    struct node *nodes; /* the first is the depot, and the root */
    struct arc *arcs;
    int next_to_price;
};

static void attach(struct node *node, struct node *parent, struct arc *arc)
{
    node->parent = parent;
    node->arc = arc;
    node->points_up = arc->tail == node;
    node->previous_sibling = NULL;
    node->sibling = parent->child;
    if (node->sibling)
        node->sibling->previous_sibling = node;
    parent->child = node;
}

static void detach(const struct node *node)
{
    if (node->previous_sibling)
        node->previous_sibling->sibling = node->sibling;
    else
        node->parent->child = node->sibling;
    if (node->sibling)
        node->sibling->previous_sibling = node->previous_sibling;
}

/* At first all goods pass through the depot. */
static void build(struct network *network, int arcs_per_node, int tariff, struct random *random)
{
    int real_nodes = network->node_count - 1;
    struct node *root = network->nodes;
    struct node *real = root + 1;
    for (int i = 0; i < real_nodes; i++) {
        long goods = random_below(random, LARGEST_SUPPLY);
        real[i].supply += goods;
        real[random_below(random, real_nodes)].supply -= goods;
    }
    struct arc *arc = network->arcs;
    for (int i = 0; i < real_nodes; i++) {
        for (int j = 0; j < arcs_per_node; j++, arc++) {
            int head = (i + 1 + random_below(random, real_nodes - 1)) % real_nodes;
            *arc = (struct arc){.tail = &real[i], .head = &real[head], .state = EMPTY};
            arc->cost = 1 + random_below(random, DEAREST);
            arc->capacity = 1 + random_below(random, WIDEST);
        }
        bool sends = real[i].supply >= 0;
        *arc = (struct arc){.tail = sends ? &real[i] : root,
                            .head = sends ? root : &real[i],
                            .cost = tariff + random_below(random, tariff),
                            .capacity = INT32_MAX,
                            .flow = labs(real[i].supply),
                            .state = IN_TREE};
        attach(&real[i], root, arc++);
    }
}

/* Visits parents before children, and returns how many nodes hang from the root. */
static int refresh_potentials(struct node *root)
{
    int visited = 0;
    struct node *node = root->child;
    while (node != root) {
        const struct node *parent = node->parent;
        if (node->points_up)
            node->potential = parent->potential - node->arc->cost;
        else
            node->potential = parent->potential + node->arc->cost;
        node->depth = parent->depth + 1;
        visited++;

        if (node->child) {
            node = node->child;
        } else {
            while (node != root && !node->sibling)
                node = node->parent;
            if (node != root)
                node = node->sibling;
        }
    }
    return visited;
}

static long reduced_cost(const struct arc *arc)
{
    return arc->cost + arc->tail->potential - arc->head->potential;
}

/* The most profitable arc of the next block that has one; NULL at the optimum. */
static struct arc *choose_entering(struct network *network)
{
    struct arc *best = NULL;
    long best_change = 0;
    int index = network->next_to_price;
    for (int priced = 0; priced < network->arc_count && !(best && priced >= PRICING_BLOCK);
         priced++) {
        struct arc *arc = &network->arcs[index];
        long change = arc->state * reduced_cost(arc);
        if (change < best_change) {
            best_change = change;
            best = arc;
        }
        if (++index == network->arc_count)
            index = 0;
    }
    network->next_to_price = index;
    return best;
}

static struct node *common_ancestor(struct node *a, struct node *b)
{
    while (a != b) {
        if (a->depth > b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a;
}

static long room(const struct node *node, bool upwards)
{
    return node->points_up == upwards ? node->arc->capacity - node->arc->flow : node->arc->flow;
}

static void push(struct node *node, const struct node *apex, long upwards)
{
    for (; node != apex; node = node->parent)
        node->arc->flow += node->points_up ? upwards : -upwards;
}

/* Cuts the tree above `top`, and hangs that part from `parent` by `node`, which lies within it. */
static void rehang(struct node *node, const struct node *top, struct node *parent, struct arc *arc)
{
    while (parent != top) {
        struct node *old_parent = node->parent;
        struct arc *old_arc = node->arc;
        detach(node);
        attach(node, parent, arc);
        parent = node;
        node = old_parent;
        arc = old_arc;
    }
}

/* Goods go down from the apex to `from`, over the entering arc, and up from `to`. The last arc on
 * that way to block leaves the tree, which rules out cycling. */
static void pivot(struct arc *entering)
{
    struct node *from = entering->state == EMPTY ? entering->tail : entering->head;
    struct node *to = entering->state == EMPTY ? entering->head : entering->tail;
    struct node *apex = common_ancestor(from, to);
    struct node *blocked = NULL;
    bool blocked_upwards = false;
    long amount = entering->capacity;
    for (struct node *node = from; node != apex; node = node->parent) {
        if (room(node, false) < amount) {
            amount = room(node, false);
            blocked = node;
        }
    }
    for (struct node *node = to; node != apex; node = node->parent) {
        if (room(node, true) <= amount) {
            amount = room(node, true);
            blocked = node;
            blocked_upwards = true;
        }
    }
    entering->flow += entering->state * amount;
    push(from, apex, -amount);
    push(to, apex, amount);

    struct arc *leaving = blocked ? blocked->arc : entering;
    entering->state = IN_TREE;
    leaving->state = leaving->flow ? FULL : EMPTY;
    if (blocked)
        rehang(blocked_upwards ? to : from, blocked, blocked_upwards ? from : to, entering);
}

static void report(const struct network *network, long pivots)
{
    long cost = 0, bound = 0, from_depot = 0;
    for (const struct arc *arc = network->arcs; arc < network->arcs + network->arc_count; arc++) {
        cost += arc->cost * arc->flow;
        if (reduced_cost(arc) < 0)
            bound += reduced_cost(arc) * arc->capacity;
        if (arc->tail == network->nodes)
            from_depot += arc->flow;
    }
    uint64_t potentials = 0;
    for (int i = 0; i < network->node_count; i++) {
        bound -= network->nodes[i].potential * network->nodes[i].supply;
        potentials = checksum_add(potentials, network->nodes[i].potential);
    }
    if (cost != bound)
        fail("the flow is not optimal");
    printf("optimal cost %ld after %ld pivots, %ld units from the depot\n", cost, pivots,
           from_depot);
    printf("potentials %016" PRIx64 "\n", potentials);
}

int main(int argc, char **argv)
{
    int nodes = argument(argc, argv, 1, (struct parameter){"nodes", 1000, 2, 1000000});
    int arcs_per_node = argument(argc, argv, 2, (struct parameter){"arcs per node", 8, 1, 1000});
    int tariff = argument(argc, argv, 3, (struct parameter){"tariff", 150, 1, 1000000});
    struct random random = seed_argument(argc, argv, 4);

    struct network network = {.node_count = nodes + 1, .arc_count = nodes * (arcs_per_node + 1)};
    network.nodes = allocate(network.node_count, sizeof *network.nodes);
    network.arcs = allocate(network.arc_count, sizeof *network.arcs);
    build(&network, arcs_per_node, tariff, &random);

    long pivots = 0;
    for (;; pivots++) {
        if (refresh_potentials(network.nodes) != nodes)
            fail("the basis no longer spans the network");
        struct arc *entering = choose_entering(&network);
        if (!entering)
            break;
        pivot(entering);
    }
    report(&network, pivots);
    free(network.nodes);
    free(network.arcs);
    return 0;
}
