/* Reads standard input and a file, and changes that file, so running it twice would show. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#ifndef GREETING
#define GREETING "sum"
#endif

/* Moves the second build's heap and variables. */
#ifdef PADDED
volatile char padding[12345] = {1};
#endif

int main(void)
{
    static char first[3], second[3];
    long sum = 0;
    for (int letter; (letter = getchar()) != EOF;)
        sum += letter;

    int log = open("log", O_RDWR | O_APPEND);
    if (log < 0)
        return 1;
    struct iovec parts[] = {{first, 2}, {second, 2}};
    const char *mapped = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, log, 0);
    if (readv(log, parts, 2) != 4 || mapped == MAP_FAILED || write(log, "more", 4) != 4)
        return 1;
    printf(GREETING " %ld %s %s %s %ld\n", sum, first, second, mapped,
           (long)lseek(log, 0, SEEK_END));
#ifdef PADDED
    return padding[1];
#else
    return 0;
#endif
}
