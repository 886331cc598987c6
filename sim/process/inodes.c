/* The guest's view of each file that it has met. */
#include "sim/process/backing.h"
#include "sim/process/state.h"

#include <fcntl.h>

#define NO_DEVICE ((dev_t) - 1)

static unsigned hash_inode(const void *key)
{
    const struct inode *inode = key;
    return inode->host_number ^ inode->host_device;
}

static gboolean same_inode(const void *first, const void *second)
{
    const struct inode *a = first, *b = second;
    return a->host_number == b->host_number && a->host_device == b->host_device;
}

static void free_inode(void *data)
{
    struct inode *inode = data;
    g_clear_pointer(&inode->shared_mappings, g_tree_unref);
    g_free(inode);
}

GHashTable *inodes_new(void)
{
    return g_hash_table_new_full(hash_inode, same_inode, free_inode, NULL);
}

struct inode *inode_of(struct files *files, dev_t device, ino_t number)
{
    struct inode key = {.host_device = device, .host_number = number};
    struct inode *inode = g_hash_table_lookup(files->inodes, &key);
    if (!inode) {
        inode = g_memdup2(&key, sizeof key);
        inode->number = ++files->inode_count;
        inode->accessed = inode->modified = time_to_timespec(CLOCK_START);
        g_hash_table_add(files->inodes, inode);
    }
    return inode;
}

struct inode *inode_anonymous(struct files *files)
{
    return inode_of(files, NO_DEVICE, files->inode_count);
}

void inode_created(struct process *process, int directory, const char *name)
{
    struct files *files = &process->files;
    struct stat status;
    if (fstatat(directory, name, &status, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) < 0)
        return;
    uint64_t number = files->inode_count + 1;
    struct inode *inode = inode_of(files, status.st_dev, status.st_ino);
    inode->number = files->inode_count = number;
    inode->accessed = inode->modified = time_to_timespec(clock_real(&process->clock));
}

void inode_changed(struct process *process, struct inode *inode, uint64_t offset, uint64_t size)
{
    inode->modified = time_to_timespec(clock_real(&process->clock));
    backings_file_changed(process, inode, offset, size);
}
