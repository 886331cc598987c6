/* The layout of the guest's memory: which ranges are free, and how much is in use.
 *
 * From the bottom: the program, its heap, free space, mappings (placed from the top down), the
 * signal trampoline, a guard gap, and room for the stack. All ranges are page-aligned. */
#pragma once

#include "mem/address_space.h"
#include "sim/process/image.h"

struct process;

#define SIGNAL_TRAMPOLINE MAPPING_CEILING
#define STACK_TOP (SPACE_SIZE - SPACE_PAGE_SIZE)
#define LARGEST_STACK (UINT64_C(4) << 30) /* leaves a guard gap of nearly 2 GB */

struct mappings {
    GTree *holes_by_address; /* the free ranges between the program and the ceiling */
    GTree *holes_by_size;
    GTree *backings; /* see backing.h */
    uint64_t mapped; /* bytes */
    uint64_t most_mapped;
    uint64_t limit;
    uint64_t heap_start;
    uint64_t heap_end; /* the break; not aligned */
    uint64_t stack_bottom;
};

static inline uint64_t page_floor(uint64_t address)
{
    return address & -(uint64_t)SPACE_PAGE_SIZE;
}

static inline uint64_t page_ceiling(uint64_t address)
{
    return page_floor(address + SPACE_PAGE_SIZE - 1);
}

void mappings_init(struct mappings *mappings, uint64_t limit);
/* Opens the space above the loaded program. What lies below stays empty, to catch null pointers. */
void mappings_start_heap(struct mappings *mappings, uint64_t address);
void mappings_destroy(struct mappings *mappings);

/* The top `size` bytes of the smallest hole that has them; 0 if there is none. */
uint64_t mappings_find(const struct mappings *mappings, uint64_t size);
/* Whether any range, however wild, lies within a hole. */
bool mappings_are_free(const struct mappings *mappings, uint64_t address, uint64_t size);
uint64_t mappings_bytes_in(const struct process *process, uint64_t address, uint64_t size);
/* How many more bytes the guest may map. */
uint64_t mappings_room(const struct process *process);

/* Replaces whatever was there. */
int mappings_map(struct process *process, uint64_t address, uint64_t size, unsigned permissions);
int mappings_unmap(struct process *process, uint64_t address, uint64_t size);
/* From a mapped range to a free one. */
void mappings_move(struct process *process, uint64_t from, uint64_t to, uint64_t size);

/* Extends the stack to `size` bytes, or as far as the limits allow. */
void mappings_grow_stack(struct process *process, uint64_t size);

/* The text of /proc/self/maps. */
GString *mappings_describe(const struct process *process);
