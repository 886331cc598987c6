/* System calls on clocks and timers. Sleeping moves the guest's clock, and costs no cycles. */
#include "sim/process/calls.h"

#include <sys/times.h>

static int read_clock(const struct clock *clock, int id, uint64_t *time)
{
    switch (id) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI:
        *time = clock_real(clock);
        return 0;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
        *time = clock_monotonic(clock);
        return 0;
    case CLOCK_PROCESS_CPUTIME_ID:
    case CLOCK_THREAD_CPUTIME_ID:
        *time = clock->running;
        return 0;
    default:
        /* clock_getcpuclockid puts the complement of a pid above three bits of type. */
        *time = clock->running;
        return id < 0 && (~id >> 3 == 0 || ~id >> 3 == GUEST_PID) ? 0 : -EINVAL;
    }
}

int64_t sys_clock_gettime(struct process *process, const uint64_t *argument)
{
    uint64_t now;
    if (read_clock(&process->clock, argument[0], &now))
        return -EINVAL;
    struct timespec time = time_to_timespec(now);
    return copy_out(process, argument[1], &time, sizeof time);
}

int64_t sys_clock_getres(struct process *process, const uint64_t *argument)
{
    uint64_t now;
    if (read_clock(&process->clock, argument[0], &now))
        return -EINVAL;
    struct timespec resolution = time_to_timespec(1);
    return copy_out_if_wanted(process, argument[1], &resolution, sizeof resolution);
}

int64_t sys_gettimeofday(struct process *process, const uint64_t *argument)
{
    struct timeval time = time_to_timeval(clock_real(&process->clock));
    struct timezone utc = {0};
    if (copy_out_if_wanted(process, argument[0], &time, sizeof time))
        return -EFAULT;
    return copy_out_if_wanted(process, argument[1], &utc, sizeof utc);
}

int64_t sys_clock_nanosleep(struct process *process, const uint64_t *argument)
{
    int id = argument[0];
    bool absolute = argument[1] & TIMER_ABSTIME;
    uint64_t now, time;
    if (read_clock(&process->clock, id, &now) || id < 0 || id == CLOCK_PROCESS_CPUTIME_ID ||
        id == CLOCK_THREAD_CPUTIME_ID)
        return -EINVAL;
    int failure = copy_time_in(process, argument[2], &time);
    if (failure)
        return failure;
    uint64_t deadline =
        time_add(clock_monotonic(&process->clock), absolute ? time - MIN(time, now) : time);
    if (clock_wait(process, deadline) == 0)
        return 0;
    return !absolute && clock_remainder_out(process, argument[3], deadline) ? -EFAULT : -EINTR;
}

int64_t sys_nanosleep(struct process *process, const uint64_t *argument)
{
    return sys_clock_nanosleep(process, (uint64_t[]){CLOCK_MONOTONIC, 0, argument[0], argument[1]});
}

int64_t sys_getitimer(struct process *process, const uint64_t *argument)
{
    unsigned which = argument[0];
    if (which >= TIMER_COUNT)
        return -EINVAL;
    const struct timer *timer = &process->clock.timers[which];
    /* Rounded up to a microsecond, as zero would say that the timer is off. */
    uint64_t left =
        timer->deadline ? timer->deadline - clock_of_timer(&process->clock, which) + 999 : 0;
    struct itimerval value = {time_to_timeval(timer->interval), time_to_timeval(left)};
    return copy_out(process, argument[1], &value, sizeof value);
}

static bool from_timeval(struct timeval time, uint64_t *nanoseconds)
{
    return (uint64_t)time.tv_usec < G_USEC_PER_SEC &&
           time_from_timespec((struct timespec){time.tv_sec, time.tv_usec * 1000}, nanoseconds);
}

int64_t sys_setitimer(struct process *process, const uint64_t *argument)
{
    unsigned which = argument[0];
    struct itimerval value = {0};
    uint64_t delay, interval;
    if (argument[1] && copy_in(process, argument[1], &value, sizeof value))
        return -EFAULT;
    if (which >= TIMER_COUNT || !from_timeval(value.it_value, &delay) ||
        !from_timeval(value.it_interval, &interval))
        return -EINVAL;
    int64_t result = argument[2] ? sys_getitimer(process, (uint64_t[]){which, argument[2]}) : 0;
    uint64_t deadline = clock_of_timer(&process->clock, which) + delay;
    process->clock.timers[which] = delay ? (struct timer){deadline, interval} : (struct timer){0};
    return result;
}

int64_t sys_times(struct process *process, const uint64_t *argument)
{
    uint64_t tick = NANOSECONDS_PER_SECOND / CLOCK_TICKS_PER_SECOND;
    struct tms used = {.tms_utime = process->clock.running / tick};
    if (copy_out_if_wanted(process, argument[0], &used, sizeof used))
        return -EFAULT;
    return clock_monotonic(&process->clock) / tick;
}

int64_t sys_getrusage(struct process *process, const uint64_t *argument)
{
    int who = argument[0];
    struct rusage usage = {0};
    if (who == RUSAGE_SELF || who == RUSAGE_THREAD) {
        usage.ru_utime = time_to_timeval(process->clock.running);
        usage.ru_maxrss = process->mappings.most_mapped / 1024;
    } else if (who != RUSAGE_CHILDREN) {
        return -EINVAL;
    }
    return copy_out(process, argument[1], &usage, sizeof usage);
}
