#include "placer_cost.h"

/* Up to this many pins, looking at them all is as quick as updating the box. */
enum { SMALL_NET = 4 };

/* The nets that the move being tried would change. */
static struct change {
    struct net *net;
    struct span box[AXES];
    double cost;
} changes[2 * MOST_NETS_ON_CELL];
static int change_count;

static void include_pin(struct span *span, int at)
{
    if (at < span->low) {
        span->low = at;
        span->pins_at_low = 1;
    } else if (at == span->low) {
        span->pins_at_low++;
    }
    if (at > span->high) {
        span->high = at;
        span->pins_at_high = 1;
    } else if (at == span->high) {
        span->pins_at_high++;
    }
}

static struct span measure_span(const struct net *net, int axis)
{
    int first = net->pins[0]->place.on[axis];
    struct span span = {first, first, 1, 1};
    for (int i = 1; i < net->pin_count; i++)
        include_pin(&span, net->pins[i]->place.on[axis]);
    return span;
}

/* Only when the last pin leaves an end must the others be looked at. */
static struct span span_after_move(const struct net *net, int axis, int from, int to)
{
    struct span span = net->box[axis];
    if (from == to)
        return span;
    if (net->pin_count <= SMALL_NET)
        return measure_span(net, axis);
    include_pin(&span, to);
    if ((from == span.low && --span.pins_at_low == 0) ||
        (from == span.high && --span.pins_at_high == 0))
        return measure_span(net, axis);
    return span;
}

static double cost_of_box(const struct net *net, const struct span box[AXES])
{
    return net->weight * (box[X].high - box[X].low + box[Y].high - box[Y].low);
}

double cost_of_placement(struct circuit *circuit)
{
    double total = 0;
    for (struct net *net = circuit->nets; net < circuit->nets + circuit->net_count; net++) {
        for (int axis = 0; axis < AXES; axis++)
            net->box[axis] = measure_span(net, axis);
        net->cost = cost_of_box(net, net->box);
        total += net->cost;
    }
    return total;
}

static bool is_on_net(const struct cell *cell, const struct net *net)
{
    for (int i = 0; i < cell->net_count; i++)
        if (cell->nets[i] == net)
            return true;
    return false;
}

/* A net that the two swapped cells share keeps its box. */
static double change_nets(const struct cell *cell, const struct cell *partner, struct point from)
{
    double added = 0;
    for (int i = 0; i < cell->net_count; i++) {
        struct net *net = cell->nets[i];
        if (partner && is_on_net(partner, net))
            continue;
        struct change *change = &changes[change_count++];
        change->net = net;
        for (int axis = 0; axis < AXES; axis++)
            change->box[axis] = span_after_move(net, axis, from.on[axis], cell->place.on[axis]);
        change->cost = cost_of_box(net, change->box);
        added += change->cost - net->cost;
    }
    return added;
}

double cost_of_move(const struct cell *cell, const struct cell *displaced, struct point from)
{
    change_count = 0;
    double added = change_nets(cell, displaced, from);
    if (displaced)
        added += change_nets(displaced, cell, cell->place);
    return added;
}

void keep_move(void)
{
    for (const struct change *change = changes; change < changes + change_count; change++) {
        for (int axis = 0; axis < AXES; axis++)
            change->net->box[axis] = change->box[axis];
        change->net->cost = change->cost;
    }
}
