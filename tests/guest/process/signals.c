/* Handlers, masks, the alternate stack, faults that are caught, and interrupted waits. */
#include "show.h"

#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

static char alternate[65536];
static sigjmp_buf recovery;
static int ends[2];
static char *page;

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
    sigaction(signal, &(struct sigaction){.sa_sigaction = handler, .sa_flags = flags | SA_SIGINFO},
              NULL);
}

static void describe(int signal, siginfo_t *info, void *context)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("signal %d, code %d, blocked %d, alternate %d, value %d\n", signal, info->si_code,
           sigismember(&blocked, signal), (size_t)((char *)context - alternate) < sizeof alternate,
           info->si_code == SI_QUEUE ? info->si_value.sival_int : 0);
    fesetround(FE_UPWARD);
}

static void unprotect(int signal, siginfo_t *info, void *context __attribute__((unused)))
{
    printf("signal %d, code %d at %td\n", signal, info->si_code, (char *)info->si_addr - page);
    mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

static void skip_instruction(int signal, siginfo_t *info __attribute__((unused)), void *context)
{
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    machine->__gregs[REG_PC] += 4;
    machine->__gregs[REG_A0] = signal;
}

static void escape(int signal, siginfo_t *info __attribute__((unused)),
                   void *context __attribute__((unused)))
{
    siglongjmp(recovery, signal);
}

static void feed_pipe(int signal __attribute__((unused)), siginfo_t *info __attribute__((unused)),
                      void *context __attribute__((unused)))
{
    write(ends[1], "x", 1);
}

static long overflow(long depth)
{
    volatile char frame[1000];
    frame[depth % sizeof frame] = 1;
    return depth < 0 ? 0 : overflow(depth + 1) * frame[depth % sizeof frame];
}

static void masks(void)
{
    handle(SIGUSR1, describe, 0);
    handle(SIGUSR2, describe, SA_NODEFER | SA_ONSTACK | SA_RESETHAND);
    handle(SIGRTMIN + 2, describe, 0);
    SHOW(raise(SIGUSR1));
    SHOW(fegetround() == FE_TONEAREST);
    SHOW(kill(getpid(), SIGUSR2));
    SHOW(signal(SIGUSR2, SIG_IGN) == SIG_DFL);
    SHOW(raise(SIGUSR2));
    SHOW(signal(SIGKILL, SIG_IGN));

    sigset_t all, none, pending;
    sigfillset(&all);
    sigemptyset(&none);
    sigprocmask(SIG_BLOCK, &all, NULL);
    SHOW(raise(SIGUSR1) | raise(SIGTERM));
    SHOW(sigpending(&pending) + sigismember(&pending, SIGUSR1));
    sigdelset(&pending, SIGUSR1);
    SHOW(sigwaitinfo(&pending, NULL));
    SHOW(sigsuspend(&none));
    for (int value = 1; value <= 2; value++)
        sigqueue(getpid(), SIGRTMIN + 2, (union sigval){.sival_int = value});
    SHOW(sigprocmask(SIG_SETMASK, &none, NULL));
}

static void faults(void)
{
    page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, unprotect, 0);
    *(volatile char *)(page + 5) = 9;
    SHOW(page[5]);

    handle(SIGILL, skip_instruction, 0);
    register long a0 __asm__("a0") = 0;
    __asm__ volatile(".4byte 0xc0001073" : "+r"(a0)); /* unimp */
    SHOW(a0);

    handle(SIGSEGV, escape, SA_ONSTACK);
    for (volatile int round = 0; round < 2; round++)
        if (sigsetjmp(recovery, 1) == 0)
            overflow(0);
        else
            puts("the stack overflowed");
}

static void waits(void)
{
    const struct itimerval soon = {.it_value = {0, 50000}};
    char byte;
    pipe(ends);
    handle(SIGALRM, feed_pipe, SA_RESTART);
    setitimer(ITIMER_REAL, &soon, NULL);
    SHOW(read(ends[0], &byte, 1));

    handle(SIGALRM, describe, 0);
    setitimer(ITIMER_REAL, &soon, NULL);
    SHOW(read(ends[0], &byte, 1));
    struct timespec left;
    setitimer(ITIMER_REAL, &soon, NULL);
    SHOW(nanosleep(&(struct timespec){100, 900000000}, &left));
    SHOW(left.tv_sec);

    handle(SIGPIPE, describe, 0);
    close(ends[0]);
    SHOW(write(ends[1], "x", 1));
}

int main(void)
{
    SHOW(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL));
    masks();
    faults();
    waits();
    fflush(stdout);
    handle(SIGABRT, describe, 0);
    abort();
}
