/* Follows the bodies of functions and loops that are under way: measures their runs, keeps the
 * history of their steps, and picks the runs whose flows are watched. */
#pragma once

#include "sim/profile/flows.h"

struct scope_record {
    uint32_t block;
    struct scope_profile profile;
    unsigned depth;      /* how many of it are under way */
    uint64_t runs;       /* that have begun */
    uint64_t next_watch; /* the number of a run, from 0 */
    uint64_t last_watch; /* 1 + the same */
};

struct open_scope {
    struct scope_record *record;
    uint64_t stack_pointer;
    uint64_t run_start;
    guint first_step; /* in the history */
    uint32_t trip;
    bool is_function, is_running, is_watched, is_busy;
};

struct scopes {
    struct open_scope *open; /* the outermost first */
    guint depth, capacity;
    GRand *random;
    struct flows flows;
};

/* Where the program is. */
struct position {
    uint64_t time, stack_pointer;
    uint32_t block;
};

void scopes_init(struct scopes *scopes);
void scopes_destroy(struct scopes *scopes);

void scopes_open(struct scopes *scopes, struct scope_record *record, bool is_function,
                 uint64_t stack_pointer);
/* Closes all but the outermost `depth`. */
void scopes_unwind(struct scopes *scopes, guint depth, const struct position *position);

/* These concern the innermost scope. */
void scopes_begin_run(struct scopes *scopes, uint64_t time);
void scopes_begin_step(struct scopes *scopes, struct step_name name, uint64_t time);
void scopes_end_step(struct scopes *scopes, uint64_t time);
