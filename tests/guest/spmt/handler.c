/* A fault in the middle of a threaded loop runs a handler, which reads a counter. */
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

enum { ITEMS = 64, BROKEN = 50 };

static long visits;
static const char *volatile names[ITEMS];
static volatile long results[ITEMS];

static void report(int number)
{
    char digits[] = {'0' + visits / 10, '0' + visits % 10, '\n'};
    _exit(write(STDOUT_FILENO, digits, sizeof digits) < 0 ? number : 0);
}

__attribute__((noinline)) static long visit(long x)
{
    visits++;
    for (int i = 0; i < 200; i++)
        x = (x ^ x >> 9) * 33 % 1000003 + i;
    return x;
}

int main(void)
{
    signal(SIGSEGV, report);
    for (int i = 0; i < ITEMS; i++)
        names[i] = i == BROKEN ? NULL : "x";
    for (int i = 0; i < ITEMS; i++) {
        results[i] = visit(i);
        results[i] += *names[i];
    }
    return 1;
}
