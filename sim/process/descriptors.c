/* The table of descriptors, and the flags with which files are opened. */
#include "sim/process/state.h"

#include <fcntl.h>
#include <unistd.h>

/* Hosts number some of these differently. O_ASYNC and O_DIRECT are left out on purpose: one would
 * signal the simulator, and the other depends on the host's block size. */
static const struct {
    uint32_t guest;
    int host;
} open_flags[] = {
    {01, O_WRONLY},         {02, O_RDWR},           {0100, O_CREAT},       {0200, O_EXCL},
    {01000, O_TRUNC},       {02000, O_APPEND},      {04000, O_NONBLOCK},   {010000, O_DSYNC},
    {0200000, O_DIRECTORY}, {0400000, O_NOFOLLOW},  {02000000, O_CLOEXEC}, {04010000, O_SYNC},
    {010000000, O_PATH},    {020200000, O_TMPFILE},
};

int open_flags_to_host(uint32_t guest)
{
    int host = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(open_flags); i++)
        if ((guest & open_flags[i].guest) == open_flags[i].guest)
            host |= open_flags[i].host;
    return host;
}

uint32_t open_flags_to_guest(int host)
{
    uint32_t guest = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(open_flags); i++)
        if ((host & open_flags[i].host) == open_flags[i].host)
            guest |= open_flags[i].guest;
    return guest;
}

void files_init(struct process *process, const int *streams, int executable)
{
    struct files *files = &process->files;
    *files = (struct files){
        .descriptors = g_array_new(FALSE, TRUE, sizeof(struct descriptor)),
        .inodes = inodes_new(),
        .umask = umask(0),
    };
    umask(files->umask);
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++) {
        /* Where a stream was closed, a file of the simulator's own may have taken its number.
         * Unlike an inherited descriptor, that one is marked close-on-exec. */
        if (streams || fcntl(number, F_GETFD) == 0)
            descriptor_set(files, number,
                           open_file_stream(files, streams ? streams[number] : number,
                                            number == STDIN_FILENO ? O_RDONLY : O_WRONLY),
                           false);
    }
    files->executable = open_file_adopt(files, fcntl(executable, F_DUPFD_CLOEXEC, 0), O_RDONLY);
    files->folder = open(".", O_PATH | O_CLOEXEC);
}

void files_destroy(struct files *files)
{
    open_file_release(files->executable);
    if (files->folder >= 0)
        close(files->folder);
    g_array_unref(files->descriptors);
    g_hash_table_unref(files->inodes);
}

struct descriptor *descriptor_at(const struct files *files, int number)
{
    if ((unsigned)number >= files->descriptors->len)
        return NULL;
    struct descriptor *descriptor = &g_array_index(files->descriptors, struct descriptor, number);
    return descriptor->file ? descriptor : NULL;
}

struct open_file *descriptor_file(const struct files *files, int number)
{
    const struct descriptor *descriptor = descriptor_at(files, number);
    return descriptor ? descriptor->file : NULL;
}

int descriptor_find_free(const struct process *process, int lowest)
{
    while (descriptor_at(&process->files, lowest))
        lowest++;
    return (rlim_t)lowest < process->limits[RLIMIT_NOFILE].rlim_cur ? lowest : -EMFILE;
}

void descriptor_set(struct files *files, int number, struct open_file *file, bool close_on_exec)
{
    if ((unsigned)number >= files->descriptors->len)
        g_array_set_size(files->descriptors, number + 1);
    struct descriptor *descriptor = &g_array_index(files->descriptors, struct descriptor, number);
    open_file_release(descriptor->file);
    *descriptor = (struct descriptor){file, close_on_exec};
}

int descriptor_add(struct process *process, int lowest, struct open_file *file, bool close_on_exec)
{
    int number = descriptor_find_free(process, lowest);
    if (number < 0)
        open_file_release(file);
    else
        descriptor_set(&process->files, number, file, close_on_exec);
    return number;
}

void descriptors_close_all(struct files *files)
{
    for (unsigned number = 0; number < files->descriptors->len; number++)
        descriptor_set(files, number, NULL, false);
}
