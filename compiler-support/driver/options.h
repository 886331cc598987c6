/* The command line: spmtcc's own options, and the rest, which go to clang unread. */
#pragma once

#include "compiler-support/spice/spice.h"
#include "isa/marker.h"

struct loop_name {
    char *file;
    unsigned line;
};

struct options {
    enum marker_scheme scheme;
    bool scheme_given;
    GArray *loops; /* of struct loop_name */
    bool everywhere;
    bool markers_only;
    bool help;
    struct spice_settings spice;
    char *report;
    GPtrArray *clang_arguments;
};

/* `arguments` ends with NULL and lacks the program's name. Clear `options` even after an error. */
bool options_parse(struct options *options, const char *const *arguments, GError **error);
/* Checks what matters only when a program is linked. */
bool options_check_link(const struct options *options, GError **error);
void options_clear(struct options *options);
char *options_help(void);

bool loop_name_matches(const struct loop_name *name, const char *path, unsigned line);
