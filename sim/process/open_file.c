/* Makes and releases open files of each kind. */
#include "sim/process/state.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static struct open_file *new_file(struct open_file model)
{
    return g_rc_box_dup(sizeof model, &model);
}

/* Devices are known by their numbers, so no other name for one gets round this. */
static enum file_kind kind_of(const struct stat *status)
{
    enum { MEMORY_DEVICES = 1, ZERO = 5, RANDOM = 8, URANDOM = 9 };
    if (!S_ISCHR(status->st_mode) || major(status->st_rdev) != MEMORY_DEVICES)
        return FILE_HOST;
    unsigned device = minor(status->st_rdev);
    if (device == RANDOM || device == URANDOM)
        return FILE_RANDOM;
    return device == ZERO ? FILE_ZERO : FILE_HOST;
}

struct open_file *open_file_adopt(struct files *files, int host, int flags)
{
    struct stat status = {0};
    fstat(host, &status);
    struct inode *inode = inode_of(files, status.st_dev, status.st_ino);
    inode->opened_for_writing |= (flags & O_ACCMODE) != O_RDONLY;
    return new_file((struct open_file){
        .kind = kind_of(&status),
        .host = host,
        .flags = flags & ~(O_CREAT | O_EXCL | O_TRUNC | O_CLOEXEC),
        .regular = S_ISREG(status.st_mode),
        .directory = S_ISDIR(status.st_mode),
        .terminal = S_ISCHR(status.st_mode) && isatty(host),
        .inode = inode,
    });
}

struct open_file *open_file_stream(struct files *files, int host, int flags)
{
    struct stat status;
    return new_file((struct open_file){
        .kind = FILE_STREAM,
        .host = host,
        .flags = flags,
        .regular = flags == O_RDONLY && fstat(host, &status) == 0 && S_ISREG(status.st_mode),
        .terminal = isatty(host),
        .inode = inode_anonymous(files),
    });
}

struct open_file *open_file_in_memory(struct process *process)
{
    int host = memfd_create("guest", MFD_CLOEXEC);
    if (host < 0)
        return NULL;
    inode_created(process, host, "");
    return open_file_adopt(&process->files, host, O_RDWR);
}

void open_file_pipe(struct files *files, int flags, struct open_file *ends[2])
{
    struct pipe pipe = {g_byte_array_new(), true, true};
    struct open_file end = {
        .kind = FILE_PIPE,
        .host = -1,
        .flags = flags,
        .inode = inode_anonymous(files),
        .pipe = g_memdup2(&pipe, sizeof pipe),
    };
    ends[0] = new_file(end);
    end.flags |= O_WRONLY;
    ends[1] = new_file(end);
}

static void close_file(void *data)
{
    struct open_file *file = data;
    struct pipe *pipe = file->pipe;
    g_clear_pointer(&file->entries, g_ptr_array_unref);
    if (pipe) {
        *(file->flags & O_WRONLY ? &pipe->has_writer : &pipe->has_reader) = false;
        if (!pipe->has_reader && !pipe->has_writer) {
            g_byte_array_unref(pipe->bytes);
            g_free(pipe);
        }
    } else if (file->kind != FILE_STREAM) {
        close(file->host);
    }
}

struct open_file *open_file_acquire(struct open_file *file)
{
    return file ? g_rc_box_acquire(file) : NULL;
}

void open_file_release(struct open_file *file)
{
    if (file)
        g_rc_box_release_full(file, close_file);
}

bool open_file_allows(const struct open_file *file, int access)
{
    int mode = file->flags & (O_ACCMODE | O_PATH);
    return mode == access || mode == O_RDWR;
}

int open_file_truncate(struct process *process, struct open_file *file, int64_t size)
{
    struct stat before;
    if (file->kind != FILE_HOST)
        return -EINVAL;
    if (fstat(file->host, &before) < 0 || ftruncate(file->host, size) < 0)
        return -errno;
    inode_changed(process, file->inode, size, MAX(before.st_size - size, 0));
    return 0;
}
