/* Carries what a system call wrote for one run over to another run that makes the same call, but
 * whose buffers may lie elsewhere. A write is known by its offset from one of the call's pointers.
 */
#pragma once

#include "isa/hart.h"
#include "mem/address_space.h"

#include <limits.h>

enum { CALL_ARGUMENTS = 6, NO_POINTER = -1 };

/* The arguments, then the buffers of a vector call. */
struct call_pointers {
    unsigned count;
    uint64_t at[CALL_ARGUMENTS + IOV_MAX];
};

/* Before the call in a7 is made. */
void call_pointers_find(struct call_pointers *pointers, const struct hart *hart,
                        const struct address_space *space);

/* The pointer that a write to `address` went through; NO_POINTER if none is near. */
int call_pointers_index(const struct call_pointers *pointers, uint64_t address);

/* Whether the call in a7 writes to a descriptor from the guest's memory. */
bool call_is_output(const struct hart *hart);

bool call_is_signal_return(const struct hart *hart);

/* Gives each readable buffer of an output call to `take`. Returns how many bytes they hold. */
uint64_t call_output(const struct hart *hart, const struct address_space *space,
                     void (*take)(void *context, const uint8_t *bytes, uint64_t size),
                     void *context);
