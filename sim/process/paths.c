#include "sim/process/paths.h"
#include "sim/process/state.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static void set_directory(struct location *location, int directory)
{
    if (location->directory >= 0)
        close(location->directory);
    location->directory = directory;
}

void location_clear(struct location *location)
{
    set_directory(location, -1);
    g_clear_pointer(&location->file, open_file_release);
}

int location_flags(const struct location *location)
{
    return S_ISLNK(location->status.st_mode) ? AT_SYMLINK_NOFOLLOW : 0;
}

/* Pipes and standard streams get an empty name, with which every host call fails. */
static int locate_file(struct open_file *file, struct location *location)
{
    if (!file)
        return -ENOENT;
    location->file = open_file_acquire(file);
    location->exists = true;
    location->name[0] = '\0';
    location->status = (struct stat){.st_mode = S_IFIFO | S_IRUSR | S_IWUSR, .st_nlink = 1};
    struct stat status;
    if (file->kind == FILE_PIPE || fstat(file->host, &status) < 0)
        return 0;
    if (file->kind == FILE_STREAM) {
        /* Some programs size their buffer by this without asking what kind of file it is. */
        location->status.st_size = file->regular ? status.st_size : 0;
        return 0;
    }
    location->status = status;
    /* Through the host's /proc, a descriptor of a link would be followed out of our sight. */
    if (!S_ISLNK(status.st_mode))
        g_snprintf(location->name, sizeof location->name, "/proc/self/fd/%d", file->host);
    return 0;
}

static int locate_maps(struct process *process, struct location *location)
{
    struct open_file *file = open_file_in_memory(process);
    if (!file)
        return -errno;
    g_autoptr(GString) text = mappings_describe(process);
    int result =
        pwrite(file->host, text->str, text->len, 0) < 0 ? -errno : locate_file(file, location);
    open_file_release(file);
    return result;
}

/* What follows `prefix` in a path, if that ends at the end of a component; otherwise NULL. */
static const char *after(const char *path, const char *prefix)
{
    const char *rest = g_str_has_prefix(path, prefix) ? path + strlen(prefix) : NULL;
    return rest && (*rest == '/' || *rest == '\0') ? rest : NULL;
}

/* `path` is what remains to be resolved on entering /proc. */
static int locate_in_proc(struct process *process, const char *path, enum path_mode mode,
                          struct location *location)
{
    g_autofree char *plain = g_canonicalize_filename(path + strspn(path, "/"), "/");
    g_autofree char *by_number = g_strdup_printf("/%d", GUEST_PID);
    const char *entry = strcmp(plain, "/") == 0 ? "" : after(plain, "/self");
    entry = entry ? entry : after(plain, "/thread-self");
    entry = entry ? entry : after(plain, by_number);
    if (!entry)
        return -ENOENT;
    if (mode == PATH_ENTRY)
        return -EACCES;
    if (strcmp(entry, "") == 0 || strcmp(entry, "/fd") == 0) {
        /* Enough of a directory for realpath to pass through. */
        location->exists = true;
        location->name[0] = '\0';
        location->status = (struct stat){.st_mode = S_IFDIR | S_IXUSR, .st_nlink = 1};
        return 0;
    }
    if (strcmp(entry, "/maps") == 0)
        return locate_maps(process, location);
    if (strcmp(entry, "/exe") == 0) {
        location->link_text = GUEST_PATH;
        return locate_file(process->files.executable, location);
    }
    const char *number_text = after(entry, "/fd");
    guint64 number;
    if (!number_text || !g_ascii_string_to_unsigned(number_text + 1, 10, 0, INT_MAX, &number, NULL))
        return -ENOENT;
    return locate_file(descriptor_file(&process->files, number), location);
}

static long file_system_of(int descriptor)
{
    struct statfs status;
    return fstatfs(descriptor, &status) == 0 ? status.f_type : 0;
}

/* Replaces the first `length` bytes of `path`, which name a link, with the link's text. */
static int expand_link(GString *path, size_t length, struct location *location)
{
    /* The host may forbid following this link, as one that a stranger left in /tmp. */
    if (faccessat(location->directory, location->name, F_OK, 0) < 0 && errno == EACCES &&
        (location->status.st_uid != geteuid()))
        return -EACCES;
    char text[PATH_MAX];
    ssize_t size = readlinkat(location->directory, location->name, text, sizeof text);
    if (size <= 0)
        return -ENOENT;
    g_string_erase(path, 0, length);
    g_string_prepend_len(path, text, size);
    if (text[0] == '/')
        set_directory(location, open("/", O_PATH | O_CLOEXEC));
    return 0;
}

/* Opens the location's name, without following it, and fills in its status. */
static int look_up(struct location *location)
{
    int entry = openat(location->directory, location->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    location->status = (struct stat){0};
    location->exists = entry >= 0 && fstat(entry, &location->status) == 0;
    return host_result(entry);
}

static int walk(struct process *process, GString *path, enum path_mode mode,
                struct location *location)
{
    for (unsigned links = 0;;) {
        g_string_erase(path, 0, strspn(path->str, "/"));
        size_t length = strcspn(path->str, "/");
        const char *rest = path->str + length;
        bool slash = *rest == '/', last = rest[strspn(rest, "/")] == '\0';
        if (length > NAME_MAX)
            return -ENAMETOOLONG;
        g_strlcpy(location->name, length ? path->str : ".", MAX(length, 1) + 1);

        int entry = look_up(location);
        if (entry < 0 && (entry != -ENOENT || !last))
            return entry;
        long file_system = entry < 0 ? 0 : file_system_of(entry);
        if (file_system == PROC_SUPER_MAGIC || file_system == SYSFS_MAGIC) {
            close(entry);
            bool at_root = file_system == PROC_SUPER_MAGIC &&
                           file_system_of(location->directory) != PROC_SUPER_MAGIC &&
                           S_ISDIR(location->status.st_mode);
            return at_root ? locate_in_proc(process, rest, mode, location) : -ENOENT;
        }
        bool follow = S_ISLNK(location->status.st_mode) &&
                      (!last || mode == PATH_FOLLOW || (mode == PATH_NO_FOLLOW && slash));
        if (!follow && !last) {
            set_directory(location, entry);
            g_string_erase(path, 0, length);
            continue;
        }
        if (entry >= 0)
            close(entry);
        if (!follow) {
            if (slash && mode != PATH_ENTRY && location->exists &&
                !S_ISDIR(location->status.st_mode))
                return -ENOTDIR;
            g_strlcat(location->name, slash ? "/" : "", sizeof location->name);
            return 0;
        }
        int failure = ++links > MOST_LINKS ? -ELOOP : expand_link(path, length, location);
        if (failure)
            return failure;
    }
}

static int open_start(const struct process *process, int descriptor, const char *path)
{
    if (path[0] == '/')
        return host_result(open("/", O_PATH | O_CLOEXEC));
    int folder = process->files.folder;
    if (descriptor != AT_FDCWD) {
        const struct open_file *file = descriptor_file(&process->files, descriptor);
        if (!file || !file->directory)
            return file ? -ENOTDIR : -EBADF;
        folder = file->host;
    }
    return folder < 0 ? -EACCES : host_result(fcntl(folder, F_DUPFD_CLOEXEC, 0));
}

static int locate(struct process *process, int descriptor, const char *text, enum path_mode mode,
                  struct location *location)
{
    /* The guest's clock is in UTC, wherever the host stands. */
    if (text[0] == '\0' || strcmp(text, "/etc/localtime") == 0)
        return -ENOENT;
    if (strcmp(text, GUEST_PATH) == 0)
        return mode == PATH_ENTRY ? -EACCES : locate_file(process->files.executable, location);
    int start = open_start(process, descriptor, text);
    if (start < 0)
        return start;
    set_directory(location, start);
    g_autoptr(GString) path = g_string_new(text);
    return walk(process, path, mode, location);
}

int path_locate(struct process *process, int descriptor, uint64_t path_address, enum path_mode mode,
                struct location *location)
{
    char text[PATH_MAX];
    int failure = copy_string_in(process, path_address, text, sizeof text);
    return failure ? failure : locate(process, descriptor, text, mode, location);
}

int path_of_descriptor(struct process *process, int descriptor, struct location *location)
{
    return locate_file(descriptor_file(&process->files, descriptor), location) ? -EBADF : 0;
}

int path_find(struct process *process, int descriptor, uint64_t path_address, unsigned flags,
              struct location *location)
{
    char text[PATH_MAX];
    int failure = copy_string_in(process, path_address, text, sizeof text);
    if (failure)
        return failure;
    bool itself = text[0] == '\0' && (flags & AT_EMPTY_PATH);
    if (itself && descriptor != AT_FDCWD)
        return path_of_descriptor(process, descriptor, location);
    failure = locate(process, descriptor, itself ? "." : text,
                     flags & AT_SYMLINK_NOFOLLOW ? PATH_NO_FOLLOW : PATH_FOLLOW, location);
    return failure || location->exists ? failure : -ENOENT;
}
