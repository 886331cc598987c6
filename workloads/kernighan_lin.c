/* Splits a circuit into two equal halves with few wires between them, by Kernighan and Lin's
 * method from several random starts. A net of k pins counts as a clique of weight 1 / (k - 1).
 *
 * Arguments: cells in each half, starts, seed. */
#include "support.h"

#include <float.h>
#include <stdbool.h>

enum { MOST_PINS = 5, NEIGHBOURHOOD = 24 };

struct pin {
    struct pin *next_of_cell, *next_of_net;
    struct cell *cell;
    struct net *net;
};

struct net {
    struct pin *pins;
    float weight;
};

struct cell {
    struct cell *next; /* among the cells of its half that have not moved in this pass */
    struct pin *pins;
    float gain; /* from moving it alone */
    int side;
};

struct swap {
    struct cell *left, *right;
    float gain;
};

struct circuit {
    int half, cell_count, net_count;
    struct cell *cells;
    struct net *nets;
    struct pin *pins;
    struct cell *unmoved[2];
    struct swap *swaps;
};

/* Most nets have two pins, and join cells that lie near each other. */
static void wire(struct circuit *circuit, struct random *random)
{
    struct pin *pin = circuit->pins;
    for (struct net *net = circuit->nets; net < circuit->nets + circuit->net_count; net++) {
        int pins = random_below(random, 3) ? 2 : 3 + random_below(random, MOST_PINS - 2);
        int place = random_below(random, circuit->cell_count);
        net->weight = 1.0F / (pins - 1);
        for (int i = 0; i < pins; i++, pin++) {
            struct cell *cell = &circuit->cells[place % circuit->cell_count];
            *pin = (struct pin){cell->pins, net->pins, cell, net};
            cell->pins = net->pins = pin;
            place += 1 + random_below(random, NEIGHBOURHOOD / pins);
        }
    }
}

static void deal_sides(struct circuit *circuit, struct random *random)
{
    int places_left = circuit->half;
    for (int i = 0; i < circuit->cell_count; i++) {
        circuit->cells[i].side = (int)random_below(random, circuit->cell_count - i) < places_left;
        places_left -= circuit->cells[i].side;
    }
}

static float gain_of(const struct cell *cell)
{
    float gain = 0;
    for (const struct pin *own = cell->pins; own; own = own->next_of_cell)
        for (const struct pin *pin = own->net->pins; pin; pin = pin->next_of_net)
            if (pin != own)
                gain += pin->cell->side == cell->side ? -own->net->weight : own->net->weight;
    return gain;
}

static float connection(const struct cell *from, const struct cell *to)
{
    float weight = 0;
    for (const struct pin *own = from->pins; own; own = own->next_of_cell)
        for (const struct pin *pin = own->net->pins; pin; pin = pin->next_of_net)
            if (pin->cell == to)
                weight += own->net->weight;
    return weight;
}

/* Takes the best pair off the lists. Of equal pairs the first wins. */
static struct swap take_best_swap(struct circuit *circuit)
{
    struct swap best = {NULL, NULL, -FLT_MAX};
    struct cell *before_best_left = NULL, *before_best_right = NULL;
    struct cell *before_left = NULL;
    for (struct cell *left = circuit->unmoved[0]; left; left = left->next) {
        struct cell *before_right = NULL;
        for (struct cell *right = circuit->unmoved[1]; right; right = right->next) {
            float gain = left->gain + right->gain - 2 * connection(left, right);
            if (gain > best.gain) {
                best = (struct swap){left, right, gain};
                before_best_left = before_left;
                before_best_right = before_right;
            }
            before_right = right;
        }
        before_left = left;
    }
    if (!best.left)
        fail("no pair is left to swap");
    *(before_best_left ? &before_best_left->next : &circuit->unmoved[0]) = best.left->next;
    *(before_best_right ? &before_best_right->next : &circuit->unmoved[1]) = best.right->next;
    return best;
}

static void move_cell(struct cell *cell)
{
    cell->side = !cell->side;
    for (const struct pin *own = cell->pins; own; own = own->next_of_cell)
        for (const struct pin *pin = own->net->pins; pin; pin = pin->next_of_net)
            pin->cell->gain = gain_of(pin->cell);
}

/* Swaps every cell once, then keeps the swaps up to the best point on the way. */
static bool improve(struct circuit *circuit)
{
    circuit->unmoved[0] = circuit->unmoved[1] = NULL;
    for (struct cell *cell = circuit->cells; cell < circuit->cells + circuit->cell_count; cell++) {
        cell->gain = gain_of(cell);
        cell->next = circuit->unmoved[cell->side];
        circuit->unmoved[cell->side] = cell;
    }
    float total = 0;
    float best_total = 0.01F; /* above the rounding error, below the least real gain */
    int kept = 0;
    for (int i = 0; i < circuit->half; i++) {
        struct swap swap = circuit->swaps[i] = take_best_swap(circuit);
        move_cell(swap.left);
        move_cell(swap.right);
        total += swap.gain;
        if (total > best_total) {
            best_total = total;
            kept = i + 1;
        }
    }
    for (int i = kept; i < circuit->half; i++) {
        circuit->swaps[i].left->side = 0;
        circuit->swaps[i].right->side = 1;
    }
    return kept > 0;
}

static int nets_cut(const struct circuit *circuit)
{
    int cut = 0;
    for (int i = 0; i < circuit->net_count; i++) {
        int sides = 0;
        for (const struct pin *pin = circuit->nets[i].pins; pin; pin = pin->next_of_net)
            sides |= 1 << pin->cell->side;
        cut += sides == 3;
    }
    return cut;
}

int main(int argc, char **argv)
{
    int half = argument(argc, argv, 1, (struct parameter){"cells in each half", 50, 12, 100000});
    int starts = argument(argc, argv, 2, (struct parameter){"starts", 4, 1, 100000});
    struct random random = seed_argument(argc, argv, 3);

    struct circuit circuit = {.half = half, .cell_count = 2 * half, .net_count = 3 * half};
    circuit.cells = allocate(circuit.cell_count, sizeof *circuit.cells);
    circuit.nets = allocate(circuit.net_count, sizeof *circuit.nets);
    circuit.pins = allocate(circuit.net_count * MOST_PINS, sizeof *circuit.pins);
    circuit.swaps = allocate(half, sizeof *circuit.swaps);
    wire(&circuit, &random);

    for (int start = 0; start < starts; start++) {
        deal_sides(&circuit, &random);
        int cut_before = nets_cut(&circuit);
        int passes = 1;
        while (improve(&circuit))
            passes++;
        uint64_t sides = 0;
        for (int i = 0; i < circuit.cell_count; i++)
            sides = checksum_add(sides, circuit.cells[i].side);
        printf("start %d: %d nets cut, %d after %d passes, sides %016" PRIx64 "\n", start,
               cut_before, nets_cut(&circuit), passes, sides);
    }
    free(circuit.cells);
    free(circuit.nets);
    free(circuit.pins);
    free(circuit.swaps);
    return 0;
}
