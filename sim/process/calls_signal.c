/* System calls on signals. The guest can signal only itself. */
#include "sim/process/calls.h"

enum { SET_SIZE = sizeof(uint64_t) };

static int64_t send_to(struct process *process, int pid, int signal, int code)
{
    return pid == GUEST_PID ? signals_raise(process, signal, code) : -ESRCH;
}

int64_t sys_kill(struct process *process, const uint64_t *argument)
{
    int pid = argument[0];
    bool own_group = pid == 0 || pid == -GUEST_PID;
    return send_to(process, own_group ? GUEST_PID : pid, argument[1], SI_USER);
}

int64_t sys_tkill(struct process *process, const uint64_t *argument)
{
    return send_to(process, argument[0], argument[1], SI_TKILL);
}

int64_t sys_tgkill(struct process *process, const uint64_t *argument)
{
    return (int)argument[0] == GUEST_PID ? sys_tkill(process, argument + 1) : -ESRCH;
}

int64_t sys_rt_sigqueueinfo(struct process *process, const uint64_t *argument)
{
    struct signal_info info;
    if (copy_in(process, argument[2], &info, sizeof info))
        return -EFAULT;
    info.signal = argument[1];
    return (int)argument[0] == GUEST_PID ? signals_send(process, info) : -ESRCH;
}

int64_t sys_sigaltstack(struct process *process, const uint64_t *argument)
{
    struct signal_stack old = signals_stack(process), stack;
    if (argument[0]) {
        if (copy_in(process, argument[0], &stack, sizeof stack))
            return -EFAULT;
        int failure = signals_set_stack(process, stack);
        if (failure)
            return failure;
    }
    return copy_out_if_wanted(process, argument[1], &old, sizeof old);
}

int64_t sys_rt_sigaction(struct process *process, const uint64_t *argument)
{
    int signal = argument[0];
    if (argument[3] != SET_SIZE || signal < 1 || signal > SIGNAL_COUNT ||
        (argument[1] && (signal == SIGKILL || signal == SIGSTOP)))
        return -EINVAL;
    struct signal_action old = process->signals.actions[signal], action;
    if (argument[1]) {
        if (copy_in(process, argument[1], &action, sizeof action))
            return -EFAULT;
        signals_set_action(&process->signals, signal, action);
    }
    return copy_out_if_wanted(process, argument[2], &old, sizeof old);
}

int64_t sys_rt_sigprocmask(struct process *process, const uint64_t *argument)
{
    uint64_t old = process->signals.blocked, set;
    if (argument[3] != SET_SIZE)
        return -EINVAL;
    if (argument[1]) {
        if (copy_in(process, argument[1], &set, sizeof set))
            return -EFAULT;
        const uint64_t masks[] = {
            [SIG_BLOCK] = old | set, [SIG_UNBLOCK] = old & ~set, [SIG_SETMASK] = set};
        unsigned how = argument[0];
        if (how >= G_N_ELEMENTS(masks))
            return -EINVAL;
        signals_set_mask(&process->signals, masks[how]);
    }
    return copy_out_if_wanted(process, argument[2], &old, sizeof old);
}

int64_t sys_rt_sigpending(struct process *process, const uint64_t *argument)
{
    if (argument[1] > SET_SIZE)
        return -EINVAL;
    return copy_out(process, argument[0], &process->signals.pending, argument[1]);
}

int64_t sys_rt_sigsuspend(struct process *process, const uint64_t *argument)
{
    int failure = argument[0] ? signals_mask_for_call(process, argument[0], argument[1]) : -EFAULT;
    return failure ? failure : clock_wait(process, NEVER);
}

int64_t sys_rt_sigtimedwait(struct process *process, const uint64_t *argument)
{
    struct signals *signals = &process->signals;
    uint64_t set, deadline;
    if (argument[3] != SET_SIZE)
        return -EINVAL;
    if (copy_in(process, argument[0], &set, sizeof set))
        return -EFAULT;
    int failure = clock_deadline_in(process, argument[2], &deadline);
    if (failure)
        return failure;
    signals->blocked &= ~set;
    failure = clock_wait(process, deadline);
    signals->blocked = signals->lasting_blocked;
    if (!(signals->pending & set))
        return failure ? failure : -EAGAIN;
    struct signal_info info = signals_take(signals, set);
    return copy_out_if_wanted(process, argument[1], &info, sizeof info) ? -EFAULT : info.signal;
}

int64_t sys_rt_sigreturn(struct process *process, const uint64_t *argument G_GNUC_UNUSED)
{
    signals_return(process);
    return process->hart->reg[REG_A0];
}
