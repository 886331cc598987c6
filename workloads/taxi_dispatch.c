/* Sends each call to the cab that can be there first, counting the fare that it still has to
 * finish. Cabs go off duty after a few fares, and others come on.
 *
 * Arguments: cabs, calls, seed. */
#include "support.h"

#include <math.h>

enum { FARES_IN_A_SHIFT = 6, MOST_SEATS = 7 };

struct place {
    double x, y;
};

struct cab {
    struct cab *next;
    struct place bound_for;
    double free_at;
    int seats, fares;
    long licence;
};

struct fleet {
    struct cab *on_duty;
    struct random random;
    long licences;
};

struct offer {
    struct cab *cab, *before;
    double arrival;
};

static struct place random_place(struct random *random)
{
    double x = 20 * random_signed(random);
    return (struct place){x, 20 * random_signed(random)};
}

static double minutes_between(struct place a, struct place b)
{
    return 2 * sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static void start_shift(struct fleet *fleet, int seats)
{
    struct cab *cab = allocate(1, sizeof *cab);
    cab->bound_for = random_place(&fleet->random);
    cab->seats = seats;
    cab->licence = fleet->licences++;
    cab->next = fleet->on_duty;
    fleet->on_duty = cab;
}

static struct offer best_offer(struct cab *cabs, struct place caller, int party, double now)
{
    struct offer best = {NULL, NULL, HUGE_VAL};
    for (struct cab *cab = cabs, *before = NULL; cab; before = cab, cab = cab->next) {
        if (cab->seats < party)
            continue;
        double arrival = fmax(now, cab->free_at) + minutes_between(cab->bound_for, caller);
        if (arrival < best.arrival)
            best = (struct offer){cab, before, arrival};
    }
    return best;
}

int main(int argc, char **argv)
{
    long cabs = argument(argc, argv, 1, (struct parameter){"cabs", 400, 4, 10000000});
    long calls = argument(argc, argv, 2, (struct parameter){"calls", 2000, 1, 100000000});
    struct fleet fleet = {.random = seed_argument(argc, argv, 3)};

    for (long i = 0; i < cabs; i++)
        start_shift(&fleet, MOST_SEATS - i % 4);
    double now = 0, waited = 0;
    uint64_t log = 0;
    for (long call = 0; call < calls; call++, now += 70.0 / cabs) {
        struct place caller = random_place(&fleet.random);
        int party = 1 + random_below(&fleet.random, 1 + random_below(&fleet.random, MOST_SEATS));
        struct offer offer = best_offer(fleet.on_duty, caller, party, now);
        struct cab *cab = offer.cab;
        if (!cab)
            fail("no cab is large enough");
        waited += offer.arrival - now;
        log = checksum_add(log, cab->licence);
        cab->bound_for = random_place(&fleet.random);
        cab->free_at = offer.arrival + minutes_between(caller, cab->bound_for);
        if (++cab->fares == FARES_IN_A_SHIFT) {
            *(offer.before ? &offer.before->next : &fleet.on_duty) = cab->next;
            start_shift(&fleet, cab->seats);
            free(cab);
        }
    }
    printf("mean wait %.3f minutes, %ld shifts, log %016" PRIx64 "\n", waited / calls,
           fleet.licences, log);
    return 0;
}
