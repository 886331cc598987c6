/* A Linux process: its image, descriptors, signals and system calls. */
#pragma once

#include "isa/hart.h"
#include "mem/address_space.h"
#include "sim/process/program.h"

struct journal;
struct process;

struct process_launch {
    char *const *arguments; /* NULL-terminated; the first, the program's path, is not shown to it */
    char *const *environment; /* NULL-terminated NAME=VALUE strings */
    uint64_t stack_size;
    uint64_t memory_limit; /* bytes that the guest may have mapped, besides its stack */
    unsigned cores;
    const int *streams; /* host descriptors for the guest's 0, 1 and 2; NULL for the simulator's */
};

enum process_state { PROCESS_RUNNING, PROCESS_EXITED, PROCESS_KILLED, PROCESS_DEADLOCKED };

struct process_status {
    enum process_state state;
    int code; /* the exit status, or the signal that killed it */
};

/* Loads `program` into the empty `space`, and sets `hart` to run its first instruction.
 * From here on the host process ignores SIGPIPE and SIGXFSZ, which a guest could provoke. */
struct process *process_start(struct program *program, const struct process_launch *launch,
                              struct address_space *space, struct hart *hart, GError **error);
/* Writes shared file mappings back, so call it before the space is destroyed. */
void process_free(struct process *process);

/* From here on, calls on files are recorded in the journal, or replayed from it. */
void process_use_journal(struct process *process, struct journal *journal);

/* Makes the call in a7. On entry hart->pc is past the ecall; a signal handler may change it.
 * Guest clocks derive from `nanoseconds`, the simulated time since the start. */
struct process_status process_system_call(struct process *process, struct hart *hart,
                                          uint64_t nanoseconds);

/* Raises `signal` for the instruction at hart->pc: enters the guest's handler, or kills it. */
struct process_status process_fault(struct process *process, struct hart *hart, int signal,
                                    uint64_t address);

/* The simulated time at which a timer of the guest's next expires, or UINT64_MAX. Only the calls
 * in this file change it. */
uint64_t process_next_alarm(const struct process *process);

/* Delivers the signals of expired timers before the instruction at hart->pc. */
struct process_status process_interrupt(struct process *process, struct hart *hart,
                                        uint64_t nanoseconds);
