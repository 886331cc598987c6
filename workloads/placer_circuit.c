#include "placer_circuit.h"

#include <math.h>

enum { CONTROL_SIGNALS = 6, CONTROL_PERCENT = 2, CRITICAL_PERCENT = 10 };

static const double utilisation = 0.85;

bool site_suits(const struct circuit *circuit, struct point point, enum cell_kind kind)
{
    int rims = 0;
    for (int axis = 0; axis < AXES; axis++) {
        if (point.on[axis] < 0 || point.on[axis] >= circuit->side)
            return false;
        rims += point.on[axis] == 0 || point.on[axis] == circuit->side - 1;
    }
    return rims == (kind == LOGIC ? 0 : 1);
}

static void attach(struct cell *cell, struct net *net)
{
    for (int i = 0; i < cell->net_count; i++)
        if (cell->nets[i] == net)
            return;
    cell->nets[cell->net_count++] = net;
    struct cell **pins = realloc(net->pins, (net->pin_count + 1) * sizeof(struct cell *));
    if (!pins)
        fail("out of memory");
    net->pins = pins;
    net->pins[net->pin_count++] = cell;
}

/* As in a design made of modules, most signals come from close by in the order of the cells, and a
 * few control signals go everywhere. */
static struct net *choose_signal(const struct circuit *circuit, int reader, struct random *random)
{
    int count = circuit->net_count;
    if (random_below(random, 100) < CONTROL_PERCENT)
        return &circuit->nets[random_below(random, CONTROL_SIGNALS) * count / CONTROL_SIGNALS];
    int reach = 4;
    while (reach < count && random_below(random, 100) < 60)
        reach *= 2;
    return &circuit->nets[(reader + 1 + random_below(random, reach)) % count];
}

/* Cell i drives net i. The output pads, which drive nothing, come last. */
static void wire_up(struct circuit *circuit, int input_pads, struct random *random)
{
    for (int i = 0; i < circuit->net_count; i++)
        attach(&circuit->cells[i], &circuit->nets[i]);
    for (int pad = 0; pad < input_pads; pad++)
        circuit->cells[(long)pad * circuit->net_count / input_pads].kind = INPUT_PAD;
    for (int i = 0; i < circuit->net_count; i++) {
        if (circuit->cells[i].kind != LOGIC)
            continue;
        for (int inputs = 2 + random_below(random, MOST_INPUTS - 1); inputs > 0; inputs--)
            attach(&circuit->cells[i], choose_signal(circuit, i, random));
    }
    for (int i = circuit->net_count; i < circuit->cell_count; i++) {
        circuit->cells[i].kind = OUTPUT_PAD;
        attach(&circuit->cells[i], &circuit->nets[random_below(random, circuit->net_count)]);
    }
}

/* Beyond three pins, a net's wire outgrows its half perimeter as the root of their number. */
static void weigh_nets(struct circuit *circuit, struct random *random)
{
    for (struct net *net = circuit->nets; net < circuit->nets + circuit->net_count; net++) {
        net->weight = net->pin_count <= 3 ? 1 : 0.35 + 0.375 * sqrt(net->pin_count);
        if (random_below(random, 100) < CRITICAL_PERCENT)
            net->weight *= 2.5;
    }
}

static void scatter(struct circuit *circuit, struct random *random)
{
    for (struct cell *cell = circuit->cells; cell < circuit->cells + circuit->cell_count; cell++) {
        do {
            for (int axis = 0; axis < AXES; axis++)
                cell->place.on[axis] = random_below(random, circuit->side);
        } while (!site_suits(circuit, cell->place, cell->kind) || *site_at(circuit, cell->place));
        *site_at(circuit, cell->place) = cell;
    }
}

struct circuit make_circuit(int logic_cells, struct random *random)
{
    int inner_side = ceil(sqrt(logic_cells / utilisation));
    int input_pads = 3 * inner_side / 2, output_pads = inner_side;
    struct circuit circuit = {.cell_count = logic_cells + input_pads + output_pads,
                              .net_count = logic_cells + input_pads,
                              .side = inner_side + 2};
    circuit.cells = allocate(circuit.cell_count, sizeof *circuit.cells);
    circuit.nets = allocate(circuit.net_count, sizeof *circuit.nets);
    circuit.sites = allocate(circuit.side * circuit.side, sizeof(struct cell *));
    wire_up(&circuit, input_pads, random);
    weigh_nets(&circuit, random);
    scatter(&circuit, random);
    return circuit;
}

void free_circuit(struct circuit *circuit)
{
    for (int i = 0; i < circuit->net_count; i++)
        free(circuit->nets[i].pins);
    free(circuit->cells);
    free(circuit->nets);
    free(circuit->sites);
}
