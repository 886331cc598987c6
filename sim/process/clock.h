/* The guest's time: simulated time, plus the waits that were skipped. All in nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

struct process;

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)
#define CLOCK_START (UINT64_C(1704067200) * NANOSECONDS_PER_SECOND) /* 2024-01-01, 00:00 UTC */
#define NEVER UINT64_MAX

enum { TIMER_COUNT = ITIMER_PROF + 1 };

struct timer {
    uint64_t deadline; /* on clock_of_timer; 0 when it is off */
    uint64_t interval;
};

struct clock {
    uint64_t running;
    uint64_t slept;
    struct timer timers[TIMER_COUNT];
};

/* Saturates short of NEVER, about 292 years on. */
uint64_t time_add(uint64_t a, uint64_t b);
struct timespec time_to_timespec(uint64_t nanoseconds);
struct timeval time_to_timeval(uint64_t nanoseconds);
/* False if it is negative or not normalised. */
bool time_from_timespec(struct timespec time, uint64_t *nanoseconds);
int copy_time_in(const struct process *process, uint64_t address, uint64_t *nanoseconds);

uint64_t clock_monotonic(const struct clock *clock);
uint64_t clock_real(const struct clock *clock);
uint64_t clock_of_timer(const struct clock *clock, int which);

/* The monotonic deadline for the timeout at `address`; NEVER for a null pointer. */
int clock_deadline_in(const struct process *process, uint64_t address, uint64_t *deadline);
/* Tells the guest how much of its timeout is left. */
int clock_remainder_out(struct process *process, uint64_t address, uint64_t deadline);

/* Makes the signals of expired timers pending. */
void clock_expire_timers(struct process *process);

/* Skips to a monotonic deadline and returns 0, or returns -EINTR as soon as a signal can be
 * delivered. If neither can ever happen, the process is deadlocked. */
int clock_wait(struct process *process, uint64_t deadline);

/* Waits for what only a signal handler could bring about; SA_RESTART then repeats the call. */
int clock_wait_for_handler(struct process *process);
