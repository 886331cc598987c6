/* Prints all that it can learn of its surroundings; none of it may depend on the host. */
#include "show.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static void show_folder(void)
{
    DIR *folder = opendir(".");
    if (!folder)
        abort();
    struct stat status;
    for (struct dirent *entry; (entry = readdir(folder)) && stat(entry->d_name, &status) == 0;)
        printf("%s %lu %ld %d %ld\n", entry->d_name, status.st_ino, status.st_mtime,
               status.st_blksize, status.st_blocks);
    closedir(folder);
}

static void show_stack(void)
{
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0)
        pthread_attr_getstack(&attributes, &bottom, &size);
    printf("on its stack: %d\n", (size_t)((char *)&size - (char *)bottom) < size);
}

int main(int count, char **arguments, char **environment)
{
    char line[4096];
    unsigned long random[2];
    struct utsname system;
    struct rusage usage;
    struct statvfs disk;
    printf("%d %s %p %s\n", count, arguments[0], (void *)environment, (char *)getauxval(AT_EXECFN));
    puts(realpath("/proc/self/exe", line) ? line : "no path");
    getrandom(&random[0], sizeof *random, 0);
    read(open("/dev/urandom", O_RDONLY), &random[1], sizeof *random);
    printf("%lx %lx %lx\n", random[0], random[1], *(unsigned long *)getauxval(AT_RANDOM));
    time_t now = time(NULL);
    printf("%d %d %ld %s", getpid(), getuid(), clock(), ctime(&now));
    uname(&system);
    getrusage(RUSAGE_SELF, &usage);
    statvfs(".", &disk);
    printf("%s %s %ld %lu\n", system.nodename, system.release, usage.ru_maxrss, disk.f_bfree);
    printf("cores: %ld\n", sysconf(_SC_NPROCESSORS_ONLN));
    printf("%d %d %ld\n", isatty(STDIN_FILENO), isatty(STDOUT_FILENO), sysconf(_SC_PHYS_PAGES));
    show_folder();
    show_stack();

    /* Stops before the end of the input, so that libc has some to give back at exit. */
    long lines = 0;
    while (fgets(line, sizeof line, stdin) && strcmp(line, "stop\n") != 0)
        lines++;
    printf("lines: %ld\n", lines);
    return 0;
}
