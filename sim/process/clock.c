#include "sim/process/state.h"

uint64_t time_add(uint64_t a, uint64_t b)
{
    return MIN(MIN(a, (uint64_t)INT64_MAX) + MIN(b, (uint64_t)INT64_MAX), (uint64_t)INT64_MAX);
}

struct timespec time_to_timespec(uint64_t nanoseconds)
{
    return (struct timespec){nanoseconds / NANOSECONDS_PER_SECOND,
                             nanoseconds % NANOSECONDS_PER_SECOND};
}

struct timeval time_to_timeval(uint64_t nanoseconds)
{
    struct timespec time = time_to_timespec(nanoseconds);
    return (struct timeval){time.tv_sec, time.tv_nsec / 1000};
}

bool time_from_timespec(struct timespec time, uint64_t *nanoseconds)
{
    uint64_t seconds = MIN((uint64_t)time.tv_sec, INT64_MAX / NANOSECONDS_PER_SECOND);
    *nanoseconds = time_add(seconds * NANOSECONDS_PER_SECOND, time.tv_nsec);
    return time.tv_sec >= 0 && (uint64_t)time.tv_nsec < NANOSECONDS_PER_SECOND;
}

int copy_time_in(const struct process *process, uint64_t address, uint64_t *nanoseconds)
{
    struct timespec time;
    if (copy_in(process, address, &time, sizeof time))
        return -EFAULT;
    return time_from_timespec(time, nanoseconds) ? 0 : -EINVAL;
}

uint64_t clock_monotonic(const struct clock *clock)
{
    return clock->running + clock->slept;
}

uint64_t clock_real(const struct clock *clock)
{
    return CLOCK_START + clock_monotonic(clock);
}

uint64_t clock_of_timer(const struct clock *clock, int which)
{
    return which == ITIMER_REAL ? clock_monotonic(clock) : clock->running;
}

int clock_deadline_in(const struct process *process, uint64_t address, uint64_t *deadline)
{
    uint64_t timeout = 0;
    int failure = address ? copy_time_in(process, address, &timeout) : 0;
    *deadline = address ? time_add(clock_monotonic(&process->clock), timeout) : NEVER;
    return failure;
}

int clock_remainder_out(struct process *process, uint64_t address, uint64_t deadline)
{
    struct timespec left =
        time_to_timespec(deadline - MIN(deadline, clock_monotonic(&process->clock)));
    return copy_out_if_wanted(process, address, &left, sizeof left);
}

void clock_expire_timers(struct process *process)
{
    static const int signals[TIMER_COUNT] = {SIGALRM, SIGVTALRM, SIGPROF};
    for (int which = 0; which < TIMER_COUNT; which++) {
        struct timer *timer = &process->clock.timers[which];
        uint64_t now = clock_of_timer(&process->clock, which);
        if (!timer->deadline || now < timer->deadline)
            continue;
        timer->deadline =
            timer->interval ? now + timer->interval - (now - timer->deadline) % timer->interval : 0;
        signals_send(process, (struct signal_info){.signal = signals[which], .code = SI_KERNEL});
    }
}

uint64_t process_next_alarm(const struct process *process)
{
    const struct clock *clock = &process->clock;
    uint64_t next = NEVER;
    for (int which = 0; which < TIMER_COUNT; which++)
        if (clock->timers[which].deadline)
            next = MIN(next,
                       clock->timers[which].deadline - (which == ITIMER_REAL ? clock->slept : 0));
    return next;
}

static void skip_to(struct process *process, uint64_t time)
{
    process->clock.slept += time - MIN(time, clock_monotonic(&process->clock));
    clock_expire_timers(process);
}

int clock_wait(struct process *process, uint64_t deadline)
{
    /* The other timers count running time. If one alarm does not end the wait, no later one can. */
    uint64_t alarm = process->clock.timers[ITIMER_REAL].deadline;
    if (!signals_deliverable(&process->signals) && alarm && alarm <= deadline)
        skip_to(process, alarm);
    if (signals_deliverable(&process->signals))
        return -EINTR;
    if (deadline == NEVER) {
        process->status.state = PROCESS_DEADLOCKED;
        return -EINTR;
    }
    skip_to(process, deadline);
    return 0;
}

int clock_wait_for_handler(struct process *process)
{
    process->signals.restartable = true;
    return clock_wait(process, NEVER);
}
