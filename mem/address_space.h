/* The guest's memory: committed data lives here once, and caches model only its timing.
 *
 * Guest address A is host address `base + A`. A byte for each page holds its permissions, so an
 * access is one table look-up and one host access. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPACE_SIZE (UINT64_C(1) << 38) /* the user half of Sv39 */

enum { SPACE_PAGE_SHIFT = 12, SPACE_PAGE_SIZE = 1 << SPACE_PAGE_SHIFT };

enum page_flags {
    PAGE_READ = 1,
    PAGE_WRITE = 2,
    PAGE_EXECUTE = 4,
    PAGE_MAPPED = 8,
    /* This page and the next both allow the access, so one that starts here cannot fault. */
    PAGE_READ_ACROSS = 16,
    PAGE_WRITE_ACROSS = 32,
};

enum space_change {
    SPACE_WRITTEN,       /* through address_space_write or address_space_written */
    SPACE_REMAPPED,      /* mapped pages were unmapped, replaced, moved, zeroed or protected */
    SPACE_CODE_REMAPPED, /* the same, and some of them were executable */
};

/* Told after each change that no store instruction made. */
typedef void space_observer(void *context, enum space_change change, uint64_t address,
                            uint64_t size);

struct address_space {
    uint8_t *base;
    uint8_t *pages;  /* page_flags for each page */
    uint8_t *mirror; /* the base of a space that has the same mappings, or NULL */
    space_observer *observer;
    void *observer_context;
};

/* False, with errno set, if the host refuses the reservation. */
bool address_space_init(struct address_space *space);
void address_space_destroy(struct address_space *space);

/* Makes `copy` share the mappings of `space`, and lose its contents wherever that does. NULL ends
 * it. */
void address_space_mirror(struct address_space *space, struct address_space *copy);

/* These take page-aligned ranges inside the space. `map` gives zeroed pages. */
void address_space_map(struct address_space *space, uint64_t address, uint64_t size,
                       unsigned permissions);
void address_space_unmap(struct address_space *space, uint64_t address, uint64_t size);
void address_space_protect(struct address_space *space, uint64_t address, uint64_t size,
                           unsigned permissions);
/* Zeroes pages, keeps their permissions, and gives their memory back to the host. */
void address_space_zero(struct address_space *space, uint64_t address, uint64_t size);
/* Moves mapped pages, with their permissions, to an unmapped range. */
void address_space_move(struct address_space *space, uint64_t from, uint64_t to, uint64_t size);

/* How many bytes from the start of any range, however wild, have all of `flags`. */
uint64_t address_space_extent(const struct address_space *space, uint64_t address, uint64_t size,
                              unsigned flags);

/* Whether every byte of any range, however wild, has all of `flags`. */
bool address_space_allows(const struct address_space *space, uint64_t address, uint64_t size,
                          unsigned flags);

/* Checked copies; false if the guest may not make the access. */
bool address_space_read(const struct address_space *space, uint64_t address, void *to,
                        uint64_t size);
bool address_space_write(struct address_space *space, uint64_t address, const void *from,
                         uint64_t size);

/* Reports bytes that were written through `base`. */
void address_space_written(struct address_space *space, uint64_t address, uint64_t size);
/* Reports that instructions decoded from the range may be stale. */
void address_space_code_changed(struct address_space *space, uint64_t address, uint64_t size);

static inline bool address_space_page_has(const struct address_space *space, uint64_t address,
                                          enum page_flags flag)
{
    return address < SPACE_SIZE && (space->pages[address >> SPACE_PAGE_SHIFT] & flag);
}
