/* Does the one thing that its argument names. */
#include "show.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile sig_atomic_t rung;

__attribute__((noinline)) static long descend(long depth)
{
    volatile char frame[4000];
    frame[depth % sizeof frame] = 1;
    long below = depth ? descend(depth - 1) : 0;
    return below + frame[depth % sizeof frame];
}

static void recurse(void)
{
    SHOW(descend(5000));
}

static void raise_stack_limit(void)
{
    setrlimit(RLIMIT_STACK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    recurse();
}

__attribute__((noinline)) static void store_wildly(void)
{
    *(volatile long *)8 = 1; /* the wild store */
}

static void lock_twice(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < 2; i++)
        pthread_mutex_lock(&mutex);
}

static void leave_home(void)
{
    closefrom(0);
    mkdir("elsewhere", 0777);
    chdir("elsewhere");
    umask(0777);
}

static void reach_out(void)
{
    SHOW(socket(AF_UNIX, SOCK_STREAM, 0));
    SHOW(fork());
    SHOW(execl("absent", "absent", NULL));
    SHOW(syscall(9999));
}

static void exhaust_memory(void)
{
    static void **volatile blocks;
    int megabytes = 0;
    for (void **block; (block = malloc((1 << 20) - 64)); megabytes++) {
        *block = blocks;
        blocks = block;
    }
    printf("%d\n", megabytes);
}

static void print_for_ever(void)
{
    for (;;)
        puts("y");
}

static void measure_input(void)
{
    SHOW(fseek(stdin, 0, SEEK_END) == 0 ? ftell(stdin) : -1);
}

static void ring(int signal)
{
    rung = signal;
}

static void spin_until_alarm(void)
{
    signal(SIGALRM, ring);
    ualarm(1000, 0);
    while (!rung)
        ;
    SHOW(rung);
}

int main(int count, char **arguments)
{
#define ACTION(name) {#name, name}
    static const struct {
        const char *name;
        void (*act)(void);
    } actions[] = {
        ACTION(recurse),          ACTION(raise_stack_limit), ACTION(store_wildly),
        ACTION(lock_twice),       ACTION(leave_home),        ACTION(reach_out),
        ACTION(exhaust_memory),   ACTION(print_for_ever),    ACTION(measure_input),
        ACTION(spin_until_alarm),
    };
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++)
        if (count == 2 && strcmp(arguments[1], actions[i].name) == 0) {
            actions[i].act();
            return 0;
        }
    return 2;
}
