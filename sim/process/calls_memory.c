/* System calls on the address space. */
#include "sim/process/backing.h"
#include "sim/process/calls.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

_Static_assert(MAP_ANONYMOUS == 0x20 && MAP_FIXED == 0x10, "the host's mmap flags differ");

/* Rounds `*size` up to pages. `outside` is the call's error for a range beyond the space. */
static int check_range(uint64_t address, uint64_t *size, int outside)
{
    if (address % SPACE_PAGE_SIZE)
        return -EINVAL;
    if (address > SPACE_SIZE || *size > SPACE_SIZE - address)
        return outside;
    *size = page_ceiling(*size);
    return 0;
}

static int check_mapped(const struct process *process, uint64_t address, uint64_t *size)
{
    int failure = check_range(address, size, -ENOMEM);
    if (failure)
        return failure;
    return address_space_allows(process->space, address, *size, PAGE_MAPPED) ? 0 : -ENOMEM;
}

/* RISC-V has no write-only pages. */
static unsigned permissions_of(uint64_t protection)
{
    return (protection & PROT_READ ? PAGE_READ : 0) |
           (protection & PROT_WRITE ? PAGE_READ | PAGE_WRITE : 0) |
           (protection & PROT_EXEC ? PAGE_EXECUTE : 0);
}

/* A failure is told by returning the old break. */
int64_t sys_brk(struct process *process, const uint64_t *argument)
{
    struct mappings *mappings = &process->mappings;
    uint64_t wanted = argument[0];
    if (wanted < mappings->heap_start || wanted > MAPPING_CEILING ||
        wanted - mappings->heap_start > process->limits[RLIMIT_DATA].rlim_cur)
        return mappings->heap_end;
    uint64_t old_end = page_ceiling(mappings->heap_end), end = page_ceiling(wanted);
    if (end > old_end && (!mappings_are_free(mappings, old_end, end - old_end) ||
                          mappings_map(process, old_end, end - old_end, PAGE_READ | PAGE_WRITE)))
        return mappings->heap_end;
    if (end < old_end && mappings_unmap(process, end, old_end - end))
        return mappings->heap_end;
    return mappings->heap_end = wanted;
}

static int64_t choose_address(const struct process *process, uint64_t address, uint64_t size,
                              uint64_t flags)
{
    const struct mappings *mappings = &process->mappings;
    if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))) {
        address = page_floor(address);
        if (!mappings_are_free(mappings, address, size))
            address = mappings_find(mappings, size);
        return address ? (int64_t)address : -ENOMEM;
    }
    int failure = check_range(address, &size, -ENOMEM);
    if (failure)
        return failure;
    if (address < LOWEST_MAPPING)
        return -EPERM;
    if ((flags & MAP_FIXED_NOREPLACE) && mappings_bytes_in(process, address, size))
        return -EEXIST;
    return address;
}

static int attach_file(struct process *process, int descriptor, struct backing *backing)
{
    struct open_file *file = descriptor_file(&process->files, descriptor);
    if (!file || (file->flags & O_PATH))
        return -EBADF;
    if (!open_file_allows(file, O_RDONLY) ||
        (backing->shared && backing->was_writable && !open_file_allows(file, O_WRONLY)))
        return -EACCES;
    if (backing->offset > INT64_MAX - SPACE_SIZE)
        return -EOVERFLOW;
    if (file->kind == FILE_ZERO)
        return 0;
    if (!file->regular)
        return -ENODEV;
    backing->file = file;
    return 0;
}

int64_t sys_mmap(struct process *process, const uint64_t *argument)
{
    uint64_t size = argument[1], protection = argument[2], flags = argument[3];
    unsigned type = flags & MAP_TYPE;
    if (size == 0 || argument[5] % SPACE_PAGE_SIZE || type == 0 || type > MAP_SHARED_VALIDATE)
        return -EINVAL;
    if (check_range(0, &size, -ENOMEM) || (flags & MAP_HUGETLB))
        return -ENOMEM;
    struct backing backing = {.size = size,
                              .offset = argument[5],
                              .shared = type != MAP_PRIVATE,
                              .was_writable = protection & PROT_WRITE};
    int failure = flags & MAP_ANONYMOUS ? 0 : attach_file(process, argument[4], &backing);
    if (failure)
        return failure;
    int64_t address = choose_address(process, argument[0], size, flags);
    if (address < 0)
        return address;
    if (mappings_map(process, address, size, permissions_of(protection)))
        return -ENOMEM;
    backing.address = address;
    if (backing.file)
        backings_add(process, backing);
    else if (backing.shared)
        backings_add(process, (struct backing){.address = address, .size = size});
    return address;
}

int64_t sys_munmap(struct process *process, const uint64_t *argument)
{
    uint64_t size = argument[1];
    if (size == 0 || check_range(argument[0], &size, -EINVAL))
        return -EINVAL;
    return mappings_unmap(process, argument[0], size);
}

static int64_t clear_target(struct process *process, uint64_t from, uint64_t old_size, uint64_t to,
                            uint64_t size)
{
    if (check_range(to, &size, -EINVAL) || to < LOWEST_MAPPING ||
        (to < from + old_size && from < to + size))
        return -EINVAL;
    return mappings_unmap(process, to, size) ? -ENOMEM : (int64_t)to;
}

/* Leaves as much again free above the block, so one that keeps growing is seldom copied. */
static int64_t find_room_to_grow(const struct mappings *mappings, uint64_t size)
{
    uint64_t address = mappings_find(mappings, 2 * size);
    if (!address)
        address = mappings_find(mappings, size);
    return address ? (int64_t)address : -ENOMEM;
}

int64_t sys_mremap(struct process *process, const uint64_t *argument)
{
    uint64_t from = argument[0], old_size = argument[1], size = argument[2], flags = argument[3];
    if ((flags & ~(uint64_t)(MREMAP_MAYMOVE | MREMAP_FIXED)) || flags == MREMAP_FIXED ||
        from % SPACE_PAGE_SIZE || size == 0 || old_size == 0)
        return -EINVAL;
    if (check_mapped(process, from, &old_size))
        return -EFAULT;
    if (check_range(0, &size, -ENOMEM))
        return -ENOMEM;
    uint64_t kept = MIN(size, old_size), growth = size - kept;
    if (growth > mappings_room(process))
        return -ENOMEM;

    int64_t to = from;
    if (flags & MREMAP_FIXED)
        to = clear_target(process, from, old_size, argument[4], size);
    else if (growth && !mappings_are_free(&process->mappings, from + kept, growth))
        to = flags & MREMAP_MAYMOVE ? find_room_to_grow(&process->mappings, size) : -ENOMEM;
    if (to < 0)
        return to;
    if (mappings_unmap(process, from + kept, old_size - kept))
        return -ENOMEM;
    if ((uint64_t)to != from)
        mappings_move(process, from, to, kept);
    if (growth) {
        unsigned permissions = process->space->pages[(to + kept - 1) >> SPACE_PAGE_SHIFT];
        mappings_map(process, to + kept, growth, permissions);
        backings_extend(process, to + kept, growth, permissions & PAGE_WRITE);
    }
    return to;
}

int64_t sys_mprotect(struct process *process, const uint64_t *argument)
{
    uint64_t address = argument[0], size = argument[1], protection = argument[2];
    if (protection & ~(uint64_t)(PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN))
        return -EINVAL;
    int failure = check_mapped(process, address, &size);
    if (failure || size == 0)
        return failure;
    if (protection & PROT_GROWSDOWN) {
        uint64_t end = address + size, bottom = process->mappings.stack_bottom;
        if (address < bottom ||
            !address_space_allows(process->space, bottom, end - bottom, PAGE_MAPPED))
            return -EINVAL;
        address = bottom;
        size = end - bottom;
    }
    if ((protection & PROT_WRITE) && backings_allow_writes(process, address, size))
        return -EACCES;
    address_space_protect(process->space, address, size, permissions_of(protection));
    return 0;
}

int64_t sys_msync(struct process *process, const uint64_t *argument)
{
    uint64_t size = argument[1];
    unsigned flags = argument[2];
    if ((flags & ~(MS_ASYNC | MS_SYNC | MS_INVALIDATE)) ||
        ((flags & MS_ASYNC) && (flags & MS_SYNC)))
        return -EINVAL;
    int failure = check_mapped(process, argument[0], &size);
    return failure ? failure : backings_write_back(process, argument[0], size);
}

/* Guest pages are never swapped out, so they are all locked and all resident. */
int64_t sys_mlock(struct process *process, const uint64_t *argument)
{
    return address_space_allows(process->space, argument[0], argument[1], PAGE_MAPPED) ? 0
                                                                                       : -ENOMEM;
}

int64_t sys_mincore(struct process *process, const uint64_t *argument)
{
    uint64_t size = argument[1];
    int failure = check_mapped(process, argument[0], &size);
    uint64_t pages = size >> SPACE_PAGE_SHIFT;
    if (failure || pages == 0)
        return failure;
    if (!address_space_allows(process->space, argument[2], pages, PAGE_WRITE))
        return -EFAULT;
    memset(process->space->base + argument[2], 1, pages);
    address_space_written(process->space, argument[2], pages);
    return 0;
}

int64_t sys_madvise(struct process *process, const uint64_t *argument)
{
    enum { LAST_HINT = 23 /* MADV_POPULATE_WRITE */ };
    uint64_t size = argument[1];
    unsigned advice = argument[2];
    if (advice > LAST_HINT || advice == MADV_REMOVE ||
        (advice > MADV_DONTNEED && advice < MADV_FREE))
        return -EINVAL;
    int failure = check_mapped(process, argument[0], &size);
    if (!failure && (advice == MADV_DONTNEED || advice == MADV_FREE))
        backings_discard(process, argument[0], size);
    return failure;
}

/* Like Linux, this ignores the range and flushes everything. */
int64_t sys_riscv_flush_icache(struct process *process, const uint64_t *argument)
{
    enum { LOCAL = 1 };
    if (argument[2] & ~(uint64_t)LOCAL)
        return -EINVAL;
    address_space_code_changed(process->space, 0, SPACE_SIZE);
    return 0;
}
