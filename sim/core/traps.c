/* Between the cores and the Linux process. A functional run takes each instruction for a cycle. */
#include "sim/coproc/coprocessor.h"
#include "sim/core/chip.h"
#include "sim/core/speculation.h"
#include "sim/spmt/spmt.h"

/* SystemC's time, in picoseconds, ends soon after this: about 200 days. */
#define LAST_NANOSECOND (UINT64_MAX / 1100)

struct guest_clocks chip_guest_clocks(const struct chip *chip, const struct core *core)
{
    int64_t instructions = (int64_t)(chip->timed && chip->spmt
                                         ? spmt_instructions(chip->spmt)
                                         : core_instructions_so_far(core) - core->counts.squashed);
    const struct guest_clocks *ahead = &chip->sampling.ahead;
    return (struct guest_clocks){(chip->timed ? core->now : instructions) + ahead->cycles,
                                 instructions + ahead->instructions};
}

static int64_t present_cycle(const struct chip *chip, const struct core *core)
{
    return chip_guest_clocks(chip, core).cycles;
}

/* CYCLE_NEVER if no timer is set. */
static int64_t next_expiry(const struct chip *chip)
{
    uint64_t nanoseconds = process_next_alarm(chip->process);
    if (nanoseconds > LAST_NANOSECOND)
        return CYCLE_NEVER;
    unsigned __int128 cycle =
        ((unsigned __int128)nanoseconds * chip->config.clock_mhz + 999) / 1000;
    return (int64_t)MIN(cycle, CYCLE_NEVER);
}

static void expect_alarm(struct chip *chip)
{
    if (chip->timed)
        chip_expect(chip, chip->main, chip->alarm - chip->sampling.ahead.cycles)->kind =
            ARRIVAL_ALARM;
}

/* An alarm that was set for an earlier cycle stays, and sets the next when it rings. */
static void set_alarm(struct chip *chip, int64_t earliest)
{
    int64_t cycle = MAX(next_expiry(chip), earliest);
    if (cycle >= chip->alarm)
        return;
    chip->alarm = cycle;
    expect_alarm(chip);
}

static void drop_alarms(struct chip *chip, struct core *core)
{
    for (struct arrival **link = &core->arrivals; *link;) {
        struct arrival *arrival = *link;
        if (arrival->kind != ARRIVAL_ALARM) {
            link = &arrival->next;
            continue;
        }
        *link = arrival->next;
        chip_recycle(chip, arrival);
        core->next_arrival = core->arrivals ? core->arrivals->cycle : CYCLE_NEVER;
        chip_reschedule(chip, core);
    }
}

struct guest_clocks chip_stop_clocks(struct chip *chip, const struct core *core)
{
    for (unsigned id = 0; id < chip->config.cores; id++)
        drop_alarms(chip, &chip->cores[id]);
    return chip_guest_clocks(chip, core);
}

void chip_restart_clocks(struct chip *chip, const struct core *core, struct guest_clocks clocks)
{
    struct guest_clocks shown = chip_guest_clocks(chip, core);
    chip->sampling.ahead.cycles += clocks.cycles - shown.cycles;
    chip->sampling.ahead.instructions += clocks.instructions - shown.instructions;
    if (chip->alarm != CYCLE_NEVER) {
        chip->alarm = MAX(chip->alarm, clocks.cycles);
        expect_alarm(chip);
    }
}

void chip_ring_alarm(struct chip *chip)
{
    struct core *core = chip->acting;
    int64_t now = present_cycle(chip, core);
    if (now < chip->alarm)
        return;
    chip->alarm = CYCLE_NEVER;
    if (now < next_expiry(chip)) {
        set_alarm(chip, now + 1);
        return;
    }
    if (coprocessor_is_busy(chip->coprocessor)) {
        chip->coprocessor->is_interrupted = true;
        return;
    }
    spmt_end_speculation(chip->spmt, core->now);
    if (core != chip->main) {
        set_alarm(chip, now + 1);
        return;
    }
    if (core->thread->speculative)
        speculation_discard(core, core->now);
    core_interrupt(core);
}

void chip_repeat_alarm(struct chip *chip)
{
    set_alarm(chip, present_cycle(chip, chip->acting) + 1);
}

void chip_enter_process(struct chip *chip, struct core *core, const struct trap *trap)
{
    static const enum outcome outcomes[] = {
        [PROCESS_EXITED] = OUTCOME_EXITED,
        [PROCESS_KILLED] = OUTCOME_FAULTED,
        [PROCESS_DEADLOCKED] = OUTCOME_DEADLOCK,
    };
    int64_t now = present_cycle(chip, core);
    struct process_status status;
    chip->trap_pc = trap->pc;
    if (trap->kind == TRAP_SYSTEM_CALL)
        status = process_system_call(chip->process, &core->hart, chip_nanoseconds(chip, now));
    else if (trap->kind == TRAP_FAULT)
        status = process_fault(chip->process, &core->hart, trap->signal, trap->address);
    else
        status = process_interrupt(chip->process, &core->hart, chip_nanoseconds(chip, now));

    if (status.state == PROCESS_RUNNING)
        set_alarm(chip, now + 1);
    else
        chip_stop(chip, (struct ending){.outcome = outcomes[status.state],
                                        .code = status.code,
                                        .pc = trap->pc,
                                        .has_address = trap->kind == TRAP_FAULT,
                                        .address = trap->address});
}

void chip_trap(struct chip *chip, struct core *core, const struct trap *trap)
{
    if (chip->watcher.trap)
        chip->watcher.trap(chip->watcher.context, core, trap);
    else
        chip_enter_process(chip, core, trap);
}
