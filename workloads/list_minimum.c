/* A discrete-event simulation of a job shop. Jobs wait in an unsorted list. Each round finds the
 * job that is due first, runs it at its station, retires it and admits a new one.
 *
 * Arguments: nodes, rounds, seed. */
#include "support.h"

enum { STATIONS = 16, CUSTOMERS = 500, LONGEST_WORK = 1200, LEAD_TIME_PER_JOB = 100 };

struct job {
    struct job *next, *previous;
    long due;
    long admitted;
    long number;
    int work;
    int station;
    int customer;
    int price;
};

struct shop {
    struct job *waiting;
    struct random random;
    long longest_lead_time;
    long now;
    long jobs_admitted;
    long free_at[STATIONS];
    long time_in_shop;
    long revenue;
    uint64_t history;
};

static void admit_job(struct shop *shop)
{
    struct job *job = malloc(sizeof *job);
    if (!job)
        fail("out of memory");
    job->due = shop->now + 1 + random_below(&shop->random, shop->longest_lead_time);
    job->admitted = shop->now;
    job->number = shop->jobs_admitted++;
    job->work = 1 + random_below(&shop->random, LONGEST_WORK);
    job->station = random_below(&shop->random, STATIONS);
    job->customer = random_below(&shop->random, CUSTOMERS);
    job->price = 20 + 3 * job->work;

    job->previous = NULL;
    job->next = shop->waiting;
    if (job->next)
        job->next->previous = job;
    shop->waiting = job;
}

/* Of jobs that are due together, the first in the list wins. */
static struct job *find_earliest(struct job *list)
{
    struct job *earliest = list;
    long earliest_due = list->due;
    for (struct job *job = list->next; job; job = job->next) {
        if (job->due < earliest_due) {
            earliest_due = job->due;
            earliest = job;
        }
    }
    return earliest;
}

static void run_job(struct shop *shop, const struct job *job)
{
    shop->now = job->due;
    long *free_at = &shop->free_at[job->station];
    *free_at = (*free_at > shop->now ? *free_at : shop->now) + job->work;
    shop->time_in_shop += *free_at - job->admitted;
    shop->revenue += job->price;
    shop->history = checksum_add(shop->history, job->number * CUSTOMERS + job->customer);
}

static void retire_job(struct shop *shop, struct job *job)
{
    if (job == shop->waiting)
        shop->waiting = job->next;
    else
        job->previous->next = job->next;
    if (job->next)
        job->next->previous = job->previous;
    free(job);
}

int main(int argc, char **argv)
{
    long nodes = argument(argc, argv, 1, (struct parameter){"nodes", 1000, 1, 10000000});
    long rounds = argument(argc, argv, 2, (struct parameter){"rounds", 5000, 1, 100000000});
    struct shop shop = {.random = seed_argument(argc, argv, 3),
                        .longest_lead_time = nodes * LEAD_TIME_PER_JOB};

    do
        admit_job(&shop);
    while (shop.jobs_admitted < nodes);
    for (long round = 0; round < rounds; round++) {
        struct job *job = find_earliest(shop.waiting);
        run_job(&shop, job);
        retire_job(&shop, job);
        admit_job(&shop);
    }
    while (shop.waiting)
        retire_job(&shop, shop.waiting);

    printf("%ld jobs done by time %ld\n", rounds, shop.now);
    printf("mean time in shop %ld, revenue %ld\n", shop.time_in_shop / rounds, shop.revenue);
    printf("order %016" PRIx64 "\n", shop.history);
    return 0;
}
