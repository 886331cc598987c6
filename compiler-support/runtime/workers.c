/* The pool of workers, which all loops share: start-up, recovery, and leaving a loop by longjmp. */
#include "compiler-support/runtime/runtime.h"

#include <setjmp.h>

struct spice_pool spmt_pool;

/* The pass defines it, with a stack for each worker. Core N's ends where core N + 1's begins. */
extern char spmt_stacks[];

static _Noreturn void dispatch(void)
{
    for (uint64_t worker = receive(MAIN_CORE);;)
        worker = ((uint64_t (*)(void))worker)();
}

/* The recovery code. A resteer has already dropped the thread's stores and leaves no register worth
 * keeping. */
__attribute__((naked)) static void restart(void)
{
    __asm__(".insn r 0x0b, 0, 8, t0, x0, x0\n" /* spec.self */
            "slli t0, t0, %0\n"
            "lla sp, %1\n"
            "add sp, sp, t0\n"
            "li ra, 0\n"
            "tail %2"
            :
            : "i"(SPICE_STACK_SHIFT), "s"(spmt_stacks), "s"(dispatch));
}

__attribute__((naked)) static void acknowledge_and_restart(void)
{
    __asm__("li t0, %0\n"
            ".insn r 0x0b, 0, 6, x0, t0, x0\n" /* send */
            "tail %1"
            :
            : "i"(1 << MAIN_CORE), "s"(restart));
}

void spmt_recover(uint64_t cores)
{
    resteer(cores, restart);
}

uint64_t spmt_start_workers(uint64_t threads)
{
    if (!spmt_pool.threads) {
        spmt_pool.threads = least(threads, spec_cores());
        spmt_recover(cores_between(1, spmt_pool.threads));
    }
    return spmt_pool.threads;
}

/* `chunk` ran through the chunks before `successor`. The successor may have read their stores, so
 * it gets the token only when they are gone. */
__attribute__((noinline)) void spmt_hand_over(uint64_t chunk, uint64_t successor)
{
    resteer(cores_between(chunk + 1, successor), acknowledge_and_restart);
    for (uint64_t skipped = chunk + 1; skipped < successor; skipped++)
        receive(skipped);
    spec_pass(UINT64_C(1) << successor);
}

static void abandon_invocation(void)
{
    spmt_recover(cores_between(1, spmt_pool.threads));
    spmt_pool.leader = 0;
}

__attribute__((noinline)) void spmt_follow_longjmp(uint64_t chunk)
{
    struct __jmp_buf_tag *target = (struct __jmp_buf_tag *)receive(chunk);
    int value = (int)receive(chunk);
    abandon_invocation();
    siglongjmp(target, value);
}

/* Replaces the program's longjmp. The program goes on with the main thread, so a worker that would
 * jump off its own stack asks that thread to jump instead. */
_Noreturn void spmt_longjmp(sigjmp_buf target, int value)
{
    uintptr_t frame = (uintptr_t)target->__jmpbuf[0].__sp;
    uint64_t core = spmt_pool.leader ? spec_self() : MAIN_CORE;
    if (core != MAIN_CORE && (frame - (uintptr_t)spmt_stacks) >> SPICE_STACK_SHIFT != core - 1) {
        spec_commit();
        send(1 << MAIN_CORE, REPORT_ESCAPED);
        send2(1 << MAIN_CORE, (uint64_t)target, value);
        dispatch();
    }
    if (core == MAIN_CORE && spmt_pool.leader && frame > spmt_pool.leader)
        abandon_invocation();
    siglongjmp(target, value);
}
