/* System calls on descriptors and on the open files behind them. */
#include "sim/process/backing.h"
#include "sim/process/calls.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GUEST_O_LARGEFILE = 0100000,
    GUEST_FIONREAD = 0x541b,
    GUEST_FIONBIO = 0x5421,
    GUEST_FIONCLEX = 0x5450,
    GUEST_FIOCLEX = 0x5451,
    GUEST_CLOSE_RANGE_UNSHARE = 2,
    GUEST_CLOSE_RANGE_CLOEXEC = 4,
};

static bool is_descriptor_number(const struct process *process, unsigned number)
{
    return number < process->limits[RLIMIT_NOFILE].rlim_cur;
}

int64_t sys_close(struct process *process, const uint64_t *argument)
{
    if (!descriptor_at(&process->files, argument[0]))
        return -EBADF;
    descriptor_set(&process->files, argument[0], NULL, false);
    return 0;
}

int64_t sys_close_range(struct process *process, const uint64_t *argument)
{
    unsigned first = argument[0], last = argument[1], flags = argument[2];
    if (first > last || (flags & ~(GUEST_CLOSE_RANGE_UNSHARE | GUEST_CLOSE_RANGE_CLOEXEC)))
        return -EINVAL;
    for (unsigned i = first; i <= last && i < process->files.descriptors->len; i++) {
        struct descriptor *descriptor = descriptor_at(&process->files, i);
        if (descriptor && (flags & GUEST_CLOSE_RANGE_CLOEXEC))
            descriptor->close_on_exec = true;
        else
            descriptor_set(&process->files, i, NULL, false);
    }
    return 0;
}

int64_t sys_dup(struct process *process, const uint64_t *argument)
{
    struct open_file *file = descriptor_file(&process->files, argument[0]);
    return file ? descriptor_add(process, 0, open_file_acquire(file), false) : -EBADF;
}

int64_t sys_dup3(struct process *process, const uint64_t *argument)
{
    struct open_file *file = descriptor_file(&process->files, argument[0]);
    int number = argument[1];
    uint32_t flags = argument[2];
    if ((flags & ~open_flags_to_guest(O_CLOEXEC)) || number == (int)argument[0])
        return -EINVAL;
    if (!file || !is_descriptor_number(process, number))
        return -EBADF;
    descriptor_set(&process->files, number, open_file_acquire(file), flags);
    return number;
}

int64_t sys_pipe2(struct process *process, const uint64_t *argument)
{
    if ((uint32_t)argument[1] & ~open_flags_to_guest(O_CLOEXEC | O_NONBLOCK))
        return -EINVAL;
    int flags = open_flags_to_host(argument[1]);
    int numbers[2] = {descriptor_find_free(process, 0), -EMFILE};
    if (numbers[0] >= 0)
        numbers[1] = descriptor_find_free(process, numbers[0] + 1);
    if (numbers[1] < 0)
        return -EMFILE;
    if (copy_out(process, argument[0], numbers, sizeof numbers))
        return -EFAULT;
    struct open_file *ends[2];
    open_file_pipe(&process->files, flags & O_NONBLOCK, ends);
    for (int i = 0; i < 2; i++)
        descriptor_set(&process->files, numbers[i], ends[i], flags & O_CLOEXEC);
    return 0;
}

int64_t sys_memfd_create(struct process *process, const uint64_t *argument)
{
    char name[250];
    int failure = copy_string_in(process, argument[0], name, sizeof name);
    if (failure == -EFAULT)
        return failure;
    if (failure || ((unsigned)argument[1] & ~(MFD_CLOEXEC | MFD_ALLOW_SEALING)))
        return -EINVAL;
    struct open_file *file = open_file_in_memory(process);
    return file ? descriptor_add(process, 0, file, argument[1] & MFD_CLOEXEC) : -errno;
}

/* A standard stream's host flags are shared with the shell, so they are left alone. */
static int64_t set_status_flags(struct open_file *file, int flags)
{
    enum { SETTABLE = O_APPEND | O_NONBLOCK };
    if (file->kind == FILE_HOST && fcntl(file->host, F_SETFL, flags & SETTABLE) < 0)
        return -errno;
    file->flags = (file->flags & ~SETTABLE) | (flags & SETTABLE);
    return 0;
}

static int64_t lock_range(struct process *process, const struct open_file *file, int command,
                          uint64_t address)
{
    struct flock lock;
    if (copy_in(process, address, &lock, sizeof lock))
        return -EFAULT;
    if (fcntl(file->kind == FILE_HOST ? file->host : -1, command, &lock) < 0)
        return -errno;
    bool query = command == F_GETLK || command == F_OFD_GETLK;
    return query ? copy_out(process, address, &lock, sizeof lock) : 0;
}

int64_t sys_fcntl(struct process *process, const uint64_t *argument)
{
    struct descriptor *descriptor = descriptor_at(&process->files, argument[0]);
    if (!descriptor)
        return -EBADF;
    struct open_file *file = descriptor->file;
    int command = argument[1];
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if (!is_descriptor_number(process, argument[2]))
            return -EINVAL;
        return descriptor_add(process, argument[2], open_file_acquire(file), command != F_DUPFD);
    case F_GETFD:
        return descriptor->close_on_exec;
    case F_SETFD:
        descriptor->close_on_exec = argument[2] & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return open_flags_to_guest(file->flags) | (file->kind == FILE_HOST ? GUEST_O_LARGEFILE : 0);
    case F_SETFL:
        return set_status_flags(file, open_flags_to_host(argument[2]));
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return lock_range(process, file, command, argument[2]);
    case F_GETPIPE_SZ:
        return file->kind == FILE_PIPE || file->kind == FILE_STREAM ? PIPE_CAPACITY : -EBADF;
    default:
        return -EINVAL;
    }
}

static int bytes_ready(const struct open_file *file)
{
    struct stat status;
    if (file->pipe)
        return file->pipe->bytes->len;
    if (file->kind != FILE_HOST || !file->regular || fstat(file->host, &status) < 0)
        return 0;
    return status.st_size - lseek(file->host, 0, SEEK_CUR);
}

/* Nothing is a terminal: libc would buffer differently, and so take other cycles. */
int64_t sys_ioctl(struct process *process, const uint64_t *argument)
{
    struct descriptor *descriptor = descriptor_at(&process->files, argument[0]);
    if (!descriptor)
        return -EBADF;
    struct open_file *file = descriptor->file;
    unsigned request = argument[1];
    int value;
    switch (request) {
    case GUEST_FIOCLEX:
    case GUEST_FIONCLEX:
        descriptor->close_on_exec = request == GUEST_FIOCLEX;
        return 0;
    case GUEST_FIONBIO:
        if (copy_in(process, argument[2], &value, sizeof value))
            return -EFAULT;
        return set_status_flags(file, (file->flags & ~O_NONBLOCK) | (value ? O_NONBLOCK : 0));
    case GUEST_FIONREAD:
        value = bytes_ready(file);
        return copy_out(process, argument[2], &value, sizeof value);
    default:
        return -ENOTTY;
    }
}

/* `otherwise` is the call's answer for a pipe. */
static int host_file(const struct process *process, int descriptor, int otherwise,
                     struct open_file **file)
{
    *file = descriptor_file(&process->files, descriptor);
    if (!*file)
        return -EBADF;
    return (*file)->kind == FILE_HOST ? 0 : otherwise;
}

int64_t sys_flock(struct process *process, const uint64_t *argument)
{
    struct open_file *file;
    int failure = host_file(process, argument[0], -EINVAL, &file);
    return failure ? failure : host_result(flock(file->host, argument[1]));
}

int64_t sys_fsync(struct process *process, const uint64_t *argument)
{
    struct open_file *file;
    int failure = host_file(process, argument[0], -EINVAL, &file);
    if (failure)
        return failure;
    backings_flush_file(process, file->inode, 0, INT64_MAX);
    return host_result(fsync(file->host));
}

int64_t sys_fadvise64(struct process *process, const uint64_t *argument)
{
    struct open_file *file;
    return host_file(process, argument[0], -ESPIPE, &file);
}

int64_t sys_ftruncate(struct process *process, const uint64_t *argument)
{
    struct open_file *file = descriptor_file(&process->files, argument[0]);
    return file ? open_file_truncate(process, file, argument[1]) : -EBADF;
}

/* Only the plain mode, as which others exist depends on the host's file system. */
int64_t sys_fallocate(struct process *process, const uint64_t *argument)
{
    struct open_file *file;
    int failure = host_file(process, argument[0], -ESPIPE, &file);
    if (failure)
        return failure;
    if ((int)argument[1] != 0)
        return -EOPNOTSUPP;
    return -posix_fallocate(file->host, argument[2], argument[3]);
}
