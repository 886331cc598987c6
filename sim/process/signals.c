#include "sim/process/state.h"

#include <string.h>

enum { FIRST_REAL_TIME = 32, SMALLEST_STACK = 2048, ECALL_SIZE = 4, FRM_SHIFT = 5 };

#define STACK_AUTODISARM (UINT32_C(1) << 31)

/* The kernel's rt_sigframe. Unwinders and handlers that edit their context rely on this layout. */
struct signal_frame {
    struct signal_info info;
    uint64_t flags; /* the ucontext_t starts here */
    uint64_t link;
    struct signal_stack stack;
    uint64_t mask;
    uint64_t unused[16];
    uint64_t reg[REG_COUNT]; /* with the pc in place of x0 */
    uint32_t fcsr;
    uint32_t reserved[67];
};

_Static_assert(sizeof(struct signal_frame) == 1088, "siginfo_t and ucontext_t");

static uint64_t blockable(uint64_t mask)
{
    return mask & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
}

static bool is_ignored(const struct signals *signals, int signal)
{
    uint64_t handler = signals->actions[signal].handler;
    bool harmless =
        signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH;
    return handler == HANDLER_IGNORE || (handler == HANDLER_DEFAULT && harmless);
}

void signals_set_mask(struct signals *signals, uint64_t mask)
{
    signals->blocked = signals->lasting_blocked = blockable(mask);
}

int signals_mask_for_call(struct process *process, uint64_t address, uint64_t size)
{
    struct signals *signals = &process->signals;
    uint64_t mask;
    if (!address)
        return 0;
    if (size != sizeof mask)
        return -EINVAL;
    if (copy_in(process, address, &mask, sizeof mask))
        return -EFAULT;
    signals->blocked = blockable(mask);
    /* An ignored signal that this uncovers must not end the wait. */
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        while (is_ignored(signals, signal) && (signals_deliverable(signals) & signal_bit(signal)))
            signals_take(signals, signal_bit(signal));
    return 0;
}

void signals_set_action(struct signals *signals, int signal, struct signal_action action)
{
    action.mask = blockable(action.mask);
    signals->actions[signal] = action;
    while (is_ignored(signals, signal) && (signals->pending & signal_bit(signal)))
        signals_take(signals, signal_bit(signal));
}

static bool on_alternate_stack(const struct process *process)
{
    const struct signal_stack *stack = &process->signals.stack;
    return !(stack->flags & STACK_AUTODISARM) &&
           process->hart->reg[REG_SP] - stack->base - 1 < stack->size;
}

struct signal_stack signals_stack(const struct process *process)
{
    struct signal_stack stack = process->signals.stack;
    stack.flags |= stack.size == 0 ? SS_DISABLE : on_alternate_stack(process) ? SS_ONSTACK : 0;
    return stack;
}

int signals_set_stack(struct process *process, struct signal_stack stack)
{
    uint32_t mode = stack.flags & ~STACK_AUTODISARM;
    if (on_alternate_stack(process))
        return -EPERM;
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode == SS_DISABLE)
        stack.base = stack.size = 0;
    else if (stack.size < SMALLEST_STACK)
        return -ENOMEM;
    process->signals.stack = (struct signal_stack){
        .base = stack.base, .flags = stack.flags & STACK_AUTODISARM, .size = stack.size};
    return 0;
}

int signals_send(struct process *process, struct signal_info info)
{
    struct signals *signals = &process->signals;
    if (info.signal < 0 || info.signal > SIGNAL_COUNT)
        return -EINVAL;
    if (info.signal == 0)
        return 0;
    uint64_t bit = signal_bit(info.signal);
    if (is_ignored(signals, info.signal) && !(signals->blocked & bit))
        return 0;
    if (info.signal < FIRST_REAL_TIME && (signals->pending & bit))
        return 0;
    if (info.signal >= FIRST_REAL_TIME &&
        signals->queue->len >= process->limits[RLIMIT_SIGPENDING].rlim_cur)
        return -EAGAIN;
    g_array_append_val(signals->queue, info);
    signals->pending |= bit;
    return 0;
}

int signals_raise(struct process *process, int signal, int code)
{
    return signals_send(
        process,
        (struct signal_info){.signal = signal, .code = code, .pid = GUEST_PID, .user = GUEST_USER});
}

struct signal_info signals_take(struct signals *signals, uint64_t set)
{
    const struct signal_info *queue = (struct signal_info *)signals->queue->data;
    int signal = __builtin_ctzll(signals->pending & set) + 1;
    unsigned index = 0;
    while (queue[index].signal != signal)
        index++;
    struct signal_info info = queue[index];
    g_array_remove_index(signals->queue, index);
    signals->pending = 0;
    for (unsigned i = 0; i < signals->queue->len; i++)
        signals->pending |= signal_bit(queue[i].signal);
    return info;
}

static void fail_on_frame(struct process *process)
{
    signals_force(process, (struct signal_info){.signal = SIGSEGV, .code = SI_KERNEL});
}

static bool enter_handler(struct process *process, struct signal_info info)
{
    struct signals *signals = &process->signals;
    struct signal_action *action = &signals->actions[info.signal];
    struct hart *hart = process->hart;
    struct signal_frame frame = {
        .info = info,
        .stack = signals_stack(process),
        .mask = signals->lasting_blocked,
        .fcsr = hart->frm << FRM_SHIFT | hart->fflags,
    };
    memcpy(frame.reg, hart->reg, sizeof frame.reg);
    frame.reg[0] = hart->pc;

    uint64_t top = hart->reg[REG_SP];
    if ((frame.stack.flags & SS_ONSTACK) && top - frame.stack.base <= sizeof frame)
        return false;
    if ((action->flags & SA_ONSTACK) && !(frame.stack.flags & (SS_DISABLE | SS_ONSTACK)))
        top = frame.stack.base + frame.stack.size;
    uint64_t address = (top - sizeof frame) & ~UINT64_C(15);
    if (copy_out(process, address, &frame, sizeof frame))
        return false;

    hart->pc = action->handler & ~UINT64_C(1);
    hart->reg[REG_RA] = SIGNAL_TRAMPOLINE;
    hart->reg[REG_SP] = address;
    hart->reg[REG_A0] = info.signal;
    hart->reg[REG_A0 + 1] = address;
    hart->reg[REG_A0 + 2] = address + offsetof(struct signal_frame, flags);
    signals_set_mask(signals, signals->blocked | action->mask |
                                  (action->flags & SA_NODEFER ? 0 : signal_bit(info.signal)));
    if (action->flags & SA_RESETHAND)
        action->handler = HANDLER_DEFAULT;
    if (signals->stack.flags & STACK_AUTODISARM)
        signals->stack = (struct signal_stack){0};
    return true;
}

static void act_on(struct process *process, struct signal_info info)
{
    int signal = info.signal;
    if (process->signals.actions[signal].handler == HANDLER_DEFAULT) {
        /* No other process could continue one that has stopped. */
        bool stops = signal >= SIGSTOP && signal <= SIGTTOU;
        process->status =
            (struct process_status){stops ? PROCESS_DEADLOCKED : PROCESS_KILLED, signal};
    } else if (!enter_handler(process, info)) {
        if (signal == SIGSEGV)
            process->status = (struct process_status){PROCESS_KILLED, SIGSEGV};
        else
            fail_on_frame(process);
    }
}

void signals_force(struct process *process, struct signal_info info)
{
    struct signals *signals = &process->signals;
    if (is_ignored(signals, info.signal) || (signals->blocked & signal_bit(info.signal)))
        signals->actions[info.signal].handler = HANDLER_DEFAULT;
    act_on(process, info);
}

void signals_deliver(struct process *process, uint64_t first_argument)
{
    struct signals *signals = &process->signals;
    while (process->status.state == PROCESS_RUNNING && signals_deliverable(signals)) {
        struct signal_info info = signals_take(signals, ~signals->blocked);
        if (is_ignored(signals, info.signal))
            continue;
        if (signals->restartable && (signals->actions[info.signal].flags & SA_RESTART)) {
            process->hart->pc -= ECALL_SIZE;
            process->hart->reg[REG_A0] = first_argument;
        }
        signals->restartable = false;
        act_on(process, info);
    }
    signals->restartable = false;
    signals->blocked = signals->lasting_blocked;
}

void signals_return(struct process *process)
{
    struct hart *hart = process->hart;
    struct signal_frame frame;
    if (copy_in(process, hart->reg[REG_SP], &frame, sizeof frame)) {
        fail_on_frame(process);
        return;
    }
    memcpy(hart->reg, frame.reg, sizeof frame.reg);
    hart->reg[REG_ZERO] = 0;
    hart->pc = frame.reg[0] & ~UINT64_C(1);
    hart->fflags = frame.fcsr & ((1 << FRM_SHIFT) - 1);
    hart->frm = frame.fcsr >> FRM_SHIFT & 7;
    signals_set_mask(&process->signals, frame.mask);
    signals_set_stack(process, frame.stack);
}
