/* Resolves the guest's paths one component at a time, following links by hand. However a path is
 * spelt, it cannot then enter the host's /proc or /sys, which describe the simulator and its host.
 * A few files of /proc/self are provided instead. */
#pragma once

#include "sim/process/files.h"

#include <limits.h>

enum path_mode {
    PATH_FOLLOW,
    PATH_NO_FOLLOW, /* a link in the last place is meant itself, unless a slash follows it */
    PATH_ENTRY,     /* the directory entry is meant, to create, rename or remove it */
};

/* `directory` and `name` suit the host's *at calls. Where they name a link, it was not to be
 * followed, and the call must be told so. */
struct location {
    int directory;
    char name[NAME_MAX + 2];
    bool exists;
    struct stat status;     /* the host's, if it exists */
    struct open_file *file; /* if the path stands for a descriptor */
    const char *link_text;  /* if it is a link of the simulated /proc */
};

void location_clear(struct location *location);

/* Declares a location that is cleared at the end of its scope. */
#define SCOPED_LOCATION(name)                                                                      \
    __attribute__((cleanup(location_clear))) struct location name = {.directory = -1}

/* The last component need not exist. */
int path_locate(struct process *process, int descriptor, uint64_t path_address, enum path_mode mode,
                struct location *location);

/* It must exist. Takes the guest's AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. */
int path_find(struct process *process, int descriptor, uint64_t path_address, unsigned flags,
              struct location *location);

int path_of_descriptor(struct process *process, int descriptor, struct location *location);

/* AT_SYMLINK_NOFOLLOW if the location is a link. */
int location_flags(const struct location *location);
