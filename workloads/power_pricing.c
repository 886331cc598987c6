/* Finds the prices at which supply meets demand in a radial power network. A substation has
 * feeders, a feeder is a chain of laterals, a lateral a chain of branches, and a branch serves
 * customers. In each round prices go down the tree, marked up by the marginal losses of each line;
 * customers choose what to draw; and their demand comes back up with the losses added.
 *
 * Arguments: feeders, laterals in each, branches in each, most rounds, seed. */
#include "support.h"

#include <math.h>

enum { CUSTOMERS = 10, MOST_STEPS = 50 };

static const double step_tolerance = 1e-7, price_tolerance = 1e-12;

/* An amount of each kind of power, or the price of each. The voltage is 1 throughout. */
struct power {
    double real, reactive;
};

struct line {
    double resistance, reactance;
    struct power flow; /* into the line, in the last round */
};

struct customer {
    struct power need; /* the weights of the two kinds in its benefit */
    double rating;     /* the most apparent power that its connection carries */
};

struct branch {
    struct line line;
    struct customer *customers[CUSTOMERS];
    struct branch *next;
};

struct lateral {
    struct line line;
    struct branch *branches;
    struct lateral *next;
};

struct substation {
    int feeder_count;
    struct lateral **feeders;
    double capacity;
    struct power price, demand;
};

/* The purchase being worked out, and how fast each part of it falls as the penalty rises. */
static struct power purchase, slope;

static struct power plus(struct power a, struct power b)
{
    return (struct power){a.real + b.real, a.reactive + b.reactive};
}

static double squared(struct power power)
{
    return power.real * power.real + power.reactive * power.reactive;
}

/* The x that maximises need * log(x) - price * x - penalty * x * x / 2. */
static double best_amount(double need, double price, double penalty, double *derivative)
{
    double root = sqrt(price * price + 4 * penalty * need);
    double amount = 2 * need / (price + root);
    *derivative = -amount * amount / root;
    return amount;
}

static void try_penalty(const struct customer *customer, struct power price, double penalty)
{
    purchase.real = best_amount(customer->need.real, price.real, penalty, &slope.real);
    purchase.reactive =
        best_amount(customer->need.reactive, price.reactive, penalty, &slope.reactive);
}

/* The best purchase within the rating: Newton's method on the constraint's Lagrange multiplier. */
static struct power customer_demand(const struct customer *customer, struct power price)
{
    double penalty = 0;
    for (int step = 0; step < MOST_STEPS; step++) {
        try_penalty(customer, price, penalty);
        double apparent = sqrt(squared(purchase));
        double excess = apparent - customer->rating;
        if (excess < step_tolerance)
            return purchase;
        penalty -=
            excess * apparent / (purchase.real * slope.real + purchase.reactive * slope.reactive);
    }
    fail("a customer's demand does not converge");
}

/* One more unit out of the far end also costs the losses that it causes. */
static struct power price_beyond(const struct line *line, struct power price)
{
    double gain =
        1 - 2 * (line->resistance * line->flow.real + line->reactance * line->flow.reactive);
    double loss_price =
        2 * (price.real * line->resistance + price.reactive * line->reactance) / gain;
    return (struct power){price.real + loss_price * line->flow.real,
                          price.reactive + loss_price * line->flow.reactive};
}

/* The flow is the load plus impedance times current squared, and the current squared is the flow
 * squared: a quadratic. */
static struct power carry(struct line *line, struct power load)
{
    double a = line->resistance * line->resistance + line->reactance * line->reactance;
    double b = 1 - 2 * (line->resistance * load.real + line->reactance * load.reactive);
    double discriminant = b * b - 4 * a * squared(load);
    if (b <= 0 || discriminant < 0)
        fail("a line is overloaded");
    double current_squared = 2 * squared(load) / (b + sqrt(discriminant));
    line->flow.real = load.real + line->resistance * current_squared;
    line->flow.reactive = load.reactive + line->reactance * current_squared;
    return line->flow;
}

static struct power branch_demand(struct branch *branch, struct power price)
{
    price = price_beyond(&branch->line, price);
    struct power load = {0, 0};
    if (branch->next)
        load = branch_demand(branch->next, price);
    for (int i = 0; i < CUSTOMERS; i++)
        load = plus(load, customer_demand(branch->customers[i], price));
    return carry(&branch->line, load);
}

static struct power lateral_demand(struct lateral *lateral, struct power price)
{
    price = price_beyond(&lateral->line, price);
    struct power load = {0, 0};
    if (lateral->next)
        load = lateral_demand(lateral->next, price);
    load = plus(load, branch_demand(lateral->branches, price));
    return carry(&lateral->line, load);
}

/* Moves the price part of the way to the marginal cost of generation. Returns the rounds taken. */
__attribute__((noinline)) static int settle_prices(struct substation *substation, int most_rounds)
{
    for (int round = 1; round <= most_rounds; round++) {
        struct power demand = {0, 0};
        for (int i = 0; i < substation->feeder_count; i++)
            demand = plus(demand, lateral_demand(substation->feeders[i], substation->price));
        substation->demand = demand;

        struct power gap = {0.3 + 0.8 * demand.real / substation->capacity - substation->price.real,
                            0.1 + 0.6 * demand.reactive / substation->capacity -
                                substation->price.reactive};
        if (sqrt(squared(gap)) < price_tolerance)
            return round;
        substation->price = plus(substation->price, (struct power){gap.real / 3, gap.reactive / 3});
    }
    return most_rounds;
}

static double about(double usual, struct random *random)
{
    return usual * (1 + 0.4 * random_signed(random));
}

/* A chain's lines are sized for its load, so that it loses a few percent whatever its length. */
static struct line make_line(int chain_length, double chain_load, struct random *random)
{
    struct line line = {0};
    line.resistance = about(0.05 / (chain_length * chain_load), random);
    line.reactance = about(line.resistance, random);
    return line;
}

static struct branch *make_branches(int count, struct random *random)
{
    struct branch *first = NULL;
    for (int i = 0; i < count; i++) {
        struct branch *branch = allocate(1, sizeof *branch);
        branch->line = make_line(count, count * CUSTOMERS, random);
        for (int j = 0; j < CUSTOMERS; j++) {
            struct customer *customer = allocate(1, sizeof *customer);
            customer->need.real = about(1, random);
            customer->need.reactive = about(0.2, random);
            customer->rating = about(0.9, random);
            branch->customers[j] = customer;
        }
        branch->next = first;
        first = branch;
    }
    return first;
}

static struct lateral *make_feeder(int laterals, int branches, struct random *random)
{
    struct lateral *first = NULL;
    for (int i = 0; i < laterals; i++) {
        struct lateral *lateral = allocate(1, sizeof *lateral);
        lateral->line = make_line(laterals, laterals * branches * CUSTOMERS, random);
        lateral->branches = make_branches(branches, random);
        lateral->next = first;
        first = lateral;
    }
    return first;
}

static void free_feeder(struct lateral *feeder)
{
    while (feeder) {
        struct lateral *lateral = feeder;
        feeder = lateral->next;
        for (struct branch *branch = lateral->branches, *next; branch; branch = next) {
            next = branch->next;
            for (int i = 0; i < CUSTOMERS; i++)
                free(branch->customers[i]);
            free(branch);
        }
        free(lateral);
    }
}

int main(int argc, char **argv)
{
    int feeders = argument(argc, argv, 1, (struct parameter){"feeders", 4, 1, 1000});
    int laterals = argument(argc, argv, 2, (struct parameter){"laterals", 8, 1, 1000});
    int branches = argument(argc, argv, 3, (struct parameter){"branches", 4, 1, 100});
    int most_rounds = argument(argc, argv, 4, (struct parameter){"rounds", 10, 1, 10000});
    struct random random = seed_argument(argc, argv, 5);

    struct substation substation = {.feeder_count = feeders,
                                    .feeders = allocate(feeders, sizeof(struct lateral *)),
                                    .capacity = (double)feeders * laterals * branches * CUSTOMERS,
                                    .price = {0.7, 0.2}};
    for (int i = 0; i < feeders; i++)
        substation.feeders[i] = make_feeder(laterals, branches, &random);

    int rounds = settle_prices(&substation, most_rounds);
    printf("after %d rounds, prices %.15f and %.15f\n", rounds, substation.price.real,
           substation.price.reactive);
    printf("demand %a and %a\n", substation.demand.real, substation.demand.reactive);
    for (int i = 0; i < feeders; i++)
        free_feeder(substation.feeders[i]);
    free(substation.feeders);
    return 0;
}
