/* The command line of spmtsim. */
#pragma once

#include "sim/sampling/timed_part.h"

struct options {
    char *config;
    char **settings;
    char **environment;
    char *stats;
    char *baseline;
    char *record, *replay;
    char *profile;
    char *disassemble;
    char *skip, *roi, *max_instructions;
    struct timed_part_request timed_part; /* from those three */
    gboolean print_config, functional, lockstep, check, quiet, version;
    char **command; /* the program and its arguments; may be empty */
};

/* Prints the help and exits, if that is asked for. */
bool options_parse(struct options *options, char **argv, GError **error);
void options_clear(struct options *options);

bool options_machine(const struct options *options, struct config *machine, GError **error);
