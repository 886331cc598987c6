#include "sim/process/backing.h"
#include "sim/process/state.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 16 * SPACE_PAGE_SIZE };

/* Works on the part of a backing between two offsets of its file. */
typedef int backing_action(struct process *process, const struct backing *backing, uint64_t start,
                           uint64_t end);

static int compare_addresses(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return compare_numbers(((const struct backing *)a)->address,
                           ((const struct backing *)b)->address);
}

static int compare_offsets(const void *a, const void *b)
{
    int order =
        compare_numbers(((const struct backing *)a)->offset, ((const struct backing *)b)->offset);
    return order ? order : compare_addresses(a, b, NULL);
}

static void free_backing(void *data)
{
    struct backing *backing = data;
    if (backing->shared)
        g_tree_remove(backing->file->inode->shared_mappings, backing);
    open_file_release(backing->file);
    g_free(backing);
}

GTree *backings_new(void)
{
    return g_tree_new_full(compare_addresses, NULL, free_backing, NULL);
}

static void insert(struct process *process, struct backing model)
{
    struct backing *backing = g_memdup2(&model, sizeof model);
    open_file_acquire(backing->file);
    g_tree_insert(process->mappings.backings, backing, backing);
    if (!backing->shared)
        return;
    struct inode *inode = backing->file->inode;
    if (!inode->shared_mappings)
        inode->shared_mappings = g_tree_new(compare_offsets);
    g_tree_insert(inode->shared_mappings, backing, backing);
    inode->largest_mapping = MAX(inode->largest_mapping, backing->size);
}

static struct backing *backing_at(const struct process *process, uint64_t address)
{
    GTree *tree = process->mappings.backings;
    GTreeNode *after = g_tree_upper_bound(tree, &(struct backing){.address = address});
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(tree);
    struct backing *backing = node ? g_tree_node_key(node) : NULL;
    return backing && address - backing->address < backing->size ? backing : NULL;
}

static void split_at(struct process *process, uint64_t address)
{
    struct backing *backing = backing_at(process, address);
    if (!backing || backing->address == address)
        return;
    struct backing rest = *backing;
    backing->size = address - backing->address;
    rest.address = address;
    rest.offset += backing->size;
    rest.size -= backing->size;
    insert(process, rest);
}

/* The backings of a range in address order, split so that none crosses its ends. */
static GPtrArray *isolate(struct process *process, uint64_t address, uint64_t size)
{
    split_at(process, address);
    split_at(process, address + size);
    GPtrArray *inside = g_ptr_array_new();
    for (GTreeNode *node =
             g_tree_lower_bound(process->mappings.backings, &(struct backing){.address = address});
         node && ((struct backing *)g_tree_node_key(node))->address < address + size;
         node = g_tree_node_next(node))
        g_ptr_array_add(inside, g_tree_node_key(node));
    return inside;
}

/* Returns how many overlap the range of the file. `action` may be NULL. */
static unsigned for_shared_mappings(struct process *process, const struct inode *inode,
                                    uint64_t offset, uint64_t size, backing_action *action)
{
    if (!inode->shared_mappings)
        return 0;
    unsigned count = 0;
    struct backing first = {.offset = offset - MIN(offset, inode->largest_mapping)};
    for (GTreeNode *node = g_tree_lower_bound(inode->shared_mappings, &first); node;
         node = g_tree_node_next(node)) {
        const struct backing *backing = g_tree_node_key(node);
        if (backing->offset >= offset + size)
            break;
        if (backing->offset + backing->size <= offset)
            continue;
        count++;
        if (action)
            action(process, backing, MAX(offset, backing->offset),
                   MIN(offset + size, backing->offset + backing->size));
    }
    return count;
}

/* Past the end of the file there are zeros. Pages that are already right stay untouched. */
static int refresh(struct process *process, const struct backing *backing, uint64_t start,
                   uint64_t end)
{
    uint8_t chunk[CHUNK];
    for (; start < end; start += CHUNK) {
        uint64_t size = MIN(end - start, CHUNK);
        ssize_t count = pread(backing->file->host, chunk, size, start);
        count = MAX(count, 0);
        memset(chunk + count, 0, size - count);
        for (uint64_t at = 0; at < size; at += SPACE_PAGE_SIZE) {
            uint64_t address = backing->address + (start + at - backing->offset);
            uint64_t length = MIN(size - at, SPACE_PAGE_SIZE);
            if (memcmp(process->space->base + address, chunk + at, length) != 0) {
                memcpy(process->space->base + address, chunk + at, length);
                address_space_written(process->space, address, length);
            }
        }
    }
    return 0;
}

static int write_span(struct process *process, struct open_file *file, const uint8_t *bytes,
                      uint64_t size, uint64_t offset)
{
    /* Under O_APPEND, Linux's pwrite ignores its offset. */
    if (file->flags & O_APPEND)
        fcntl(file->host, F_SETFL, 0);
    ssize_t count = pwrite(file->host, bytes, size, offset);
    if (file->flags & O_APPEND)
        fcntl(file->host, F_SETFL, O_APPEND);
    if (count != (ssize_t)size)
        return -EIO;
    inode_changed(process, file->inode, offset, size);
    return 0;
}

/* Whatever differs from the file was stored by the guest. Where the file has other mappings, which
 * may hold stores of their own, only those very bytes are written and passed on to them. */
static int write_back(struct process *process, const struct backing *backing, uint64_t start,
                      uint64_t end)
{
    if (!backing->shared || !backing->was_writable)
        return 0;
    uint8_t chunk[CHUNK];
    for (; start < end; start += CHUNK) {
        const uint8_t *memory = process->space->base + backing->address + (start - backing->offset);
        ssize_t size = pread(backing->file->host, chunk, MIN(end - start, CHUNK), start);
        if (size <= 0)
            break;
        if (memcmp(memory, chunk, size) == 0)
            continue;
        bool alone = for_shared_mappings(process, backing->file->inode, start, size, NULL) == 1;
        for (ssize_t first = 0, last; first < size; first = last + 1) {
            for (last = first; last < size && (alone || memory[last] != chunk[last]);)
                last++;
            if (last > first &&
                write_span(process, backing->file, memory + first, last - first, start + first))
                return -EIO;
        }
    }
    return 0;
}

static uint64_t size_of_file(const struct open_file *file)
{
    struct stat status;
    return fstat(file->host, &status) == 0 ? status.st_size : 0;
}

static void fill(struct process *process, const struct backing *backing)
{
    uint64_t end = MIN(backing->offset + backing->size, size_of_file(backing->file));
    refresh(process, backing, backing->offset, end);
}

void backings_add(struct process *process, struct backing backing)
{
    if (backing.file) {
        backings_flush_file(process, backing.file->inode, backing.offset, backing.size);
        fill(process, &backing);
    }
    insert(process, backing);
}

void backings_extend(struct process *process, uint64_t address, uint64_t size, bool writable)
{
    const struct backing *last = backing_at(process, address - 1);
    if (last)
        backings_add(process, (struct backing){address, size, last->file, last->offset + last->size,
                                               last->shared, writable});
}

int backings_write_back(struct process *process, uint64_t address, uint64_t size)
{
    g_autoptr(GPtrArray) inside = isolate(process, address, size);
    int failure = 0;
    for (unsigned i = 0; i < inside->len; i++) {
        const struct backing *backing = inside->pdata[i];
        if (write_back(process, backing, backing->offset, backing->offset + backing->size))
            failure = -EIO;
    }
    return failure;
}

void backings_remove(struct process *process, uint64_t address, uint64_t size)
{
    backings_write_back(process, address, size);
    g_autoptr(GPtrArray) inside = isolate(process, address, size);
    for (unsigned i = 0; i < inside->len; i++)
        g_tree_remove(process->mappings.backings, inside->pdata[i]);
}

void backings_move(struct process *process, uint64_t from, uint64_t to, uint64_t size)
{
    g_autoptr(GPtrArray) inside = isolate(process, from, size);
    for (unsigned i = 0; i < inside->len; i++) {
        struct backing moved = *(struct backing *)inside->pdata[i];
        moved.address += to - from;
        insert(process, moved);
        g_tree_remove(process->mappings.backings, inside->pdata[i]);
    }
}

int backings_allow_writes(struct process *process, uint64_t address, uint64_t size)
{
    g_autoptr(GPtrArray) inside = isolate(process, address, size);
    for (unsigned i = 0; i < inside->len; i++) {
        struct backing *backing = inside->pdata[i];
        if (backing->shared && !open_file_allows(backing->file, O_WRONLY))
            return -EACCES;
        backing->was_writable = true;
    }
    return 0;
}

void backings_discard(struct process *process, uint64_t address, uint64_t size)
{
    g_autoptr(GPtrArray) inside = isolate(process, address, size);
    uint64_t end = address + size;
    for (unsigned i = 0; i < inside->len; i++) {
        const struct backing *backing = inside->pdata[i];
        address_space_zero(process->space, address, backing->address - address);
        address = backing->address + backing->size;
        if (backing->file && !backing->shared) {
            address_space_zero(process->space, backing->address, backing->size);
            fill(process, backing);
        }
    }
    address_space_zero(process->space, address, end - address);
}

void backings_flush_file(struct process *process, struct inode *inode, uint64_t offset,
                         uint64_t size)
{
    for_shared_mappings(process, inode, offset, size, write_back);
}

void backings_file_changed(struct process *process, struct inode *inode, uint64_t offset,
                           uint64_t size)
{
    for_shared_mappings(process, inode, offset, size, refresh);
}
