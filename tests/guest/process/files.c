/* Files, descriptors, directories and pipes, in an empty working directory. */
#include "show.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static void show_file(const char *path)
{
    struct stat status;
    struct statx extended;
    if (show(path, lstat(path, &status)) == 0 &&
        statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &extended) == 0)
        printf("mode %o %o, size %ld\n", status.st_mode, extended.stx_mode,
               S_ISDIR(status.st_mode) ? 0 : status.st_size);
}

static void transfers(void)
{
    char text[32] = {0}, more[32] = {0};
    int file = SHOW(open("data", O_RDWR | O_CREAT | O_EXCL, 0666));
    if (file < 0)
        abort();
    SHOW(open("data", O_RDWR | O_CREAT | O_EXCL, 0666));
    SHOW(writev(file, (struct iovec[]){{"one ", 4}, {NULL, 0}, {"two three", 9}}, 3));
    SHOW(pwrite(file, "TWO", 3, 4));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(preadv(file, (struct iovec[]){{text, 5}, {more, 20}}, 2, 1));
    printf("%s|%s\n", text, more);
    SHOW(pread(file, text, 4, -1));
    SHOW(lseek(file, -99, SEEK_END));

    int copy = SHOW(fcntl(file, F_DUPFD_CLOEXEC, 20));
    if (copy < 0)
        abort();
    SHOW(fcntl(copy, F_GETFD));
    SHOW(lseek(copy, 2, SEEK_SET));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(fcntl(copy, F_SETFL, O_APPEND));
    SHOW(fcntl(file, F_GETFL) & (O_ACCMODE | O_APPEND));
    SHOW(write(file, "!", 1));
    SHOW(dup3(file, file, 0));
    SHOW(dup2(99, 5));
    SHOW(flock(file, LOCK_EX | LOCK_NB));
    SHOW(fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}));
    SHOW(fsync(file));
    SHOW(isatty(file));

    int target = SHOW(open("copy", O_WRONLY | O_CREAT, 0600));
    if (target < 0)
        abort();
    off_t offset = 4;
    SHOW(sendfile(target, file, &offset, 100));
    SHOW(offset);
    SHOW(read(target, text, 1));
    SHOW(ftruncate(target, 3));
    show_file("copy");
    SHOW(truncate("copy", 5000));
    show_file("copy");
    SHOW(close(target));
    SHOW(close(target));
}

static void names(void)
{
    char text[PATH_MAX] = {0};
    umask(027);
    SHOW(mkdir("folder/", 0777));
    SHOW(mkdir("folder", 0777));
    SHOW(symlink("folder", "link"));
    SHOW(symlink("../data", "link/up"));
    SHOW(symlink("loop", "loop"));
    SHOW(symlink("made", "dangling"));
    SHOW(open("dangling", O_WRONLY | O_CREAT | O_EXCL, 0666));
    SHOW(open("dangling", O_WRONLY | O_CREAT, 0666));
    SHOW(open("link", O_RDONLY | O_NOFOLLOW));
    SHOW(open("loop", O_RDONLY));
    SHOW(open("data/x", O_RDONLY));
    SHOW(open("data", O_RDONLY | O_DIRECTORY));
    SHOW(open("folder", O_WRONLY));
    SHOW(open("", O_RDONLY));
    SHOW(readlink("link/up", text, 4));
    puts(text);
    SHOW(readlink("data", text, 4));
    SHOW(rmdir("link/"));
    SHOW(rmdir("folder"));
    SHOW(link("data", "folder/hard"));
    SHOW(renameat2(AT_FDCWD, "copy", AT_FDCWD, "data", RENAME_NOREPLACE));
    SHOW(rename("copy", "link/moved"));
    SHOW(chmod("link/up", 0640));
    SHOW(access("data", X_OK));
    const char *paths[] = {"link", "link/", "link/up", "data", "data/", "made", "folder/../copy"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        show_file(paths[i]);

    struct stat status, other;
    SHOW(utimensat(AT_FDCWD, "link/up", (struct timespec[]){{5, 6}, {7, 8}}, 0));
    SHOW(stat("data", &status) | stat("folder/hard", &other));
    SHOW(status.st_mtime);
    SHOW(status.st_nlink);
    SHOW(status.st_ino == other.st_ino);
    SHOW(stat("made", &other) == 0 && status.st_ino == other.st_ino);

    SHOW(chdir("link"));
    puts(strrchr(getcwd(text, sizeof text), '/'));
    SHOW(realpath("up", text) && puts(strrchr(text, '/')));
    struct dirent **entries;
    int count = SHOW(scandir(".", &entries, NULL, alphasort));
    for (int i = 0; i < count; i++)
        printf("%s %d\n", entries[i]->d_name, entries[i]->d_type);
    int parent = open("..", O_RDONLY);
    SHOW(unlinkat(parent, "made", 0));
    SHOW(fchdir(parent));
    SHOW(access("made", F_OK));
}

static void pipes(void)
{
    static char bytes[100000];
    int ends[2], ready;
    SHOW(pipe2(ends, O_NONBLOCK));
    SHOW(read(ends[0], bytes, 1));
    SHOW(write(ends[1], "abc", 3));
    SHOW(ioctl(ends[0], FIONREAD, &ready) + ready);
    SHOW(lseek(ends[0], 0, SEEK_SET));
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    SHOW(select(ends[0] + 1, &readable, NULL, NULL, NULL));
    SHOW(read(ends[0], bytes, sizeof bytes));
    SHOW(select(ends[0] + 1, &readable, NULL, NULL, &(struct timeval){0, 1000}));
    SHOW(FD_ISSET(ends[0], &readable));
    SHOW(write(ends[1], bytes, sizeof bytes));
    SHOW(write(ends[1], bytes, 1));
    close(ends[1]);
    struct pollfd polled[] = {{ends[0], POLLIN, 0}, {ends[1], POLLOUT, 0}, {-1, POLLIN, 0}};
    SHOW(poll(polled, 3, -1));
    printf("%x %x %x\n", polled[0].revents, polled[1].revents, polled[2].revents);
    SHOW(read(ends[0], bytes, sizeof bytes));
    SHOW(read(ends[0], bytes, sizeof bytes));

    SHOW(mkfifo("fifo", 0600));
    int fifo = open("fifo", O_RDWR);
    SHOW(write(fifo, "abc", 3));
    SHOW(read(fifo, bytes, sizeof bytes));
}

static void temporary_file(void)
{
    int number = 0;
    FILE *file = tmpfile();
    if (!file)
        abort();
    fputs("42", file);
    SHOW(fseek(file, 0, SEEK_SET) == 0 && fscanf(file, "%d", &number) == 1 ? number : 0);
    fclose(file);
}

int main(void)
{
    umask(022);
    transfers();
    names();
    pipes();
    temporary_file();
    return 0;
}
