/* System calls that read and write. Each is a list of buffers, a direction and an offset. */
#include "sim/process/calls.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

static struct open_file *file_for(const struct process *process, int descriptor, int access)
{
    struct open_file *file = descriptor_file(&process->files, descriptor);
    return file && open_file_allows(file, access) ? file : NULL;
}

static bool would_block(const struct open_file *file, int64_t result)
{
    return result == -EAGAIN && file->kind == FILE_PIPE && !(file->flags & O_NONBLOCK);
}

static int64_t transfer_buffer(struct process *process, struct open_file *file, int access,
                               struct buffer buffer, int64_t offset)
{
    struct address_space *space = process->space;
    uint64_t size = address_space_extent(space, buffer.address, buffer.size,
                                         access == O_RDONLY ? PAGE_WRITE : PAGE_READ);
    if (size == 0)
        return -EFAULT;
    if (access == O_WRONLY)
        return open_file_write(process, file, space->base + buffer.address, size, offset);
    int64_t count = open_file_read(process, file, space->base + buffer.address, size, offset);
    if (count > 0)
        address_space_written(space, buffer.address, count);
    return count;
}

static int64_t transfer(struct process *process, int descriptor, int access,
                        const struct buffer *buffers, unsigned count, int64_t offset)
{
    struct open_file *file = file_for(process, descriptor, access);
    if (!file)
        return -EBADF;
    uint64_t total = 0;
    int64_t result = 0;
    for (unsigned i = 0; i < count; i++) {
        struct buffer rest = {buffers[i].address, MIN(buffers[i].size, LARGEST_TRANSFER - total)};
        /* Only the next attempt tells why a write fell short. A short read is simply complete. */
        while (rest.size) {
            result = transfer_buffer(process, file, access, rest,
                                     offset == AT_POSITION ? offset : (int64_t)(offset + total));
            if (result <= 0)
                break;
            total += result;
            rest = (struct buffer){rest.address + result, rest.size - result};
            if (access == O_RDONLY || file->regular)
                break;
        }
        if (rest.size)
            break;
    }
    if (would_block(file, result) && total == 0)
        return clock_wait_for_handler(process);
    if (would_block(file, result) && access == O_WRONLY)
        clock_wait(process, NEVER);
    return total ? (int64_t)total : result;
}

static int64_t transfer_one(struct process *process, const uint64_t *argument, int access,
                            int64_t offset)
{
    return transfer(process, argument[0], access, &(struct buffer){argument[1], argument[2]}, 1,
                    offset);
}

static int64_t transfer_vector(struct process *process, const uint64_t *argument, int access,
                               int64_t offset)
{
    struct buffer buffers[IOV_MAX];
    uint64_t count = argument[2];
    if (count > IOV_MAX)
        return -EINVAL;
    if (copy_in(process, argument[1], buffers, count * sizeof *buffers))
        return -EFAULT;
    for (unsigned i = 0; i < count; i++)
        if (buffers[i].size > INT64_MAX)
            return -EINVAL;
    return transfer(process, argument[0], access, buffers, count, offset);
}

/* Leaves room for the transfer, so that no sum of the two overflows. */
static bool is_offset(uint64_t offset)
{
    return offset <= INT64_MAX - LARGEST_TRANSFER;
}

#define TRANSFER_CALLS(plain, positioned, transfer_with, access)                                   \
    int64_t sys_##plain(struct process *process, const uint64_t *argument)                         \
    {                                                                                              \
        return transfer_with(process, argument, access, AT_POSITION);                              \
    }                                                                                              \
    int64_t sys_##positioned(struct process *process, const uint64_t *argument)                    \
    {                                                                                              \
        return is_offset(argument[3]) ? transfer_with(process, argument, access, argument[3])      \
                                      : -EINVAL;                                                   \
    }

TRANSFER_CALLS(read, pread64, transfer_one, O_RDONLY)
TRANSFER_CALLS(write, pwrite64, transfer_one, O_WRONLY)
TRANSFER_CALLS(readv, preadv, transfer_vector, O_RDONLY)
TRANSFER_CALLS(writev, pwritev, transfer_vector, O_WRONLY)

int64_t sys_lseek(struct process *process, const uint64_t *argument)
{
    struct open_file *file = descriptor_file(&process->files, argument[0]);
    return file ? open_file_seek(file, argument[1], argument[2]) : -EBADF;
}

/* One side of a copy between files. */
struct side {
    struct open_file *file;
    uint64_t offset_address; /* 0 to use and move the file's own position */
    int64_t offset;
};

static int open_side(struct process *process, struct side *side)
{
    side->offset = AT_POSITION;
    if (!side->file)
        return -EBADF;
    if (!side->offset_address)
        return 0;
    if (copy_in(process, side->offset_address, &side->offset, sizeof side->offset))
        return -EFAULT;
    return is_offset(side->offset) ? 0 : -EINVAL;
}

static int64_t copy_between(struct process *process, struct side from, struct side to,
                            uint64_t size)
{
    int64_t result = open_side(process, &from);
    if (!result)
        result = open_side(process, &to);
    if (result)
        return result;
    if (!from.file->regular || from.file->kind != FILE_HOST || (to.file->flags & O_APPEND))
        return -EINVAL;
    if (!from.offset_address)
        from.offset = lseek(from.file->host, 0, SEEK_CUR);
    if (!is_offset(from.offset))
        return -EINVAL;

    uint8_t chunk[PIPE_CAPACITY];
    uint64_t total = 0;
    for (size = MIN(size, LARGEST_TRANSFER); total < size; total += result) {
        result =
            open_file_read(process, from.file, chunk, MIN(size - total, sizeof chunk), from.offset);
        if (result > 0)
            result = open_file_write(process, to.file, chunk, result, to.offset);
        if (result <= 0)
            break;
        from.offset += result;
        to.offset += to.offset_address ? result : 0;
    }
    if (!from.offset_address)
        lseek(from.file->host, from.offset, SEEK_SET);
    if (copy_out_if_wanted(process, from.offset_address, &from.offset, sizeof from.offset) ||
        copy_out_if_wanted(process, to.offset_address, &to.offset, sizeof to.offset))
        return -EFAULT;
    if (total)
        return total;
    return would_block(to.file, result) ? clock_wait_for_handler(process) : result;
}

int64_t sys_sendfile(struct process *process, const uint64_t *argument)
{
    return copy_between(process,
                        (struct side){file_for(process, argument[1], O_RDONLY), argument[2], 0},
                        (struct side){file_for(process, argument[0], O_WRONLY), 0, 0}, argument[3]);
}

int64_t sys_copy_file_range(struct process *process, const uint64_t *argument)
{
    struct side from = {file_for(process, argument[0], O_RDONLY), argument[1], 0};
    struct side to = {file_for(process, argument[2], O_WRONLY), argument[3], 0};
    if ((unsigned)argument[5] || (to.file && !to.file->regular))
        return -EINVAL;
    return copy_between(process, from, to, argument[4]);
}
