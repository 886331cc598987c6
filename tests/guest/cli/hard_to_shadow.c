/* Does what a second copy of it could not do for itself, and prints the results. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/time.h>
#include <time.h>

static volatile sig_atomic_t rung;
static sigjmp_buf recovery;

static void on_alarm(int signal)
{
    rung = signal;
}

static void on_fault(int signal)
{
    siglongjmp(recovery, signal); /* NOLINT(bugprone-signal-handler): the fault is synchronous */
}

int main(void)
{
    unsigned long cycle, noise = 0;
    struct timespec now;
    __asm__ volatile("rdcycle %0" : "=r"(cycle));
    clock_gettime(CLOCK_MONOTONIC, &now);
    long taken = getrandom(&noise, sizeof noise, 0);
    printf("%lu %ld %ld %lx\n", cycle, now.tv_nsec, taken, noise);
    fflush(stdout);

    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50}, NULL);
    static volatile long spins;
    while (!rung)
        spins++;

    volatile char *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page[0] = 1;
    page = mremap((void *)page, 4096, 1 << 20, MREMAP_MAYMOVE);
    int moved = page[0];
    madvise((void *)page, 4096, MADV_DONTNEED);
    int discarded = page[0];
    page[0] = 2;
    mprotect((void *)page, 4096, PROT_READ);
    signal(SIGSEGV, on_fault);
    if (!sigsetjmp(recovery, 1))
        page[0] = 3;
    printf("%ld %d %d %d\n", spins, moved, discarded, page[0]);
    return 0;
}
