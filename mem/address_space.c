/* The whole space is one lazy host mapping, so the guest's mappings use up none of the host's, and
 * a page costs memory only once it is touched. Unmapped pages always hold zeros. */
#include "mem/address_space.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The extra entry is never mapped; it is the neighbour of the last page. */
#define TABLE_SIZE ((SPACE_SIZE >> SPACE_PAGE_SHIFT) + 1)

enum {
    PERMISSIONS = PAGE_READ | PAGE_WRITE | PAGE_EXECUTE,
    ACROSS = PAGE_READ_ACROSS | PAGE_WRITE_ACROSS,
    MOVE_STEP = 1 << 20, /* bytes that a move holds twice */
};

static uint8_t *reserve(uint64_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    /* With huge pages, a guest that touches scattered bytes would cost 2 MB for each. */
    madvise(memory, size, MADV_NOHUGEPAGE);
    madvise(memory, size, MADV_DONTDUMP);
    return memory;
}

/* The host's pages may be larger than the guest's, so the ends of the range are cleared by hand. */
static void release(uint8_t *memory, uint64_t size)
{
    uint64_t host_page = sysconf(_SC_PAGESIZE);
    uint64_t head = -(uintptr_t)memory % host_page;
    if (size < head + host_page) {
        memset(memory, 0, size);
        return;
    }
    uint64_t tail = (size - head) % host_page;
    memset(memory, 0, head);
    madvise(memory + head, size - head - tail, MADV_DONTNEED);
    memset(memory + size - tail, 0, tail);
}

static void release_data(struct address_space *space, uint64_t address, uint64_t size)
{
    release(space->base + address, size);
    if (space->mirror)
        release(space->mirror + address, size);
}

void address_space_mirror(struct address_space *space, struct address_space *copy)
{
    space->mirror = copy ? copy->base : NULL;
    if (copy)
        copy->pages = space->pages;
}

bool address_space_init(struct address_space *space)
{
    *space = (struct address_space){.base = reserve(SPACE_SIZE + TABLE_SIZE)};
    if (!space->base)
        return false;
    space->pages = space->base + SPACE_SIZE;
    return true;
}

void address_space_destroy(struct address_space *space)
{
    if (space->base)
        munmap(space->base, SPACE_SIZE + TABLE_SIZE);
    *space = (struct address_space){0};
}

static void report(struct address_space *space, enum space_change change, uint64_t address,
                   uint64_t size)
{
    if (space->observer && size)
        space->observer(space->observer_context, change, address, size);
}

/* `old_flags` is the union of what the pages allowed before the change. */
static void report_remapping(struct address_space *space, unsigned old_flags, uint64_t address,
                             uint64_t size)
{
    if (old_flags & PAGE_MAPPED)
        report(space, old_flags & PAGE_EXECUTE ? SPACE_CODE_REMAPPED : SPACE_REMAPPED, address,
               size);
}

static unsigned union_of_flags(const struct address_space *space, uint64_t address, uint64_t size)
{
    const uint8_t *pages = space->pages + (address >> SPACE_PAGE_SHIFT);
    uint8_t flags = 0;
    for (uint64_t i = 0; i < size >> SPACE_PAGE_SHIFT; i++)
        flags |= pages[i];
    return flags;
}

static uint8_t joined(unsigned flags, unsigned next_flags)
{
    unsigned both = flags & next_flags;
    return (flags & ~ACROSS) | (both & PAGE_READ ? PAGE_READ_ACROSS : 0) |
           (both & PAGE_WRITE ? PAGE_WRITE_ACROSS : 0);
}

/* Brings up to date the page that ends at `address`. */
static void join_at(struct address_space *space, uint64_t address)
{
    uint8_t *next = space->pages + (address >> SPACE_PAGE_SHIFT);
    if (address && next[-1])
        next[-1] = joined(next[-1], *next);
}

static void set_flags(struct address_space *space, uint64_t address, uint64_t size, unsigned flags)
{
    uint8_t *pages = space->pages + (address >> SPACE_PAGE_SHIFT);
    if (flags)
        memset(pages, joined(flags, flags), size >> SPACE_PAGE_SHIFT);
    else
        release(pages, size >> SPACE_PAGE_SHIFT);
    join_at(space, address);
    join_at(space, address + size);
}

static void replace(struct address_space *space, uint64_t address, uint64_t size, unsigned flags)
{
    unsigned old_flags = union_of_flags(space, address, size);
    if (old_flags)
        release_data(space, address, size);
    set_flags(space, address, size, flags);
    report_remapping(space, old_flags, address, size);
}

void address_space_map(struct address_space *space, uint64_t address, uint64_t size,
                       unsigned permissions)
{
    replace(space, address, size, PAGE_MAPPED | (permissions & PERMISSIONS));
}

void address_space_unmap(struct address_space *space, uint64_t address, uint64_t size)
{
    replace(space, address, size, 0);
}

void address_space_protect(struct address_space *space, uint64_t address, uint64_t size,
                           unsigned permissions)
{
    unsigned old_flags = union_of_flags(space, address, size);
    set_flags(space, address, size, PAGE_MAPPED | (permissions & PERMISSIONS));
    report_remapping(space, old_flags, address, size);
}

void address_space_zero(struct address_space *space, uint64_t address, uint64_t size)
{
    release_data(space, address, size);
    report_remapping(space, union_of_flags(space, address, size), address, size);
}

static bool page_is_zero(const uint8_t *page)
{
    return page[0] == 0 && memcmp(page, page + 1, SPACE_PAGE_SIZE - 1) == 0;
}

void address_space_move(struct address_space *space, uint64_t from, uint64_t to, uint64_t size)
{
    for (uint64_t done = 0; done < size; done += MOVE_STEP) {
        uint64_t step = size - done < MOVE_STEP ? size - done : MOVE_STEP;
        for (uint64_t offset = done; offset < done + step; offset += SPACE_PAGE_SIZE)
            if (!page_is_zero(space->base + from + offset))
                memcpy(space->base + to + offset, space->base + from + offset, SPACE_PAGE_SIZE);
        release_data(space, from + done, step);
    }
    unsigned old_flags = union_of_flags(space, from, size);
    memcpy(space->pages + (to >> SPACE_PAGE_SHIFT), space->pages + (from >> SPACE_PAGE_SHIFT),
           size >> SPACE_PAGE_SHIFT);
    set_flags(space, from, size, 0);
    join_at(space, to);
    join_at(space, to + size);
    report_remapping(space, old_flags, from, size);
    address_space_written(space, to, size);
}

uint64_t address_space_extent(const struct address_space *space, uint64_t address, uint64_t size,
                              unsigned flags)
{
    uint64_t end = address;
    while (end - address < size && end < SPACE_SIZE &&
           (space->pages[end >> SPACE_PAGE_SHIFT] & flags) == flags)
        end = (end | (SPACE_PAGE_SIZE - 1)) + 1;
    return end - address < size ? end - address : size;
}

bool address_space_allows(const struct address_space *space, uint64_t address, uint64_t size,
                          unsigned flags)
{
    return address_space_extent(space, address, size, flags) == size;
}

bool address_space_read(const struct address_space *space, uint64_t address, void *to,
                        uint64_t size)
{
    if (!address_space_allows(space, address, size, PAGE_READ))
        return false;
    if (size)
        memcpy(to, space->base + address, size);
    return true;
}

bool address_space_write(struct address_space *space, uint64_t address, const void *from,
                         uint64_t size)
{
    if (!address_space_allows(space, address, size, PAGE_WRITE))
        return false;
    if (size)
        memcpy(space->base + address, from, size);
    address_space_written(space, address, size);
    return true;
}

void address_space_written(struct address_space *space, uint64_t address, uint64_t size)
{
    report(space, SPACE_WRITTEN, address, size);
}

void address_space_code_changed(struct address_space *space, uint64_t address, uint64_t size)
{
    report(space, SPACE_CODE_REMAPPED, address, size);
}
