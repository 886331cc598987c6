/* The coprocessor's data memory. Beside each byte is what the running thread may do with it. */
#pragma once

#include "isa/coprocessor.h"
#include "mem/bytes.h"

#include <stdbool.h>

enum byte_state { BYTE_CLOSED = 0, BYTE_DEFINED = 1, BYTE_WRITABLE = 2, BYTE_WRITTEN = 4 };

struct local_memory {
    uint8_t *bytes;
    uint8_t *states;
    uint64_t size;
    enum coproc_cause fault; /* of the last access that was refused */
};

void local_memory_init(struct local_memory *memory, uint64_t size);
void local_memory_destroy(struct local_memory *memory);

/* These take ranges inside the memory. */
void local_memory_mark(struct local_memory *memory, uint64_t address, uint64_t size,
                       unsigned state);
/* Moves `address` to the next written byte before `end`, and returns how many follow in a row. */
uint64_t local_memory_next_written(const struct local_memory *memory, uint64_t *address,
                                   uint64_t end);

/* Sets the fault of an access that needed `state`, and returns false. */
bool local_memory_refuse(struct local_memory *memory, uint64_t address, unsigned size,
                         enum byte_state state);

static inline uint64_t in_each_byte(unsigned state, unsigned size)
{
    return state * (UINT64_MAX / UINT8_MAX >> 8 * (sizeof(uint64_t) - size));
}

static inline __attribute__((always_inline)) bool local_memory_allows(struct local_memory *memory,
                                                                      uint64_t address,
                                                                      unsigned size,
                                                                      enum byte_state state)
{
    return __builtin_expect(
               address <= memory->size - size &&
                   !(in_each_byte(state, size) & ~bytes_read(memory->states + address, size)),
               true) ||
           local_memory_refuse(memory, address, size, state);
}

static inline __attribute__((always_inline)) bool
local_memory_load(struct local_memory *memory, uint64_t address, unsigned size, uint64_t *value)
{
    *value = 0;
    if (!local_memory_allows(memory, address, size, BYTE_DEFINED))
        return false;
    *value = bytes_read(memory->bytes + address, size);
    return true;
}

static inline __attribute__((always_inline)) bool
local_memory_store(struct local_memory *memory, uint64_t address, unsigned size, uint64_t value)
{
    if (!local_memory_allows(memory, address, size, BYTE_WRITABLE))
        return false;
    bytes_write(memory->states + address, size,
                in_each_byte(BYTE_DEFINED | BYTE_WRITABLE | BYTE_WRITTEN, size));
    bytes_write(memory->bytes + address, size, value);
    return true;
}
