/* A scheduler with ageing, over a utlist. Each tick wakes the sleepers that are due, credits every
 * task that is ready, and runs the one with the most credit.
 *
 * Arguments: tasks, ticks, seed. */
#include "support.h"

#include <utlist.h>

/* The analyser does not know what the macros keep true of the links.
 * NOLINTBEGIN(clang-analyzer-unix.Malloc) */

enum { HEAVIEST = 8, LONGEST_SLEEP = 400, LONGEST_JOB = 6 };

struct task {
    struct task *prev, *next;
    long number;
    long wakes_at; /* 0 while it is ready */
    long credit;
    int weight;
    int ticks_left;
};

struct scheduler {
    struct task *tasks;
    struct random random;
    long tasks_started, wakings, ticks_waited;
};

static void start_task(struct scheduler *scheduler)
{
    struct task *task = allocate(1, sizeof *task);
    task->number = scheduler->tasks_started++;
    task->weight = 1 + random_below(&scheduler->random, HEAVIEST);
    task->ticks_left = 1 + random_below(&scheduler->random, LONGEST_JOB);
    DL_APPEND(scheduler->tasks, task);
}

static struct task *tick(struct scheduler *scheduler, long now)
{
    struct task *chosen = NULL, *task;
    long most = -1;
    DL_FOREACH(scheduler->tasks, task)
    {
        if (task->wakes_at > now)
            continue;
        if (task->wakes_at) {
            task->wakes_at = 0;
            scheduler->wakings++;
        }
        scheduler->ticks_waited++;
        task->credit += task->weight;
        if (task->credit > most) {
            most = task->credit;
            chosen = task;
        }
    }
    return chosen;
}

int main(int argc, char **argv)
{
    long tasks = argument(argc, argv, 1, (struct parameter){"tasks", 800, 1, 10000000});
    long ticks = argument(argc, argv, 2, (struct parameter){"ticks", 2000, 1, 100000000});
    struct scheduler scheduler = {.random = seed_argument(argc, argv, 3)};

    for (long i = 0; i < tasks; i++)
        start_task(&scheduler);
    uint64_t order = 0;
    for (long now = 1; now <= ticks; now++) {
        struct task *task = tick(&scheduler, now);
        if (!task)
            continue;
        order = checksum_add(order, task->number);
        task->credit = 0;
        if (--task->ticks_left == 0) {
            DL_DELETE(scheduler.tasks, task);
            free(task);
            start_task(&scheduler);
        } else if (random_below(&scheduler.random, 2)) {
            task->wakes_at = now + 1 + random_below(&scheduler.random, LONGEST_SLEEP);
        }
    }
    printf("%ld tasks, %ld wakings, %ld ticks waited, order %016" PRIx64 "\n",
           scheduler.tasks_started, scheduler.wakings, scheduler.ticks_waited, order);
    return 0;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
