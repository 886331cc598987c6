/* Starts functions on other cores, with the speculation instructions and no compiler support. */
#pragma once

#include <stdint.h>

#define SPECULATION(funct7, rd, rs1, rs2) ".insn r 0x0b, 0, " #funct7 ", " rd ", " rs1 ", " rs2

enum { MOST_CORES = 16, STACK_BYTES = 1 << 16 };

static inline long core_count(void)
{
    long count;
    __asm__ volatile(SPECULATION(0, "%0", "x0", "x0") : "=r"(count));
    return count;
}

static inline long this_core(void)
{
    long core;
    __asm__ volatile(SPECULATION(8, "%0", "x0", "x0") : "=r"(core));
    return core;
}

/* Returns the number of restarts, or -1 after a discard. */
static inline long enter(long rank)
{
    long restarts;
    __asm__ volatile(SPECULATION(1, "%0", "%1", "x0") : "=r"(restarts) : "r"(rank) : "memory");
    return restarts;
}

static inline void commit(void)
{
    __asm__ volatile(SPECULATION(2, "x0", "x0", "x0")::: "memory");
}

static inline void discard(void)
{
    __asm__ volatile(SPECULATION(3, "x0", "x0", "x0")::: "memory");
}

static inline void pass_token(long core)
{
    __asm__ volatile(SPECULATION(4, "x0", "%0", "x0")::"r"(1L << core) : "memory");
}

static inline void send(long core, long word)
{
    __asm__ volatile(SPECULATION(6, "x0", "%0", "%1")::"r"(1L << core), "r"(word) : "memory");
}

static inline long receive(long core)
{
    long word;
    __asm__ volatile(SPECULATION(7, "%0", "%1", "x0") : "=r"(word) : "r"(core) : "memory");
    return word;
}

static inline void pause_for(long cycles)
{
    for (long i = 0; i < cycles / 2; i++)
        __asm__ volatile("" ::: "memory");
}

/* Takes a stack and a function from core 0, and sends back what the function returns. */
__attribute__((naked)) static void thread_entry(void)
{
    __asm__(SPECULATION(7, "sp", "x0", "x0") "\n" SPECULATION(
        7, "a0", "x0", "x0") "\n"
                             "jalr a0\n li t0, 1\n" SPECULATION(
                                 6, "x0", "t0", "a0") "\n" SPECULATION(7, "x0", "x0", "x0"));
}

/* Stops whatever `core` was doing. */
static inline void start(long core, long (*function)(void))
{
    static _Alignas(256) char stacks[MOST_CORES][STACK_BYTES];
    __asm__ volatile(SPECULATION(5, "x0", "%0", "%1")::"r"(1L << core), "r"(thread_entry)
                     : "memory");
    send(core, (long)(stacks[core] + STACK_BYTES));
    send(core, (long)function);
}

/* Lets the thread on `core` commit, and returns its result. */
static inline long join(long core)
{
    pass_token(core);
    return receive(core);
}
