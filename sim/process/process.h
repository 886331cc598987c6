/* A Linux process: its image, descriptors, signals and system calls. */
#pragma once

#include "isa/hart.h"
#include "mem/address_space.h"
#include "sim/process/program.h"

struct process;

struct process_launch {
    char *const *arguments;   /* NULL-terminated; the first is the program's path */
    char *const *environment; /* NULL-terminated NAME=VALUE strings */
    uint64_t stack_size;
    uint64_t memory_limit; /* bytes that the guest may have mapped */
    unsigned cores;
};

enum process_state { PROCESS_RUNNING, PROCESS_EXITED, PROCESS_KILLED, PROCESS_DEADLOCKED };

struct process_status {
    enum process_state state;
    int code; /* the exit status, or the signal that killed it */
};

/* Loads `program` into the empty `space`, and sets `hart` to run its first instruction. */
struct process *process_start(struct program *program, const struct process_launch *launch,
                              struct address_space *space, struct hart *hart, GError **error);
void process_free(struct process *process);

/* Makes the call in a7. On entry hart->pc is past the ecall; a signal handler may change it.
 * Guest clocks derive from `nanoseconds`, the simulated time since the start. */
struct process_status process_system_call(struct process *process, struct hart *hart,
                                          uint64_t nanoseconds);

/* Raises `signal` for the instruction at hart->pc: enters the guest's handler, or kills it. */
struct process_status process_fault(struct process *process, struct hart *hart, int signal,
                                    uint64_t address);
