/* System calls on a file's attributes. What varies between copies of a file is replaced. */
#include "sim/process/calls.h"
#include "sim/process/paths.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    LOOKUP_FLAGS = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
    STAT_FLAGS = LOOKUP_FLAGS | AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE,
    GUEST_DEVICE = 1,
    SECTOR_SIZE = 512,
};

/* Unlike the other structures, this one differs between 64-bit hosts. */
struct guest_stat {
    uint64_t device, number;
    uint32_t mode, links, user, group;
    uint64_t special_device, padding;
    int64_t size;
    int32_t block_size, more_padding;
    int64_t sectors;
    struct timespec accessed, modified, changed;
    uint64_t unused;
};

static struct inode *inode_at(struct process *process, const struct location *at)
{
    return at->file ? at->file->inode
                    : inode_of(&process->files, at->status.st_dev, at->status.st_ino);
}

static struct guest_stat describe(struct process *process, const struct location *at)
{
    const struct stat *host = &at->status;
    const struct inode *inode = inode_at(process, at);
    bool directory = S_ISDIR(host->st_mode);
    uint32_t owner = !at->name[0] || host->st_uid == geteuid() ? GUEST_USER : 0;
    uint64_t size = directory ? BLOCK_SIZE : host->st_size;
    return (struct guest_stat){
        .device = GUEST_DEVICE,
        .number = inode->number,
        .mode = host->st_mode,
        .links = directory ? 1 : host->st_nlink, /* 1 says that subfolders are not counted */
        .user = owner,
        .group = owner,
        .special_device = host->st_rdev,
        .size = size,
        .block_size = BLOCK_SIZE,
        .sectors = (size + BLOCK_SIZE - 1) / BLOCK_SIZE * (BLOCK_SIZE / SECTOR_SIZE),
        .accessed = inode->accessed,
        .modified = inode->modified,
        .changed = inode->modified,
    };
}

/* For calls that start with a descriptor and a path, and accept only the `allowed` flags. */
static int find(struct process *process, const uint64_t *argument, unsigned flags, unsigned allowed,
                struct location *at)
{
    return flags & ~allowed ? -EINVAL : path_find(process, argument[0], argument[1], flags, at);
}

static int64_t stat_out(struct process *process, const struct location *at, uint64_t address)
{
    struct guest_stat status = describe(process, at);
    return copy_out(process, address, &status, sizeof status);
}

int64_t sys_newfstatat(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(at);
    int failure = find(process, argument, argument[3], STAT_FLAGS, &at);
    return failure ? failure : stat_out(process, &at, argument[2]);
}

int64_t sys_fstat(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(at);
    int failure = path_of_descriptor(process, argument[0], &at);
    return failure ? failure : stat_out(process, &at, argument[1]);
}

static struct statx_timestamp to_timestamp(struct timespec time)
{
    return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec};
}

int64_t sys_statx(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(at);
    int failure = find(process, argument, argument[2], STAT_FLAGS, &at);
    if (failure)
        return failure;
    struct guest_stat status = describe(process, &at);
    struct statx extended = {
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = status.block_size,
        .stx_nlink = status.links,
        .stx_uid = status.user,
        .stx_gid = status.group,
        .stx_mode = status.mode,
        .stx_ino = status.number,
        .stx_size = status.size,
        .stx_blocks = status.sectors,
        .stx_atime = to_timestamp(status.accessed),
        .stx_ctime = to_timestamp(status.changed),
        .stx_mtime = to_timestamp(status.modified),
        .stx_rdev_major = major(status.special_device),
        .stx_rdev_minor = minor(status.special_device),
        .stx_dev_minor = status.device,
    };
    return copy_out(process, argument[4], &extended, sizeof extended);
}

/* A terabyte, half of it free. */
static int64_t statfs_out(struct process *process, uint64_t address)
{
    enum { BLOCKS = 1 << 28 };
    static const struct statfs status = {
        .f_type = EXT4_SUPER_MAGIC,
        .f_bsize = BLOCK_SIZE,
        .f_frsize = BLOCK_SIZE,
        .f_blocks = BLOCKS,
        .f_bfree = BLOCKS / 2,
        .f_bavail = BLOCKS / 2,
        .f_files = BLOCKS,
        .f_ffree = BLOCKS / 2,
        .f_namelen = NAME_MAX,
    };
    return copy_out(process, address, &status, sizeof status);
}

int64_t sys_statfs(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(at);
    int failure = path_find(process, AT_FDCWD, argument[0], 0, &at);
    return failure ? failure : statfs_out(process, argument[1]);
}

int64_t sys_fstatfs(struct process *process, const uint64_t *argument)
{
    return descriptor_at(&process->files, argument[0]) ? statfs_out(process, argument[1]) : -EBADF;
}

int64_t sys_faccessat2(struct process *process, const uint64_t *argument)
{
    unsigned wanted = argument[2];
    if (wanted & ~(R_OK | W_OK | X_OK))
        return -EINVAL;
    SCOPED_LOCATION(at);
    int failure = find(process, argument, argument[3], LOOKUP_FLAGS | AT_EACCESS, &at);
    if (failure || location_flags(&at))
        return failure;
    if (!at.name[0])
        return wanted & ~(at.status.st_mode >> 6) ? -EACCES : 0;
    return host_result(faccessat(at.directory, at.name, wanted, 0));
}

int64_t sys_faccessat(struct process *process, const uint64_t *argument)
{
    return sys_faccessat2(process, (uint64_t[]){argument[0], argument[1], argument[2], 0});
}

static int64_t change_mode(const struct location *at, mode_t mode)
{
    return at->name[0] ? host_result(fchmodat(at->directory, at->name, mode & ALLPERMS, 0)) : 0;
}

int64_t sys_fchmodat(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(at);
    int failure = find(process, argument, 0, 0, &at);
    return failure ? failure : change_mode(&at, argument[2]);
}

int64_t sys_fchmod(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(at);
    int failure = path_of_descriptor(process, argument[0], &at);
    return failure ? failure : change_mode(&at, argument[1]);
}

/* The guest is an ordinary user with one group, so it can give no file away. */
static int64_t change_owner(uint32_t user, uint32_t group)
{
    return identity_is_kept(user) && identity_is_kept(group) ? 0 : -EPERM;
}

int64_t sys_fchownat(struct process *process, const uint64_t *argument)
{
    SCOPED_LOCATION(at);
    int failure = find(process, argument, argument[4], LOOKUP_FLAGS, &at);
    return failure ? failure : change_owner(argument[2], argument[3]);
}

int64_t sys_fchown(struct process *process, const uint64_t *argument)
{
    return descriptor_at(&process->files, argument[0]) ? change_owner(argument[1], argument[2])
                                                       : -EBADF;
}

static void set_time(const struct process *process, struct timespec *time, struct timespec wanted)
{
    if (wanted.tv_nsec == UTIME_NOW)
        *time = time_to_timespec(clock_real(&process->clock));
    else if (wanted.tv_nsec != UTIME_OMIT)
        *time = wanted;
}

int64_t sys_utimensat(struct process *process, const uint64_t *argument)
{
    struct timespec times[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};
    if (argument[2] && copy_in(process, argument[2], times, sizeof times))
        return -EFAULT;
    SCOPED_LOCATION(at);
    int failure = argument[1] ? find(process, argument, argument[3], LOOKUP_FLAGS, &at)
                              : path_of_descriptor(process, argument[0], &at);
    if (failure || !at.name[0])
        return failure;
    if (utimensat(at.directory, at.name, times, location_flags(&at)) < 0)
        return -errno;
    struct inode *inode = inode_at(process, &at);
    set_time(process, &inode->accessed, times[0]);
    set_time(process, &inode->modified, times[1]);
    return 0;
}
