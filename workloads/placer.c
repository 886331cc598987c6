/* Places a circuit's cells on a chip by simulated annealing, so that its nets need little wire. A
 * move sends a cell to a site within some range, swapping it with any that is there. The range
 * shrinks as fewer moves are accepted.
 *
 * Arguments: logic cells, temperatures, moves at each, seed. */
#include "placer_cost.h"

#include <math.h>

enum { MOST_TEMPERATURES = 1000 };

/* The range is steered towards this share of moves being accepted. */
static const double ideal_acceptance = 0.4;
static const double last_temperature = 0.2, least_range = 2;

struct stage {
    double temperature, range, mean_cost;
    int accepted;
};

struct annealer {
    struct circuit circuit;
    struct random random;
    double cost;
    int stage_count, moves_per_stage;
    struct stage stages[MOST_TEMPERATURES];
};

static int random_within(struct random *random, int centre, int range, int side)
{
    int low = centre > range ? centre - range : 0;
    int high = centre + range < side ? centre + range : side - 1;
    return low + random_below(random, high - low + 1);
}

static struct point choose_target(struct annealer *annealer, const struct cell *cell, int range)
{
    const struct circuit *circuit = &annealer->circuit;
    struct point target;
    do {
        for (int axis = 0; axis < AXES; axis++)
            target.on[axis] =
                random_within(&annealer->random, cell->place.on[axis], range, circuit->side);
    } while (!site_suits(circuit, target, cell->kind) || *site_at(circuit, target) == cell);
    return target;
}

static bool is_acceptable(double added, double temperature, struct random *random)
{
    if (added <= 0)
        return true;
    return temperature > 0 && random_next(random) * 0x1p-32 < exp(-added / temperature);
}

static bool try_move(struct annealer *annealer, double temperature, int range)
{
    struct circuit *circuit = &annealer->circuit;
    struct cell *cell = &circuit->cells[random_below(&annealer->random, circuit->cell_count)];
    struct point from = cell->place, to = choose_target(annealer, cell, range);
    struct cell *displaced = *site_at(circuit, to);

    cell->place = to;
    if (displaced)
        displaced->place = from;
    double added = cost_of_move(cell, displaced, from);

    if (is_acceptable(added, temperature, &annealer->random)) {
        keep_move();
        *site_at(circuit, to) = cell;
        *site_at(circuit, from) = displaced;
        annealer->cost += added;
        return true;
    }
    cell->place = from;
    if (displaced)
        displaced->place = to;
    return false;
}

static struct stage run_stage(struct annealer *annealer, double temperature, double range)
{
    struct stage stage = {.temperature = temperature, .range = range};
    double total = 0;
    for (int move = 0; move < annealer->moves_per_stage; move++) {
        stage.accepted += try_move(annealer, temperature, range);
        total += annealer->cost;
    }
    stage.mean_cost = total / annealer->moves_per_stage;
    return stage;
}

/* The running cost gathers rounding errors. Anything more is a fault. */
static void refresh_cost(struct annealer *annealer)
{
    double cost = cost_of_placement(&annealer->circuit);
    if (fabs(cost - annealer->cost) > 1e-6 * cost) {
        fprintf(stderr, "the running cost is %f, but should be %f\n", annealer->cost, cost);
        exit(1);
    }
    annealer->cost = cost;
}

/* Cools geometrically from half the mean cost of a net. The last stage accepts no move uphill. */
__attribute__((noinline)) static void anneal(struct annealer *annealer)
{
    double temperature = annealer->cost / annealer->circuit.net_count / 2;
    double cooling = pow(last_temperature / temperature, 1.0 / annealer->stage_count);
    double range = annealer->circuit.side;
    for (int i = 0; i < annealer->stage_count; i++) {
        bool last = i == annealer->stage_count - 1;
        annealer->stages[i] = run_stage(annealer, last ? 0 : temperature, range);
        refresh_cost(annealer);

        double acceptance = (double)annealer->stages[i].accepted / annealer->moves_per_stage;
        range *= 1 + acceptance - ideal_acceptance;
        range = fmax(least_range, fmin(range, annealer->circuit.side));
        temperature *= cooling;
    }
}

static uint64_t placement_checksum(const struct circuit *circuit)
{
    uint64_t checksum = 0;
    for (int i = 0; i < circuit->cell_count; i++) {
        const struct cell *cell = &circuit->cells[i];
        if (!site_suits(circuit, cell->place, cell->kind) || *site_at(circuit, cell->place) != cell)
            fail("a cell is not on a site of its own");
        checksum = checksum_add(checksum, site_at(circuit, cell->place) - circuit->sites);
    }
    return checksum;
}

int main(int argc, char **argv)
{
    struct annealer annealer;
    int logic_cells = argument(argc, argv, 1, (struct parameter){"logic cells", 200, 4, 1000000});
    annealer.stage_count =
        argument(argc, argv, 2, (struct parameter){"temperatures", 20, 1, MOST_TEMPERATURES});
    annealer.moves_per_stage =
        argument(argc, argv, 3, (struct parameter){"moves", 1000, 1, 1000000000});
    annealer.random = seed_argument(argc, argv, 4);
    annealer.circuit = make_circuit(logic_cells, &annealer.random);
    annealer.cost = cost_of_placement(&annealer.circuit);
    double first_cost = annealer.cost;

    anneal(&annealer);

    for (int i = 0; i < annealer.stage_count; i++) {
        const struct stage *stage = &annealer.stages[i];
        printf("temperature %7.3f, range %3d: %d accepted, mean cost %.6f\n", stage->temperature,
               (int)stage->range, stage->accepted, stage->mean_cost);
    }
    printf("cost from %.6f to %.6f, checksum %016" PRIx64 "\n", first_cost, annealer.cost,
           placement_checksum(&annealer.circuit));
    free_circuit(&annealer.circuit);
    return 0;
}
