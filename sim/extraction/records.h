/* The tracer's state. A scope is a loop or a function, and may become a candidate thread. */
#pragma once

#include "sim/extraction/memory_sets.h"
#include "sim/extraction/trace.h"
#include "sim/extraction/tracer.h"

enum {
    WATCHED_LEVELS = 16, /* the innermost activations; a scope that holds more is given up */
    OUTCOME_WORDS = 32,
};

/* What each branch last did. A branch gets its bit when its condition is first true. */
struct outcomes {
    uint64_t words[OUTCOME_WORDS];
};

struct base_record {
    enum base_kind kind;
    unsigned index;
    struct traced_scope *scope;
    const struct site_record *site;   /* of a live-in or a global */
    const struct base_record *holder; /* of a scalar pointer, which is `offset` bytes from it */
    int64_t offset;
    uint64_t overlaps, overlapped;

    /* In the activation that has this serial number. */
    uint64_t serial;
    uint64_t value;
    struct base_record *outer;        /* its own base in the activation around, or NULL */
    const struct memory_block *block; /* that the first access through it met, or NULL */
    struct extent extent;
    uint64_t trip;                        /* of its last access */
    int64_t highest, highest_before_trip; /* offsets at which an access began */
};

struct reference_record {
    struct reference_key {
        const struct site_record *access;
        const struct base_record *base;
        const struct abstract_memory_set *set;
    } key;
    struct offsets in_block, from_base;
    uint64_t count;
};

/* A block, as one scope's activations saw it. */
struct block_visits {
    const struct traced_scope *scope;
    uint32_t block;
    uint64_t serial; /* of the last activation to reach it */
    uint64_t count, activations;
    uint64_t instructions; /* in the scope that it begins */
};

/* The activations that touched about as much through the same bases. A scope's last shape takes all
 * that come after MOST_SHAPES. */
struct shape {
    uint64_t signature;
    uint64_t activations;
    GArray *extents;              /* by base */
    struct outcomes ever, always; /* true at their entries */
};

struct traced_scope {
    const struct site_record *site;
    unsigned depth;   /* activations under way */
    bool is_given_up; /* it holds a recursion, or too deep a nest */
    uint64_t activations, instructions, distances, last_end;
    GPtrArray *bases;
    GPtrArray *present; /* the bases that the activation under way has */
    struct outcomes at_entry;
    GHashTable *references, *visits;
    GArray *shapes;
};

struct site_record {
    struct site site;
    GPtrArray *members;               /* a scope's live-ins or a call's arguments, or NULL */
    struct traced_scope *scope;       /* once it has been entered */
    uint64_t value;                   /* of a live-in or a global */
    struct base_record *base;         /* of a live-in, or of the pointer that a load last read */
    unsigned outcome;                 /* 1 + its bit, or 0 */
    const struct memory_block *block; /* that an access last met */
    struct reference_record **references; /* the last at each level, modulo WATCHED_LEVELS */
};

struct traced_block_record {
    const struct site_record *key;               /* NULL if it is not traced */
    struct block_visits *visits[WATCHED_LEVELS]; /* as a site's references */
};

/* An activation that is under way. */
struct level {
    struct traced_scope *scope;
    struct site_record *call; /* that led to a function, or NULL */
    uint64_t serial, start, trip;
    guint profiler_depth; /* it ends when the profiler has fewer activations */
    guint first_variable;
};

struct stack_variable {
    const struct site_record *site;
    uint64_t address;
};

struct tracer {
    struct profiler *profiler;
    char *checksum;
    struct site_record *sites;
    uint32_t site_count;
    struct traced_block_record *blocks;

    uint64_t time;
    uint64_t length;          /* from the last SITE_LENGTH */
    struct site_record *call; /* that has been made, and has not reached its function */
    struct level *levels;
    unsigned depth, capacity;
    unsigned first_watched; /* the scopes of the levels below have been given up */
    uint64_t serial;
    GArray *variables;

    struct outcomes outcomes;
    GPtrArray *branches; /* by their bits */
    struct working_set working_set;
    struct trace trace;
};

static inline int32_t site_number(const struct tracer *tracer, const struct site_record *site)
{
    return site ? site - tracer->sites : NO_SITE;
}

static inline struct site_record *site_numbered(const struct tracer *tracer, int32_t number)
{
    return number == NO_SITE ? NULL : &tracer->sites[number];
}

void activations_begin(struct tracer *tracer, struct site_record *site);
void activations_end_innermost(struct tracer *tracer);
void activations_visit(struct tracer *tracer, uint32_t block);
void activations_free_scope(struct traced_scope *scope);

/* For the watched level at that depth: gives its live-ins their bases. */
void bases_begin(struct tracer *tracer, unsigned depth);
/* The base that an origin in the level's scope stands for, or NULL. */
struct base_record *bases_of_origin(struct tracer *tracer, unsigned depth, int32_t origin);
/* For an address whose origin is not known. */
struct base_record *bases_by_block(struct tracer *tracer, unsigned depth, uint64_t address,
                                   const struct memory_block *block);
/* The base for a pointer that has been loaded through `holder`, or NULL. It may become a new one
 * only if the activation has not stored it. */
struct base_record *bases_of_scalar_pointer(const struct level *level,
                                            const struct base_record *holder, uint64_t address,
                                            uint64_t value, bool is_read_first);

GHashTable *references_new(void);
void references_access(struct tracer *tracer, struct site_record *site, uint64_t address,
                       uint64_t size);

void shapes_set_outcome(struct tracer *tracer, struct site_record *branch, bool outcome);
void shapes_begin_activation(const struct tracer *tracer, struct traced_scope *scope);
void shapes_end_activation(const struct tracer *tracer, struct traced_scope *scope);
