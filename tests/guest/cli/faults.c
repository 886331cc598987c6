/* Ends in the way that its argument names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int *volatile nowhere;
static void (*volatile no_function)(void);

__attribute__((noinline)) static int read_through(const int *pointer)
{
    return *pointer; /* load */
}

__attribute__((always_inline)) static inline void clear(int *pointer)
{
    *pointer = 0; /* inlined */
}

__attribute__((noinline)) static int descend(int depth)
{
    volatile char frame[256] = {0};
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    if (strcmp(how, "load") == 0)
        return read_through(nowhere + 2) + 1;
    if (strcmp(how, "store") == 0)
        *(volatile char *)"constant" = 0; /* store */
    if (strcmp(how, "inlined") == 0)
        clear(nowhere);
    if (strcmp(how, "library") == 0)
        return (int)strlen((const char *)nowhere); /* library */
    if (strcmp(how, "jump") == 0)
        no_function(); /* jump */
    if (strcmp(how, "illegal") == 0)
        __asm__ volatile(".2byte 0"); /* illegal */
    if (strcmp(how, "abort") == 0)
        abort(); /* abort */
    if (strcmp(how, "stack") == 0)
        return descend(0);
    for (int i = 1; i < argc; i++)
        puts(argv[i]);
    return 3;
}
