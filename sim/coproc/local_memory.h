/* The coprocessor's data memory. Beside each byte is what the running thread may do with it. */
#pragma once

#include "isa/coprocessor.h"
#include "mem/bytes.h"

#include <stdbool.h>

enum byte_state {
    BYTE_CLOSED = 0,
    BYTE_DEFINED = 1,
    BYTE_WRITABLE = 2,
    BYTE_DIRTY = 4 | BYTE_DEFINED | BYTE_WRITABLE,
};

/* Bytes up to the greatest coproc.local_memory have a state, and are closed if they are not there.
 * States lie a fixed way after their bytes, in other sets of the host's caches. */
enum { LOCAL_MEMORY_REACH = 16 << 20, STATES_OFFSET = LOCAL_MEMORY_REACH + 2048 };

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

/* Sets the fault of an access that needed `state`. */
void local_memory_refuse(struct local_memory *memory, uint64_t address, unsigned size,
                         enum byte_state state);

static inline uint64_t in_each_byte(unsigned state, unsigned size)
{
    return state * (UINT64_MAX / UINT8_MAX >> 8 * (sizeof(uint64_t) - size));
}

/* These two take `bytes`, which the interpreter keeps at hand. */
static inline __attribute__((always_inline)) bool
local_memory_allows(const uint8_t *bytes, uint64_t address, unsigned size, enum byte_state state)
{
    return address < LOCAL_MEMORY_REACH &&
           !(in_each_byte(state, size) & ~bytes_read(bytes + STATES_OFFSET + address, size));
}

static inline __attribute__((always_inline)) void
local_memory_write(uint8_t *bytes, uint64_t address, unsigned size, uint64_t value)
{
    bytes_write(bytes + STATES_OFFSET + address, size, in_each_byte(BYTE_DIRTY, size));
    bytes_write(bytes + address, size, value);
}
