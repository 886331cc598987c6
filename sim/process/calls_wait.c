/* System calls that wait. With one thread, only a timeout or a signal can end a wait. */
#include "sim/process/calls.h"

#include <linux/futex.h>
#include <poll.h>
#include <string.h>

enum { SET_COUNT = 3, WORD_BITS = 64 };

/* Returns `ready`, or waits if that is 0. */
static int64_t finish_polling(struct process *process, int64_t ready, uint64_t timeout_address,
                              uint64_t mask_address, uint64_t mask_size)
{
    uint64_t deadline;
    int failure = clock_deadline_in(process, timeout_address, &deadline);
    if (failure || ready)
        return failure ? failure : ready;
    failure = signals_mask_for_call(process, mask_address, mask_size);
    if (failure)
        return failure;
    failure = clock_wait(process, deadline);
    clock_remainder_out(process, timeout_address, deadline);
    return failure;
}

int64_t sys_ppoll(struct process *process, const uint64_t *argument)
{
    unsigned count = argument[1];
    if (count > process->limits[RLIMIT_NOFILE].rlim_cur)
        return -EINVAL;
    int64_t ready = 0;
    for (unsigned i = 0; i < count; i++) {
        struct pollfd entry;
        uint64_t address = argument[0] + i * sizeof entry;
        if (copy_in(process, address, &entry, sizeof entry))
            return -EFAULT;
        const struct open_file *file = descriptor_file(&process->files, entry.fd);
        if (file)
            entry.revents = open_file_events(file) & (entry.events | POLLERR | POLLHUP);
        else
            entry.revents = entry.fd < 0 ? 0 : POLLNVAL;
        ready += entry.revents != 0;
        if (copy_out(process, address, &entry, sizeof entry))
            return -EFAULT;
    }
    return finish_polling(process, ready, argument[2], argument[3], argument[4]);
}

/* Leaves in `set` the descriptors that have one of `events`, and returns how many they are. */
static int keep_ready(const struct process *process, uint64_t *set, int count, unsigned events)
{
    int ready = 0;
    for (int number = 0; number < count; number++) {
        uint64_t bit = UINT64_C(1) << number % WORD_BITS;
        if (!(set[number / WORD_BITS] & bit))
            continue;
        const struct open_file *file = descriptor_file(&process->files, number);
        if (!file)
            return -EBADF;
        if (open_file_events(file) & events)
            ready++;
        else
            set[number / WORD_BITS] &= ~bit;
    }
    if (count % WORD_BITS)
        set[count / WORD_BITS] &= (UINT64_C(1) << count % WORD_BITS) - 1;
    return ready;
}

int64_t sys_pselect6(struct process *process, const uint64_t *argument)
{
    static const unsigned events[SET_COUNT] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR,
                                               POLLPRI};
    const uint64_t *addresses = argument + 1;
    if ((int)argument[0] < 0)
        return -EINVAL;
    /* Programs pass their descriptor limit with sets of 1,024 bits; Linux too reads no further
     * than its table reaches. */
    int count = MIN((unsigned)argument[0], MAX(process->files.descriptors->len, FD_SETSIZE));
    uint64_t size = (count + WORD_BITS - 1) / WORD_BITS * sizeof(uint64_t);
    uint64_t sets[SET_COUNT][MOST_DESCRIPTORS / WORD_BITS], mask[2] = {0};
    if (argument[5] && copy_in(process, argument[5], mask, sizeof mask))
        return -EFAULT;
    int64_t ready = 0;
    for (int i = 0; i < SET_COUNT; i++) {
        if (!addresses[i])
            continue;
        if (copy_in(process, addresses[i], sets[i], size))
            return -EFAULT;
        int found = keep_ready(process, sets[i], count, events[i]);
        if (found < 0)
            return found;
        ready += found;
    }
    ready = finish_polling(process, ready, argument[4], mask[0], mask[1]);
    for (int i = 0; i < SET_COUNT && ready >= 0; i++)
        if (copy_out_if_wanted(process, addresses[i], sets[i], size))
            return -EFAULT;
    return ready;
}

static int64_t wait_on_futex(struct process *process, const uint64_t *argument)
{
    int operation = argument[1];
    uint32_t value;
    uint64_t time = 0;
    int failure = argument[3] ? copy_time_in(process, argument[3], &time) : 0;
    if (!failure)
        failure = copy_in(process, argument[0], &value, sizeof value);
    if (failure)
        return failure;
    if (value != (uint32_t)argument[2])
        return -EAGAIN;
    if (!argument[3])
        return clock_wait_for_handler(process);
    if ((operation & FUTEX_CMD_MASK) == FUTEX_WAIT)
        time = time_add(time, clock_monotonic(&process->clock));
    else if (operation & FUTEX_CLOCK_REALTIME)
        time -= MIN(time, CLOCK_START);
    return clock_wait(process, time) ? -EINTR : -ETIMEDOUT;
}

int64_t sys_futex(struct process *process, const uint64_t *argument)
{
    int command = (int)argument[1] & FUTEX_CMD_MASK;
    bool has_bitset = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
    if (argument[0] % sizeof(uint32_t) || (has_bitset && (uint32_t)argument[5] == 0))
        return -EINVAL;
    switch (command) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        return wait_on_futex(process, argument);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_REQUEUE:
        return 0;
    default:
        return -ENOSYS;
    }
}
