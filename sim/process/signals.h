/* Signals: what is pending, and delivery to the guest's handlers on RISC-V Linux's own frame. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct process;

enum { SIGNAL_COUNT = 64, HANDLER_DEFAULT = 0, HANDLER_IGNORE = 1 };

/* These three have the guest's layout. */
struct signal_action {
    uint64_t handler;
    uint64_t flags;
    uint64_t mask;
};

struct signal_stack {
    uint64_t base;
    uint32_t flags;
    uint32_t padding;
    uint64_t size;
};

struct signal_info {
    int32_t signal;
    int32_t error;
    int32_t code;
    int32_t padding;
    union {
        struct {
            int32_t pid;
            uint32_t user;
        };
        uint64_t address;
    };
    uint64_t rest[13];
};

struct signals {
    struct signal_action actions[SIGNAL_COUNT + 1];
    struct signal_stack stack;
    GArray *queue; /* of signal_info, oldest first */
    uint64_t pending;
    uint64_t blocked;
    uint64_t lasting_blocked; /* differs from `blocked` while a call waits under its own mask */
    bool restartable;         /* the current call was interrupted, and SA_RESTART may repeat it */
};

static inline uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

static inline uint64_t signals_deliverable(const struct signals *signals)
{
    return signals->pending & ~signals->blocked;
}

void signals_set_mask(struct signals *signals, uint64_t mask);
/* Blocks the guest's set until the current call returns; a null pointer changes nothing. */
int signals_mask_for_call(struct process *process, uint64_t address, uint64_t size);
void signals_set_action(struct signals *signals, int signal, struct signal_action action);

/* The alternate stack as sigaltstack reports it, and its setter. */
struct signal_stack signals_stack(const struct process *process);
int signals_set_stack(struct process *process, struct signal_stack stack);

int signals_send(struct process *process, struct signal_info info);
/* Sends a signal from the process to itself. */
int signals_raise(struct process *process, int signal, int code);
/* Removes the first pending signal of `set`, which must hold one. */
struct signal_info signals_take(struct signals *signals, uint64_t set);

/* Acts on every deliverable signal. `first_argument` is the a0 of a call that may be repeated. */
void signals_deliver(struct process *process, uint64_t first_argument);
/* Delivers a fault, which can be neither blocked nor ignored. */
void signals_force(struct process *process, struct signal_info info);
/* Resumes from the frame at the stack pointer. */
void signals_return(struct process *process);
