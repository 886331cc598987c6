/* One case of the speculation hardware for each name on the command line; each prints what it saw.
 */
#include "threads.h"

#include <fenv.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Long enough for another core to get through its cold misses. */
enum { A_WHILE = 20000, RESTART = 1000 };

static _Alignas(128) volatile union {
    long words[32];
    unsigned char bytes[256];
} shared;
static long *volatile pointer;

/* Threads report their restarts in the thousands. */
static long read_word(void)
{
    long seen = enter(this_core()) * RESTART + shared.words[0];
    commit();
    return seen;
}

static long write_core_number(void)
{
    enter(this_core());
    shared.words[0] = this_core();
    commit();
    return 0;
}

static void start_and_wait(long core, long (*function)(void))
{
    start(core, function);
    pause_for(A_WHILE);
}

static void isolation(void)
{
    start_and_wait(1, write_core_number);
    long before = shared.words[0];
    join(1);
    printf("%ld %ld\n", before, shared.words[0]);
}

static void nearest_predecessor(void)
{
    start(1, write_core_number);
    start(2, write_core_number);
    start_and_wait(4, write_core_number);
    start_and_wait(3, read_word);
    join(1);
    join(2);
    printf("%ld\n", join(3));
}

static void conflict(void)
{
    start_and_wait(1, read_word);
    shared.words[0] = 7;
    printf("%ld\n", join(1));
}

static void conflict_between_threads(void)
{
    start_and_wait(2, read_word);
    start_and_wait(1, write_core_number);
    join(1);
    printf("%ld\n", join(2));
}

static void same_value(void)
{
    shared.words[0] = 7;
    start_and_wait(1, read_word);
    shared.words[0] = 7;
    shared.bytes[8] = 1;
    printf("%ld\n", join(1));
}

static long read_warm_word(void)
{
    (void)shared.words[0];
    pause_for(A_WHILE / 10);
    (void)shared.words[0];
    return read_word();
}

static void l1_hit(void)
{
    start_and_wait(1, read_warm_word);
    shared.words[0] = 7;
    printf("%ld\n", join(1));
}

static long write_byte_then_read_word(void)
{
    long restarts = enter(1);
    shared.bytes[0] = 5;
    long seen = restarts * RESTART + shared.words[0];
    commit();
    return seen;
}

static void partial_store(void)
{
    start_and_wait(1, write_byte_then_read_word);
    shared.bytes[0] = 9; /* hidden by the thread's own store */
    pause_for(A_WHILE);
    shared.bytes[1] = 1;
    printf("%ld\n", join(1));
}

static long idle(void)
{
    return 0;
}

static void squashed_producer(void)
{
    start_and_wait(1, write_core_number);
    start_and_wait(2, read_word);
    start(1, idle);
    receive(1);
    printf("%ld\n", join(2));
}

static long give_up(void)
{
    long attempt = enter(1);
    if (attempt == 0) {
        shared.words[0] = 1;
        discard();
    }
    return attempt;
}

static void discarding(void)
{
    start(1, give_up);
    long attempt = receive(1);
    printf("%ld %ld\n", attempt, shared.words[0]);
}

static long follow_pointer(void)
{
    long seen = enter(1) * RESTART + *pointer;
    commit();
    return seen;
}

static void fault_on_stale_value(void)
{
    static long target = 7;
    start_and_wait(1, follow_pointer);
    pointer = &target;
    printf("%ld\n", join(1));
}

static void true_fault(void)
{
    start_and_wait(1, follow_pointer);
    puts("still running");
    fflush(stdout);
    join(1);
}

static long spin(void)
{
    enter(1);
    shared.words[0] = 1;
    for (;;)
        __asm__ volatile("");
}

static long jump_into_data(void)
{
    enter(1);
    return ((long (*)(void))(uintptr_t)&shared)();
}

static long call_the_system(void)
{
    enter(1);
    return write(STDOUT_FILENO, "leaked\n", 7);
}

static void wrong_threads(void)
{
    start_and_wait(1, spin);
    start_and_wait(1, jump_into_data);
    start_and_wait(1, call_the_system);
    start(1, read_word);
    printf("%ld\n", join(1));
}

static void system_call_write(void)
{
    start_and_wait(1, read_word);
    if (read(STDIN_FILENO, (void *)&shared, 1) == 1)
        printf("%ld\n", join(1));
}

static void unmapping(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    long *page = pointer = mmap(NULL, 4096, PROT_READ | PROT_WRITE, flags, -1, 0);
    *page = 7;
    start_and_wait(1, follow_pointer);
    if (mmap(page, 4096, PROT_READ, flags | MAP_FIXED, -1, 0) == page)
        printf("%ld\n", join(1));
}

static volatile long large[1 << 17];

static long fill_large(void)
{
    enter(1);
    for (long i = 0; i < 1 << 17; i++)
        large[i] = i;
    commit();
    return 0;
}

static void overflow(void)
{
    start(1, fill_large);
    pause_for(100L * A_WHILE);
    long before = large[1];
    join(1);
    long sum = 0;
    for (long i = 0; i < 1 << 17; i++)
        sum += large[i];
    printf("%ld %ld\n", before, sum);
}

static long read_if_asked(void)
{
    long seen = enter(1) * RESTART;
    __asm__ volatile("beqz %1, 1f\n ld %0, 0(%2)\n ld %0, 0(zero)\n 1:"
                     : "+r"(seen)
                     : "r"(pointer), "r"(&shared));
    commit();
    return seen;
}

static void predicated_off(void)
{
    start_and_wait(1, read_if_asked);
    shared.words[0] = 7;
    printf("%ld\n", join(1));
}

static volatile double one = 1, three = 3, zero, quotient;

static long divide_by_zero(void)
{
    enter(1);
    quotient = one / zero;
    commit();
    return 0;
}

static void float_flags(void)
{
    start_and_wait(1, divide_by_zero);
    start_and_wait(1, idle);
    receive(1);
    int after_squash = fetestexcept(FE_DIVBYZERO) != 0;
    start_and_wait(1, divide_by_zero);
    int before_commit = fetestexcept(FE_DIVBYZERO) != 0;
    join(1);
    printf("%d %d %d\n", after_squash, before_commit, fetestexcept(FE_DIVBYZERO) != 0);
}

static long divide_by_three(void)
{
    long restarts = enter(1);
    quotient = one / three;
    commit();
    return restarts;
}

static void rounding_mode(void)
{
    start_and_wait(1, divide_by_three);
    fesetround(FE_UPWARD);
    long restarts = join(1);
    printf("%ld %a\n", restarts, quotient);
}

static long round_upward(void)
{
    pause_for(A_WHILE);
    fesetround(FE_UPWARD);
    pass_token(0);
    return 0;
}

static void rounding_mode_of_core_0(void)
{
    start(1, round_upward);
    long restarts = divide_by_three();
    printf("%ld %a\n", restarts, quotient);
}

static void early_token(void)
{
    start(1, read_warm_word);
    printf("%ld\n", join(1));
}

static void token_out_of_order(void)
{
    start_and_wait(1, write_core_number);
    start_and_wait(2, read_word);
    long seen = join(2);
    join(1);
    printf("%ld %ld\n", seen, shared.words[0]);
}

static long add_up_words(void)
{
    long sum = 0;
    pause_for(A_WHILE);
    for (long i = 0; i < 2000; i++)
        sum = sum * 3 % 1000003 + receive(0);
    return sum;
}

static void full_channel(void)
{
    long sum = 0;
    start(1, add_up_words);
    for (long i = 0; i < 2000; i++) {
        send(1, i);
        sum = sum * 3 % 1000003 + i;
    }
    printf("%d\n", receive(1) == sum);
}

static void deadlock(void)
{
    start(1, read_word);
    receive(1);
}

#define SCENARIO(name) {#name, name}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(isolation),
        SCENARIO(nearest_predecessor),
        SCENARIO(conflict),
        SCENARIO(conflict_between_threads),
        SCENARIO(same_value),
        SCENARIO(l1_hit),
        SCENARIO(partial_store),
        SCENARIO(squashed_producer),
        SCENARIO(discarding),
        SCENARIO(fault_on_stale_value),
        SCENARIO(true_fault),
        SCENARIO(wrong_threads),
        SCENARIO(system_call_write),
        SCENARIO(unmapping),
        SCENARIO(overflow),
        SCENARIO(predicated_off),
        SCENARIO(float_flags),
        SCENARIO(rounding_mode),
        SCENARIO(early_token),
        SCENARIO(token_out_of_order),
        SCENARIO(full_channel),
        SCENARIO(deadlock),
        SCENARIO(rounding_mode_of_core_0),
    };
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
