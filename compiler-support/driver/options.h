/* The command line: spmtcc's own options, and the rest, which go to clang unread. */
#pragma once

#include "compiler-support/spice/spice.h"
#include "compiler-support/spmt/settings.h"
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
    struct spmt_settings spmt;
    unsigned history_length; /* of coprocessor threads */
    char *extraction;
    unsigned trials; /* the most builds to try; 0 for the default */
    char *roi;       /* the function that they time, or NULL */
    char *report, *dependences;
    bool instruments;      /* --profile-generate */
    char *profile;         /* --profile-use */
    GStrv train_arguments; /* NULL without --train */
    char *train_input;
    GPtrArray *machine; /* --config and --set, as words for spmtsim */
    GPtrArray *notices; /* lines for the user, which grow during the build */
    GPtrArray *clang_arguments;
};

/* `arguments` ends with NULL and lacks the program's name. Clear `options` even after an error. */
bool options_parse(struct options *options, const char *const *arguments, GError **error);
/* Checks what matters only when a program is linked. */
bool options_check_link(const struct options *options, GError **error);
void options_clear(struct options *options);
char *options_help(void);

void options_notify(const struct options *options, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline bool options_name_loops(const struct options *options)
{
    return options->everywhere || options->loops->len;
}

static inline bool options_train(const struct options *options)
{
    return options->train_arguments || options->train_input;
}

/* Whether the training run is repeated to try SpMT's threads. */
static inline bool options_try(const struct options *options)
{
    bool has_trials = options->scheme == SCHEME_COPROC ||
                      (options->scheme == SCHEME_SPMT && options->spmt.features & SPMT_TRIAL);
    return has_trials && options_train(options) && !options_name_loops(options);
}

/* Whether estimates will be made, or the machine's options at least have to be checked. */
bool options_need_machine(const struct options *options);

bool loop_name_matches(const struct loop_name *name, const char *path, unsigned line);
