/* Calls `measured` three times between idle spells, and leaves it in the way that the argument
 * names. Prints the instructions that `work` took in all, by the guest's own counter. */
#include <setjmp.h>
#include <signal.h>
#include <spmt_roi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { CALLS = 3, WORK = 3000, IDLE = 20000 };

static const char *way;
static jmp_buf landing;
static unsigned long worked, last_cycle, last_instruction;
static long last_nanosecond;
static volatile sig_atomic_t rings;

static unsigned long read_clocks(void)
{
    unsigned long cycle, instruction;
    struct timespec now;
    __asm__ volatile("rdcycle %0\nrdinstret %1" : "=r"(cycle), "=r"(instruction));
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (cycle <= last_cycle || instruction <= last_instruction || now.tv_nsec < last_nanosecond)
        abort();
    last_cycle = cycle;
    last_nanosecond = now.tv_nsec;
    return last_instruction = instruction;
}

static NOINLINE unsigned long spin(int trips)
{
    unsigned long start = read_clocks();
    for (volatile int trip = 0; trip < trips; trip++)
        continue;
    return read_clocks() - start;
}

static NOINLINE void work(void)
{
    worked += spin(WORK);
}

static NOINLINE void leave(int call)
{
    if (strcmp(way, "longjmp") == 0)
        longjmp(landing, 1);
    if (strcmp(way, "exit") == 0 && call == CALLS - 1)
        _exit(dprintf(STDOUT_FILENO, "%lu\n", worked) < 0);
}

static NOINLINE void measured(int call, int depth)
{
    jmp_buf inside;
    if (depth > 0 && strcmp(way, "recursion") == 0)
        measured(call, depth - 1);
    if (!setjmp(inside))
        longjmp(inside, 1);
    work();
    leave(call);
}

static void on_alarm(int signal)
{
    rings += signal == SIGALRM;
}

int main(int argc, char **argv)
{
    way = argv[argc - 1];
    signal(SIGALRM, on_alarm);
    read_clocks();
    long start = last_nanosecond;
    if (strcmp(way, "timer") == 0)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 5}, {0, 5}}, NULL);
    for (volatile int call = 0; call < CALLS; call++) {
        spin(IDLE);
        spmt_roi_begin();
        if (!setjmp(landing))
            measured(call, 2);
        spmt_roi_end();
    }
    spin(IDLE);
    if (strcmp(way, "timer") == 0)
        printf("%d rings in %ld ns\n", rings, last_nanosecond - start);
    printf("%lu\n", worked);
    return 0;
}
