#include "sim/coproc/local_memory.h"

#include <glib.h>

void local_memory_init(struct local_memory *memory, uint64_t size)
{
    uint8_t *bytes = g_malloc0(STATES_OFFSET + LOCAL_MEMORY_REACH + sizeof(uint64_t));
    *memory = (struct local_memory){bytes, bytes + STATES_OFFSET, size, COPROC_DONE};
}

void local_memory_destroy(struct local_memory *memory)
{
    g_free(memory->bytes);
}

void local_memory_mark(struct local_memory *memory, uint64_t address, uint64_t size, unsigned state)
{
    memset(memory->states + address, (int)state, size);
}

uint64_t local_memory_next_written(const struct local_memory *memory, uint64_t *address,
                                   uint64_t end)
{
    enum { WORD = sizeof(uint64_t) };
    const uint8_t *first = memchr(memory->states + *address, BYTE_DIRTY, end - *address);
    if (!first)
        return 0;
    uint64_t past = *address = first - memory->states;
    while (past + WORD <= end &&
           bytes_read(memory->states + past, WORD) == in_each_byte(BYTE_DIRTY, WORD))
        past += WORD;
    while (past < end && memory->states[past] == BYTE_DIRTY)
        past++;
    return past - *address;
}

void local_memory_refuse(struct local_memory *memory, uint64_t address, unsigned size,
                         enum byte_state state)
{
    if (address > memory->size - size || memchr(memory->states + address, BYTE_CLOSED, size))
        memory->fault = COPROC_BOUNDS;
    else
        memory->fault = state == BYTE_WRITABLE ? COPROC_READ_ONLY : COPROC_UNDEFINED;
}
