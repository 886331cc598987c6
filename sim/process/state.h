/* The state of a process, shared by the families of system calls.
 *
 * As in the kernel, a function that can fail returns a negated errno value. */
#pragma once

#include "sim/process/clock.h"
#include "sim/process/files.h"
#include "sim/process/mappings.h"
#include "sim/process/process.h"
#include "sim/process/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

/* 64-bit little-endian Linux hosts share these numbers, and most structures, with RV64. */
_Static_assert(sizeof(long) == 8 && G_BYTE_ORDER == G_LITTLE_ENDIAN && ENOSYS == 38 &&
                   SIGUSR1 == 10 && RLIMIT_NOFILE == 7,
               "the host's system-call constants differ from the guest's");

/* What the guest is told of itself never comes from the host, which would vary between runs. */
enum { GUEST_PID = 1000, GUEST_PARENT = 1, GUEST_USER = 1000, CLOCK_TICKS_PER_SECOND = 100 };
#define GUEST_NAME "program"
#define GUEST_PATH "/" GUEST_NAME

struct process {
    struct address_space *space;
    struct hart *hart; /* the one that is in the kernel */
    struct process_status status;
    struct mappings mappings;
    struct files files;
    struct journal *journal;
    struct signals signals;
    struct clock clock;
    struct rlimit limits[RLIM_NLIMITS];
    unsigned cores;
    uint64_t random_state;
    char name[16];
};

/* Maps the program's segments, builds the first stack, and points the hart at the entry. */
bool process_load(struct process *process, const struct program *program,
                  const struct process_launch *launch, GError **error);

/* The same sequence in every run. */
void process_random_bytes(struct process *process, uint8_t *to, uint64_t size);

/* Whether a request for a user or group id leaves the guest as it is. */
static inline bool identity_is_kept(uint32_t id)
{
    return id == GUEST_USER || id == UINT32_MAX;
}

static inline int64_t host_result(int64_t result)
{
    return result < 0 ? -errno : result;
}

static inline int copy_in(const struct process *process, uint64_t address, void *to, uint64_t size)
{
    return address_space_read(process->space, address, to, size) ? 0 : -EFAULT;
}

static inline int copy_out(struct process *process, uint64_t address, const void *from,
                           uint64_t size)
{
    return address_space_write(process->space, address, from, size) ? 0 : -EFAULT;
}

/* For results that the guest may decline with a null pointer. */
static inline int copy_out_if_wanted(struct process *process, uint64_t address, const void *from,
                                     uint64_t size)
{
    return address ? copy_out(process, address, from, size) : 0;
}

/* Copies a string with its NUL. When it does not fit, `to` holds as much as does. */
int copy_string_in(const struct process *process, uint64_t address, char *to, size_t capacity);
