/* System calls on the working directory, which is the guest's own, and on listings. */
#include "sim/process/calls.h"
#include "sim/process/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int64_t sys_getcwd(struct process *process, const uint64_t *argument)
{
    struct stat status;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", process->files.folder);
    g_autofree char *path = g_file_read_link(link, NULL);
    if (!path || fstat(process->files.folder, &status) < 0 || status.st_nlink == 0)
        return -ENOENT;
    uint64_t size = strlen(path) + 1;
    if (size > argument[1])
        return -ERANGE;
    return copy_out(process, argument[0], path, size) ? -EFAULT : (int64_t)size;
}

static int64_t enter(struct process *process, const struct location *at)
{
    if (!S_ISDIR(at->status.st_mode))
        return -ENOTDIR;
    if (faccessat(at->directory, at->name, X_OK, 0) < 0)
        return -errno;
    int folder = openat(at->directory, at->name, O_PATH | O_CLOEXEC);
    if (folder < 0)
        return -errno;
    close(process->files.folder);
    process->files.folder = folder;
    return 0;
}

int64_t sys_chdir(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(at);
    int failure = path_find(process, AT_FDCWD, argument[0], 0, &at);
    return failure ? failure : enter(process, &at);
}

int64_t sys_fchdir(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(at);
    int failure = path_of_descriptor(process, argument[0], &at);
    return failure ? failure : enter(process, &at);
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* Sorted, as the host's order depends on its file system and on the folder's history. */
static int list(struct open_file *file)
{
    struct dirent **entries;
    int count = scandirat(file->host, ".", &entries, NULL, compare_names);
    if (count < 0)
        return -errno;
    file->entries = g_ptr_array_new_full(count, g_free);
    for (int i = 0; i < count; i++) {
        g_ptr_array_add(file->entries, g_strdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return 0;
}

/* Not every host file system gives a type, or the number that stat does; so this asks stat. */
static struct dirent64 describe(struct process *process, const struct open_file *file)
{
    const char *name = file->entries->pdata[file->next_entry];
    struct stat status = {0};
    fstatat(file->host, name, &status, AT_SYMLINK_NOFOLLOW);
    struct dirent64 entry;
    memset(&entry, 0, sizeof entry); /* its padding too */
    entry.d_ino = inode_of(&process->files, status.st_dev, status.st_ino)->number;
    entry.d_off = file->next_entry + 1;
    entry.d_type = IFTODT(status.st_mode);
    size_t length = MIN(g_strlcpy(entry.d_name, name, sizeof entry.d_name), NAME_MAX);
    entry.d_reclen = (offsetof(struct dirent64, d_name) + length + 8) & ~7U;
    return entry;
}

int64_t sys_getdents64(struct process *process, const uint64_t *argument)
{
    struct open_file *file = descriptor_file(&process->files, argument[0]);
    if (!file || (file->flags & O_PATH))
        return -EBADF;
    if (!file->directory)
        return -ENOTDIR;
    int failure = file->entries ? 0 : list(file);
    if (!file->entries)
        return failure;
    int64_t size = 0;
    for (; file->next_entry < file->entries->len; file->next_entry++) {
        struct dirent64 entry = describe(process, file);
        failure = size + entry.d_reclen > (unsigned)argument[2]
                      ? -EINVAL
                      : copy_out(process, argument[1] + size, &entry, entry.d_reclen);
        if (failure)
            break;
        size += entry.d_reclen;
    }
    return size ? size : failure;
}
