/* System calls that open, create, link and remove files by name. */
#include "sim/process/calls.h"
#include "sim/process/paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int64_t sys_umask(struct process *process, const uint64_t *argument)
{
    mode_t old = process->files.umask;
    process->files.umask = argument[0] & ACCESSPERMS;
    return old;
}

static bool is_executable(const struct process *process, const struct location *location)
{
    const struct inode *inode = process->files.executable->inode;
    return location->status.st_ino == inode->host_number &&
           location->status.st_dev == inode->host_device;
}

static int open_location(struct process *process, const struct location *location, int flags,
                         mode_t mode, struct open_file **file)
{
    if (location->file && !location->name[0]) {
        *file = open_file_acquire(location->file);
        return 0;
    }
    if ((flags & (O_ACCMODE | O_TRUNC)) && is_executable(process, location))
        return -ETXTBSY;
    /* The walk has followed every link that should be. */
    int host_flags = (flags & ~O_NOFOLLOW) | (location->file ? 0 : O_NOFOLLOW);
    mode_t own_umask = umask(process->files.umask);
    int host = host_result(
        openat(location->directory, location->name, host_flags | O_CLOEXEC | O_NOCTTY, mode));
    umask(own_umask);
    if (host < 0)
        return host;
    if (!location->exists || (flags & O_TMPFILE) == O_TMPFILE)
        inode_created(process, host, "");
    *file = open_file_adopt(&process->files, host, flags);
    if ((flags & O_TRUNC) && !(flags & O_PATH) && (*file)->regular)
        inode_changed(process, (*file)->inode, 0, location->status.st_size);
    return 0;
}

int64_t sys_openat(struct process *process, const uint64_t *argument)
{
    int flags = open_flags_to_host(argument[2]);
    enum path_mode mode = flags & O_NOFOLLOW ? PATH_NO_FOLLOW : PATH_FOLLOW;
    if ((flags & (O_CREAT | O_EXCL | O_PATH)) == (O_CREAT | O_EXCL))
        mode = PATH_ENTRY;
    if (descriptor_find_free(process, 0) < 0)
        return -EMFILE;
    SCOPED_LOCATION(location);
    struct open_file *file = NULL;
    int failure = path_locate(process, argument[0], argument[1], mode, &location);
    if (!failure)
        failure = open_location(process, &location, flags, argument[3] & ALLPERMS, &file);
    return failure ? failure : descriptor_add(process, 0, file, flags & O_CLOEXEC);
}

int64_t sys_truncate(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(location);
    int result = path_find(process, AT_FDCWD, argument[0], 0, &location);
    if (result)
        return result;
    if (!S_ISREG(location.status.st_mode))
        return S_ISDIR(location.status.st_mode) ? -EISDIR : -EINVAL;
    struct open_file *file = NULL;
    result = open_location(process, &location, O_WRONLY, 0, &file);
    if (!result)
        result = open_file_truncate(process, file, argument[1]);
    open_file_release(file);
    return result;
}

/* Makes what `mode` describes; `link_text` is for a link. */
static int64_t make_node(struct process *process, int descriptor, uint64_t path, mode_t mode,
                         const char *link_text)
{
    SCOPED_LOCATION(at);
    int result = path_locate(process, descriptor, path, PATH_ENTRY, &at);
    if (result)
        return result;
    mode_t own_umask = umask(process->files.umask);
    if (link_text)
        result = host_result(symlinkat(link_text, at.directory, at.name));
    else if (S_ISDIR(mode))
        result = host_result(mkdirat(at.directory, at.name, mode & ALLPERMS));
    else
        result = host_result(mknodat(at.directory, at.name, mode, 0));
    umask(own_umask);
    if (result == 0)
        inode_created(process, at.directory, at.name);
    return result;
}

int64_t sys_mkdirat(struct process *process, const uint64_t *argument)
{
    return make_node(process, argument[0], argument[1], S_IFDIR | (argument[2] & ALLPERMS), NULL);
}

int64_t sys_mknodat(struct process *process, const uint64_t *argument)
{
    mode_t mode = argument[2] & (S_IFMT | ALLPERMS);
    if ((mode & S_IFMT) && !S_ISREG(mode) && !S_ISFIFO(mode))
        return -EPERM;
    return make_node(process, argument[0], argument[1], mode, NULL);
}

int64_t sys_symlinkat(struct process *process, const uint64_t *argument)
{
    char text[PATH_MAX];
    int failure = copy_string_in(process, argument[0], text, sizeof text);
    return failure ? failure : make_node(process, argument[1], argument[2], S_IFLNK, text);
}

int64_t sys_unlinkat(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(at);
    int failure = path_locate(process, argument[0], argument[1], PATH_ENTRY, &at);
    return failure ? failure : host_result(unlinkat(at.directory, at.name, argument[2]));
}

int64_t sys_linkat(struct process *process, const uint64_t *argument)
{
    unsigned flags = argument[4];
    if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    SCOPED_LOCATION(from);
    SCOPED_LOCATION(to);
    flags |= flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW;
    int failure = path_find(process, argument[0], argument[1], flags, &from);
    if (!failure)
        failure = path_locate(process, argument[2], argument[3], PATH_ENTRY, &to);
    if (failure)
        return failure;
    return host_result(linkat(from.directory, from.name, to.directory, to.name,
                              from.file ? AT_SYMLINK_FOLLOW : 0));
}

int64_t sys_renameat2(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(from);
    SCOPED_LOCATION(to);
    int failure = path_locate(process, argument[0], argument[1], PATH_ENTRY, &from);
    if (!failure)
        failure = path_locate(process, argument[2], argument[3], PATH_ENTRY, &to);
    if (failure)
        return failure;
    return host_result(renameat2(from.directory, from.name, to.directory, to.name, argument[4]));
}

int64_t sys_readlinkat(struct process *process, const uint64_t *argument)
{
    int capacity = argument[3];
    if (capacity <= 0)
        return -EINVAL;
    SCOPED_LOCATION(at);
    int failure = path_find(process, argument[0], argument[1], AT_SYMLINK_NOFOLLOW, &at);
    if (failure)
        return failure;
    char text[PATH_MAX];
    int64_t size = -EINVAL;
    if (at.link_text)
        size = g_strlcpy(text, at.link_text, sizeof text);
    else if (S_ISLNK(at.status.st_mode))
        size = host_result(readlinkat(at.directory, at.name, text, sizeof text));
    if (size < 0)
        return size;
    size = MIN(size, capacity);
    return copy_out(process, argument[2], text, size) ? -EFAULT : size;
}
