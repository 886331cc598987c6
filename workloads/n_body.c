/* Follows a cluster of stars under softened gravity, by leapfrog steps over all pairs. The total
 * energy, which should stay nearly constant, is printed before and after.
 *
 * Arguments: bodies, steps, seed. */
#include "support.h"

#include <math.h>

static const double time_step = 0.002;
static const double softening_squared = 0.01;

struct vector {
    double x, y, z;
};

struct body {
    struct vector position, velocity;
    double mass;
};

static struct vector plus_scaled(struct vector a, double scale, struct vector b)
{
    return (struct vector){a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z};
}

static double squared(struct vector v)
{
    return v.x * v.x + v.y * v.y + v.z * v.z;
}

static struct vector random_in_ball(struct random *random, double radius)
{
    struct vector v;
    do {
        v.x = radius * random_signed(random);
        v.y = radius * random_signed(random);
        v.z = radius * random_signed(random);
    } while (squared(v) > radius * radius);
    return v;
}

static void drift(struct body *bodies, int count, double time)
{
    for (int i = 0; i < count; i++)
        bodies[i].position = plus_scaled(bodies[i].position, time, bodies[i].velocity);
}

static void kick(struct body *bodies, int count, double time)
{
    for (struct body *a = bodies; a < bodies + count; a++) {
        for (struct body *b = a + 1; b < bodies + count; b++) {
            struct vector apart = plus_scaled(b->position, -1, a->position);
            double distance_squared = squared(apart) + softening_squared;
            double pull = time / (distance_squared * sqrt(distance_squared));
            a->velocity = plus_scaled(a->velocity, pull * b->mass, apart);
            b->velocity = plus_scaled(b->velocity, -pull * a->mass, apart);
        }
    }
}

static double energy(const struct body *bodies, int count)
{
    double total = 0;
    for (const struct body *a = bodies; a < bodies + count; a++) {
        total += a->mass * squared(a->velocity) / 2;
        for (const struct body *b = a + 1; b < bodies + count; b++)
            total -= a->mass * b->mass /
                     sqrt(squared(plus_scaled(b->position, -1, a->position)) + softening_squared);
    }
    return total;
}

int main(int argc, char **argv)
{
    int count = argument(argc, argv, 1, (struct parameter){"bodies", 100, 1, 1000000});
    int steps = argument(argc, argv, 2, (struct parameter){"steps", 100, 1, 100000000});
    struct random random = seed_argument(argc, argv, 3);

    struct body *bodies = allocate(count, sizeof *bodies);
    for (int i = 0; i < count; i++) {
        bodies[i].position = random_in_ball(&random, 1);
        bodies[i].velocity = random_in_ball(&random, 0.8);
        bodies[i].mass = exp(random_signed(&random)) / count;
    }
    printf("energy before %.15f\n", energy(bodies, count));
    for (int step = 0; step < steps; step++) {
        drift(bodies, count, time_step / 2);
        kick(bodies, count, time_step);
        drift(bodies, count, time_step / 2);
    }
    printf("energy after  %.15f\n", energy(bodies, count));
    printf("first body at %a %a %a\n", bodies->position.x, bodies->position.y, bodies->position.z);
    free(bodies);
    return 0;
}
