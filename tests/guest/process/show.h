/* Prints what calls return, so that a run can be compared with another system's line by line. */
#pragma once

#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library asks for this name */
#include <errno.h>
#include <stdio.h>
#include <string.h>

static inline long show(const char *text, long result)
{
    printf("%s = %ld %s\n", text, result, result == -1 ? strerrorname_np(errno) : "");
    return result;
}

#define SHOW(call) show(#call, (long)(call))
