#include "sim/process/call_pointers.h"

#include "sim/process/calls.h"

#include <string.h>

/* Structures and arrays that a call fills piece by piece are no larger than this. */
enum { NEAR = 1 << 16 };

/* The buffer at `index` of a call that takes a vector of them; false past the last. */
static bool vector_buffer(const struct hart *hart, const struct address_space *space,
                          uint64_t index, struct buffer *buffer)
{
    return index < MIN(hart->reg[REG_A0 + 2], IOV_MAX) &&
           address_space_read(space, hart->reg[REG_A0 + 1] + index * sizeof *buffer, buffer,
                              sizeof *buffer);
}

void call_pointers_find(struct call_pointers *pointers, const struct hart *hart,
                        const struct address_space *space)
{
    memcpy(pointers->at, &hart->reg[REG_A0], CALL_ARGUMENTS * sizeof *pointers->at);
    pointers->count = CALL_ARGUMENTS;
    if (hart->reg[REG_A7] != CALL_readv && hart->reg[REG_A7] != CALL_preadv)
        return;
    for (struct buffer buffer;
         vector_buffer(hart, space, pointers->count - CALL_ARGUMENTS, &buffer);)
        pointers->at[pointers->count++] = buffer.address;
}

/* Registers that a call does not use hold anything, so the first of equals is the one to trust. */
int call_pointers_index(const struct call_pointers *pointers, uint64_t address)
{
    int nearest = NO_POINTER;
    uint64_t distance = NEAR;
    for (unsigned i = pointers->count > CALL_ARGUMENTS ? CALL_ARGUMENTS : 0; i < pointers->count;
         i++) {
        if (pointers->at[i] >= SPACE_PAGE_SIZE && address - pointers->at[i] < distance) {
            distance = address - pointers->at[i];
            nearest = (int)i;
        }
    }
    return nearest;
}

static bool is_vector_output(uint64_t number)
{
    return number == CALL_writev || number == CALL_pwritev;
}

bool call_is_output(const struct hart *hart)
{
    uint64_t number = hart->reg[REG_A7];
    return number == CALL_write || number == CALL_pwrite64 || is_vector_output(number);
}

bool call_is_signal_return(const struct hart *hart)
{
    return hart->reg[REG_A7] == CALL_rt_sigreturn;
}

uint64_t call_output(const struct hart *hart, const struct address_space *space,
                     void (*take)(void *context, const uint8_t *bytes, uint64_t size),
                     void *context)
{
    bool vector = is_vector_output(hart->reg[REG_A7]);
    struct buffer buffer = {hart->reg[REG_A0 + 1], hart->reg[REG_A0 + 2]};
    uint64_t total = 0;
    for (uint64_t i = 0; vector ? vector_buffer(hart, space, i, &buffer) : i == 0; i++) {
        uint64_t size = address_space_extent(space, buffer.address, buffer.size, PAGE_READ);
        if (size)
            take(context, space->base + buffer.address, size);
        total += size;
    }
    return total;
}
