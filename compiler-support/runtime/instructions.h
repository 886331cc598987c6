/* The speculation instructions of docs/instructions.md. */
#pragma once

#include <stdint.h>

#define SPICE_INLINE static inline __attribute__((always_inline))

SPICE_INLINE uint64_t spec_cores(void)
{
    uint64_t cores;
    __asm__ volatile(".insn r 0x0b, 0, 0, %0, x0, x0" : "=r"(cores));
    return cores;
}

SPICE_INLINE uint64_t spec_self(void)
{
    uint64_t core;
    __asm__ volatile(".insn r 0x0b, 0, 8, %0, x0, x0" : "=r"(core));
    return core;
}

/* A squash restores registers and stack alike, so to the compiler this returns only once. */
SPICE_INLINE void spec_enter(uint64_t rank)
{
    __asm__ volatile(".insn r 0x0b, 0, 1, x0, %0, x0" : : "r"(rank) : "memory");
}

SPICE_INLINE void spec_commit(void)
{
    __asm__ volatile(".insn r 0x0b, 0, 2, x0, x0, x0" : : : "memory");
}

SPICE_INLINE void spec_pass(uint64_t cores)
{
    __asm__ volatile(".insn r 0x0b, 0, 4, x0, %0, x0" : : "r"(cores) : "memory");
}

SPICE_INLINE void resteer(uint64_t cores, void (*target)(void))
{
    __asm__ volatile(".insn r 0x0b, 0, 5, x0, %0, %1" : : "r"(cores), "r"(target) : "memory");
}

SPICE_INLINE void send(uint64_t cores, uint64_t word)
{
    __asm__ volatile(".insn r 0x0b, 0, 6, x0, %0, %1" : : "r"(cores), "r"(word) : "memory");
}

SPICE_INLINE void send2(uint64_t cores, uint64_t first, uint64_t second)
{
    __asm__ volatile(".insn r4 0x0b, 1, 0, x0, %0, %1, %2"
                     :
                     : "r"(cores), "r"(first), "r"(second)
                     : "memory");
}

SPICE_INLINE uint64_t receive(uint64_t core)
{
    uint64_t word;
    __asm__ volatile(".insn r 0x0b, 0, 7, %0, %1, x0" : "=r"(word) : "r"(core) : "memory");
    return word;
}

SPICE_INLINE uint64_t read_cycle(void)
{
    uint64_t cycle;
    __asm__ volatile("rdcycle %0" : "=r"(cycle));
    return cycle;
}

SPICE_INLINE uintptr_t stack_pointer(void)
{
    uintptr_t address;
    __asm__ volatile("mv %0, sp" : "=r"(address));
    return address;
}
