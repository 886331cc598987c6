#include "tests/unit/process/fixture.h"

#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#define HANDLER (CODE_ADDRESS + 16)

static void handle(struct guest *guest, int signal)
{
    assert_int_equal(CALL(NR_SIGACTION, signal, WORDS(HANDLER, 0, 0), 0, 8), 0);
}

static uint64_t seconds_on(struct guest *guest, int clock)
{
    assert_int_equal(CALL(NR_CLOCK_GETTIME, clock, DATA_ADDRESS), 0);
    return guest_word(guest, DATA_ADDRESS);
}

static void assert_killed(struct process_status status, int signal)
{
    assert_int_equal(status.state, PROCESS_KILLED);
    assert_int_equal(status.code, signal);
}

GUEST_TEST(returning_from_a_handler_restores_every_register)
{
    struct hart *hart = &guest->hart;
    handle(guest, SIGSEGV);
    for (unsigned i = REG_GP; i < REG_COUNT; i++)
        hart->reg[i] = -UINT64_C(0x0101010101) * i;
    hart->frm = 3;
    hart->fflags = 0x15;
    struct hart before = *hart;

    assert_int_equal(process_fault(guest->process, hart, SIGSEGV, 0x48).state, PROCESS_RUNNING);
    assert_int_equal(hart->pc, HANDLER);
    assert_int_equal(guest_word(guest, hart->reg[REG_A0 + 1] + 16), 0x48); /* si_addr */
    /* li a7, 139; ecall */
    assert_int_equal(guest_word(guest, hart->reg[REG_RA]), UINT64_C(0x0000007308b00893));

    *hart = (struct hart){.reg[REG_SP] = hart->reg[REG_SP]};
    CALL(NR_SIGRETURN, 0);
    assert_memory_equal(hart, &before, sizeof before);
}

GUEST_TEST(a_fault_in_its_own_handler_kills)
{
    handle(guest, SIGSEGV);
    process_fault(guest->process, &guest->hart, SIGSEGV, 0);
    assert_killed(process_fault(guest->process, &guest->hart, SIGSEGV, 0), SIGSEGV);
}

GUEST_TEST(a_signal_without_room_for_its_frame_kills)
{
    handle(guest, SIGUSR1);
    handle(guest, SIGSEGV);
    guest->hart.reg[REG_SP] = 8;
    CALL(NR_KILL, 0, SIGUSR1);
    assert_killed(guest->status, SIGSEGV);
}

GUEST_TEST(a_blocked_signal_kills_once_it_is_unblocked)
{
    CALL(NR_SIGPROCMASK, SIG_SETMASK, WORDS(UINT64_MAX), 0, 8);
    assert_int_equal(CALL(NR_KILL, 0, SIGTERM), 0);
    assert_int_equal(guest->status.state, PROCESS_RUNNING);
    CALL(NR_SIGPROCMASK, SIG_SETMASK, WORDS(0), 0, 8);
    assert_killed(guest->status, SIGTERM);
}

GUEST_TEST(no_other_process_exists)
{
    assert_int_equal(CALL(NR_KILL, 4242, 0), -ESRCH);
}

GUEST_TEST(sleeping_moves_the_wall_clock_but_not_the_processor_clock)
{
    guest->nanoseconds = UINT64_C(2000000000);
    uint64_t start = seconds_on(guest, CLOCK_REALTIME);
    assert_int_equal(CALL(NR_NANOSLEEP, WORDS(86400, 0), 0), 0);
    assert_int_equal(seconds_on(guest, CLOCK_REALTIME) - start, 86400);
    assert_int_equal(seconds_on(guest, CLOCK_PROCESS_CPUTIME_ID), 2);
}

GUEST_TEST(an_alarm_is_due_sooner_by_the_time_slept)
{
    handle(guest, SIGALRM);
    assert_int_equal(process_next_alarm(guest->process), UINT64_MAX);
    CALL(NR_SETITIMER, ITIMER_REAL, WORDS(0, 0, 0, 5), 0);
    CALL(NR_NANOSLEEP, WORDS(0, 2000), 0);
    assert_int_equal(process_next_alarm(guest->process), 3000);
    process_interrupt(guest->process, &guest->hart, 2999);
    assert_int_equal(guest->hart.pc, CODE_ADDRESS);
    process_interrupt(guest->process, &guest->hart, 3000);
    assert_int_equal(guest->hart.pc, HANDLER);
}

GUEST_TEST(a_futex_wait_ends_by_value_or_timeout_or_never)
{
    uint64_t word = WORDS(7);
    assert_int_equal(CALL(NR_FUTEX, word, FUTEX_WAIT_PRIVATE, 8, 0), -EAGAIN);
    assert_int_equal(CALL(NR_FUTEX, word, FUTEX_WAIT_PRIVATE, 7, WORDS(3, 0)), -ETIMEDOUT);
    assert_int_equal(seconds_on(guest, CLOCK_MONOTONIC), 3);
    CALL(NR_FUTEX, word, FUTEX_WAIT_PRIVATE, 7, 0);
    assert_int_equal(guest->status.state, PROCESS_DEADLOCKED);
}

GUEST_TEST(the_exit_status_is_the_low_byte)
{
    CALL(NR_EXIT_GROUP, 0x1234);
    assert_int_equal(guest->status.state, PROCESS_EXITED);
    assert_int_equal(guest->status.code, 0x34);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_GUEST(returning_from_a_handler_restores_every_register),
        WITH_GUEST(a_fault_in_its_own_handler_kills),
        WITH_GUEST(a_signal_without_room_for_its_frame_kills),
        WITH_GUEST(a_blocked_signal_kills_once_it_is_unblocked),
        WITH_GUEST(no_other_process_exists),
        WITH_GUEST(sleeping_moves_the_wall_clock_but_not_the_processor_clock),
        WITH_GUEST(an_alarm_is_due_sooner_by_the_time_slept),
        WITH_GUEST(a_futex_wait_ends_by_value_or_timeout_or_never),
        WITH_GUEST(the_exit_status_is_the_low_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
