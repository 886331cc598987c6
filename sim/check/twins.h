/* The memory of a run and of its sequential shadow, and which of it has to be the same in both. */
#pragma once

#include "sim/check/written_bytes.h"
#include "sim/core/chip.h"

struct twins {
    struct chip *real, *shadow;
    struct written_bytes written; /* by either, since they were last compared */
    GArray *runtime_data;         /* of struct address_range: the workers' stacks, and the like */
    uint64_t stack_top, stack_size;
    uint64_t stack_low; /* nothing below it has been written since then */
    const struct function_symbol *saves_registers; /* setjmp, which stores dead ones too */
};

/* False if the program has no symbols to tell the run-time's data by. */
bool twins_init(struct twins *twins, struct chip *real, struct chip *shadow);
void twins_destroy(struct twins *twins);

/* A store by either of them, outside speculation. Frames hold spills, which differ, so of the stack
 * only what another core stored is compared. */
void twins_note_store(struct twins *twins, unsigned core, const struct op *op, uint64_t address,
                      unsigned size);
void twins_note_commit(struct twins *twins, uint64_t address, uint64_t bytes);

/* Whether it lies on the stack of core 0 or in the run-time's own data. */
bool twins_is_private(const struct twins *twins, uint64_t address);

/* Finds the lowest byte that differs, less those below the stack pointer; 0 if there is none. */
uint64_t twins_first_difference(const struct twins *twins, uint64_t stack_pointer);

/* Starts afresh. The shadow gets the real run's dead stack, since a program may copy such bytes as
 * padding; with `everything`, it gets all that either has written. */
void twins_forget(struct twins *twins, uint64_t stack_pointer, bool everything);
