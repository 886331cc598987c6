/* Moves bytes to and from each kind of open file, in amounts that do not depend on the host. */
#include "sim/process/backing.h"
#include "sim/process/state.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* Whoever started the simulator may have left a stream non-blocking. */
static bool waited_for_stream(const struct open_file *file, short event)
{
    return errno == EAGAIN && file->kind == FILE_STREAM &&
           poll(&(struct pollfd){.fd = file->host, .events = event}, 1, -1) > 0;
}

/* Reads into `to`, or else writes from `from`. How much a host pipe takes or holds at a given
 * moment is chance, so this goes on until all is moved or the input ends. But a terminal gives a
 * line at a time, and a FIFO that the guest itself feeds gives what it holds. */
static int64_t transfer_host(const struct open_file *file, uint8_t *to, const uint8_t *from,
                             uint64_t size, int64_t offset)
{
    bool once = to && (file->terminal || (!file->regular && file->inode->opened_for_writing));
    uint64_t done = 0;
    while (done < size) {
        struct iovec rest = {(to ? to : (uint8_t *)from) + done, size - done};
        int64_t at = offset == AT_POSITION ? offset : (int64_t)(offset + done);
        ssize_t count = (to ? preadv2 : pwritev2)(file->host, &rest, 1, at, 0);
        if (count < 0 && waited_for_stream(file, to ? POLLIN : POLLOUT))
            continue;
        if (count < 0 && done == 0)
            return -errno;
        done += MAX(count, 0);
        if (count <= 0 || once)
            break;
    }
    return done;
}

static int64_t read_pipe(struct pipe *pipe, uint8_t *to, uint64_t size)
{
    size = MIN(size, pipe->bytes->len);
    if (size == 0)
        return pipe->has_writer ? -EAGAIN : 0;
    memcpy(to, pipe->bytes->data, size);
    g_byte_array_remove_range(pipe->bytes, 0, size);
    return size;
}

static int64_t write_pipe(struct pipe *pipe, const uint8_t *from, uint64_t size)
{
    uint64_t room = PIPE_CAPACITY - pipe->bytes->len;
    if (!pipe->has_reader)
        return -EPIPE;
    if (room == 0 || (size <= PIPE_BUF && size > room))
        return -EAGAIN;
    g_byte_array_append(pipe->bytes, from, MIN(size, room));
    return MIN(size, room);
}

static uint64_t position_of(const struct open_file *file, int64_t offset)
{
    return offset == AT_POSITION ? lseek(file->host, 0, SEEK_CUR) : offset;
}

int64_t open_file_read(struct process *process, struct open_file *file, uint8_t *to, uint64_t size,
                       int64_t offset)
{
    if (file->kind == FILE_PIPE)
        return offset == AT_POSITION ? read_pipe(file->pipe, to, size) : -ESPIPE;
    if (file->kind == FILE_RANDOM) {
        process_random_bytes(process, to, size);
        return size;
    }
    if (file->inode->shared_mappings)
        backings_flush_file(process, file->inode, position_of(file, offset), size);
    return transfer_host(file, to, NULL, size, offset);
}

/* Where a write will land. */
static uint64_t destination_of(const struct open_file *file, int64_t offset)
{
    struct stat status;
    if ((file->flags & O_APPEND) && fstat(file->host, &status) == 0)
        return status.st_size;
    return position_of(file, offset);
}

static int64_t write_regular(struct process *process, struct open_file *file, const uint8_t *from,
                             uint64_t size, int64_t offset)
{
    uint64_t limit = process->limits[RLIMIT_FSIZE].rlim_cur;
    bool place_matters = limit != RLIM_INFINITY || file->inode->shared_mappings;
    uint64_t start = place_matters ? destination_of(file, offset) : 0;
    if (start >= limit) {
        signals_raise(process, SIGXFSZ, SI_USER);
        return -EFBIG;
    }
    int64_t count = transfer_host(file, NULL, from, MIN(size, limit - start), offset);
    if (count > 0)
        inode_changed(process, file->inode, start, count);
    return count;
}

int64_t open_file_write(struct process *process, struct open_file *file, const uint8_t *from,
                        uint64_t size, int64_t offset)
{
    if (file->regular)
        return write_regular(process, file, from, size, offset);
    if (file->kind == FILE_RANDOM)
        return size;
    if (offset != AT_POSITION && (file->kind == FILE_PIPE || file->kind == FILE_STREAM))
        return -ESPIPE;
    int64_t count = file->kind == FILE_PIPE ? write_pipe(file->pipe, from, size)
                                            : transfer_host(file, NULL, from, size, offset);
    if (count == -EPIPE)
        signals_raise(process, SIGPIPE, SI_USER);
    return count;
}

/* A directory's position counts entries. Going back to the start lists it afresh. */
static int64_t seek_directory(struct open_file *file, int64_t offset, unsigned whence)
{
    if (whence == SEEK_CUR && offset == 0)
        return file->next_entry;
    if (whence != SEEK_SET || offset < 0)
        return -EINVAL;
    if (offset == 0)
        g_clear_pointer(&file->entries, g_ptr_array_unref);
    return file->next_entry = offset;
}

int64_t open_file_seek(struct open_file *file, int64_t offset, unsigned whence)
{
    if (file->flags & O_PATH)
        return -EBADF;
    if (file->directory)
        return seek_directory(file, offset, whence);
    if (file->kind == FILE_PIPE)
        return -ESPIPE;
    if (file->kind == FILE_STREAM) {
        /* At exit, libc steps back over input that it did not use, and its path depends on the
         * outcome. That step fails as on a pipe, unless the program itself has been seeking. */
        if (!file->regular || (whence == SEEK_CUR && offset < 0 && !file->has_sought))
            return -ESPIPE;
        file->has_sought = true;
    }
    return host_result(lseek(file->host, offset, whence));
}

/* Whatever lies outside the process is always ready: the transfer itself does the waiting. */
unsigned open_file_events(const struct open_file *file)
{
    enum { READABLE = POLLIN | POLLRDNORM, WRITABLE = POLLOUT | POLLWRNORM };
    const struct pipe *pipe = file->pipe;
    bool writer = file->flags & O_WRONLY;
    if (file->kind == FILE_STREAM)
        return writer ? WRITABLE : READABLE;
    if (!pipe)
        return READABLE | WRITABLE;
    if (writer)
        return (PIPE_CAPACITY - pipe->bytes->len >= PIPE_BUF ? WRITABLE : 0) |
               (pipe->has_reader ? 0 : POLLERR);
    return (pipe->bytes->len ? READABLE : 0) | (pipe->has_writer ? 0 : POLLHUP);
}
