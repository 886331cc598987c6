/* What C allows and threads must not upset: jumps out of them, frames that grow, variable
 * arguments, computed gotos, cycles with two entries, and assembly. */
#include <alloca.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#define APART __attribute__((noinline)) static

static jmp_buf escape;
static long steps;
static volatile int size = 300;

APART unsigned long work(unsigned long x)
{
    for (int i = 0; i < 80; i++)
        x = (x ^ x >> 5) * 3 + i;
    return x;
}

APART long descend(int depth, unsigned long x)
{
    steps++;
    if (depth == 0 && work(x) % 97 == 0)
        longjmp(escape, 1);
    return depth ? descend(depth - 1, 2 * x) ^ descend(depth - 1, 2 * x + 1) * 3 : (long)x;
}

APART void jumps_out(void)
{
    for (volatile int round = 0; round < 10; round++) {
        if (setjmp(escape) == 0)
            printf("%ld ", descend(6, round));
        printf("%ld\n", steps);
    }
}

APART long grows(int count)
{
    long sum = 0, *last = &sum;
    for (int i = 0; i < count; i++) {
        long *cell = alloca(sizeof *cell * (1 + i % 3));
        *cell = *last % 7 + work(i) % 100;
        last = cell;
    }
    long array[count];
    for (int i = 0; i < count; i++)
        array[i] = work(i + *last) % 1000;
    for (int i = 0; i < count; i++)
        sum += array[count - 1 - i] * i;
    return sum;
}

APART double variadic(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += work(va_arg(arguments, long)) % 100 * va_arg(arguments, double);
    va_end(arguments);
    return sum;
}

APART long interprets(int count)
{
    static void *const volatile operations[] = {&&add, &&mix, &&stop};
    long result = 0;
    for (int i = 0;; i++) {
        goto *operations[i == count ? 2 : work(i) % 2];
    add:
        result += work(result) % 10;
        continue;
    mix:
        result ^= i;
    }
stop:
    result += work(count) % 5;
    for (int i = 0; i < count; i++)
        result += work(i) % 3;
    return result;
}

APART double two_entries(int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        unsigned long x = work(i) % 8;
        if (x % 2)
            goto odd;
        while (x > 0) {
            sum += work(x) % 10 / 3.0;
            x--;
        odd:
            x -= work(x + i) % 2 && x;
        }
    }
    return sum;
}

APART long assembles(int count)
{
    long sum = 0, seed = 1;
    for (int i = 0; i < count; i++) {
        __asm__("slli %0, %1, 1" : "=r"(seed) : "r"(seed % 1001));
        __asm__ volatile("fence" : : : "memory");
        sum += work(seed) % 50;
    }
    return sum;
}

APART unsigned long ends_in_a_jump(unsigned long x)
{
    unsigned long first = work(x);
    __attribute__((musttail)) return work(work(x + 1) + first);
}

int main(void)
{
    jumps_out();
    printf("%ld %g %ld\n", grows(size), variadic(3, 1L, 0.5, 2L, 0.25, 3L, 2.0), interprets(size));
    printf("%a %ld %lu\n", two_entries(size), assembles(size), ends_in_a_jump(size));
    return 0;
}
