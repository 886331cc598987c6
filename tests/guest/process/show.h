/* Prints what calls return, so that a run can be compared with another system's line by line. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <stdio.h>
#include <string.h>

static inline long show(const char *text, long result)
{
    printf("%s = %ld %s\n", text, result, result == -1 ? strerrorname_np(errno) : "");
    return result;
}

#define SHOW(call) show(#call, (long)(call))
