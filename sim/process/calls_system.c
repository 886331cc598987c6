/* System calls on the process itself and on the simulated machine. */
#include "sim/process/calls.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

static bool is_self(int pid)
{
    return pid == 0 || pid == GUEST_PID;
}

int64_t sys_exit(struct process *process, const uint64_t *argument)
{
    process->status = (struct process_status){PROCESS_EXITED, argument[0] & 0xff};
    return argument[0];
}

static uint64_t all_cores(const struct process *process)
{
    return process->cores >= 64 ? UINT64_MAX : (UINT64_C(1) << process->cores) - 1;
}

int64_t sys_sched_getaffinity(struct process *process, const uint64_t *argument)
{
    uint64_t mask = all_cores(process);
    unsigned size = argument[1];
    if (size == 0 || size % sizeof mask)
        return -EINVAL;
    if (!is_self(argument[0]))
        return -ESRCH;
    return copy_out(process, argument[2], &mask, sizeof mask) ? -EFAULT : (int64_t)sizeof mask;
}

/* Any mask with a real core in it is accepted, but the program stays on core 0. */
int64_t sys_sched_setaffinity(struct process *process, const uint64_t *argument)
{
    uint64_t mask = 0;
    if (copy_in(process, argument[2], &mask, MIN((unsigned)argument[1], sizeof mask)))
        return -EFAULT;
    if (!is_self(argument[0]))
        return -ESRCH;
    return mask & all_cores(process) ? 0 : -EINVAL;
}

int64_t sys_getcpu(struct process *process, const uint64_t *argument)
{
    uint32_t first = 0;
    if (copy_out_if_wanted(process, argument[0], &first, sizeof first))
        return -EFAULT;
    return copy_out_if_wanted(process, argument[1], &first, sizeof first);
}

static int64_t keep_identity(const uint64_t *ids, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (!identity_is_kept(ids[i]))
            return -EPERM;
    return 0;
}

int64_t sys_setuid(struct process *process G_GNUC_UNUSED, const uint64_t *argument)
{
    return keep_identity(argument, 1);
}

int64_t sys_setreuid(struct process *process G_GNUC_UNUSED, const uint64_t *argument)
{
    return keep_identity(argument, 2);
}

int64_t sys_setresuid(struct process *process G_GNUC_UNUSED, const uint64_t *argument)
{
    return keep_identity(argument, 3);
}

int64_t sys_getresuid(struct process *process, const uint64_t *argument)
{
    uint32_t id = GUEST_USER;
    for (unsigned i = 0; i < 3; i++)
        if (copy_out(process, argument[i], &id, sizeof id))
            return -EFAULT;
    return 0;
}

int64_t sys_uname(struct process *process, const uint64_t *argument)
{
    static const struct utsname name = {"Linux", "spmtsim", "6.1.0", "#1 SMP", "riscv64", "(none)"};
    return copy_out(process, argument[0], &name, sizeof name);
}

int64_t sys_sysinfo(struct process *process, const uint64_t *argument)
{
    struct sysinfo info;
    memset(&info, 0, sizeof info); /* its padding too */
    info.uptime = clock_monotonic(&process->clock) / NANOSECONDS_PER_SECOND;
    info.totalram = process->mappings.limit;
    info.freeram = process->mappings.limit - process->mappings.mapped;
    info.procs = 1;
    info.mem_unit = 1;
    return copy_out(process, argument[0], &info, sizeof info);
}

int64_t sys_prlimit64(struct process *process, const uint64_t *argument)
{
    unsigned resource = argument[1];
    if (!is_self(argument[0]))
        return -ESRCH;
    if (resource >= RLIM_NLIMITS)
        return -EINVAL;
    struct rlimit old = process->limits[resource], limit;
    if (argument[2]) {
        if (copy_in(process, argument[2], &limit, sizeof limit))
            return -EFAULT;
        if (limit.rlim_cur > limit.rlim_max)
            return -EINVAL;
        if (limit.rlim_max > old.rlim_max)
            return -EPERM;
        process->limits[resource] = limit;
        if (resource == RLIMIT_STACK)
            mappings_grow_stack(process, limit.rlim_cur);
    }
    return copy_out_if_wanted(process, argument[3], &old, sizeof old);
}

int64_t sys_getrlimit(struct process *process, const uint64_t *argument)
{
    return sys_prlimit64(process, (uint64_t[]){0, argument[0], 0, argument[1]});
}

int64_t sys_setrlimit(struct process *process, const uint64_t *argument)
{
    return sys_prlimit64(process, (uint64_t[]){0, argument[0], argument[1], 0});
}

int64_t sys_prctl(struct process *process, const uint64_t *argument)
{
    char name[sizeof process->name] = {0};
    switch ((int)argument[0]) {
    case PR_SET_NAME:
        if (copy_string_in(process, argument[1], name, sizeof name) == -EFAULT)
            return -EFAULT;
        memcpy(process->name, name, sizeof name);
        return 0;
    case PR_GET_NAME:
        return copy_out(process, argument[1], process->name, sizeof process->name);
    default:
        return -EINVAL;
    }
}

int64_t sys_getrandom(struct process *process, const uint64_t *argument)
{
    if ((unsigned)argument[2] & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE))
        return -EINVAL;
    uint64_t size = address_space_extent(process->space, argument[0],
                                         MIN(argument[1], LARGEST_TRANSFER), PAGE_WRITE);
    if (size == 0)
        return argument[1] ? -EFAULT : 0;
    process_random_bytes(process, process->space->base + argument[0], size);
    address_space_written(process->space, argument[0], size);
    return size;
}
