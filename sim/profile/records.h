/* The profiler's state, which its probes, its memory watcher and its writer share. */
#pragma once

#include "sim/profile/analyzer.h"
#include "sim/profile/edges.h"
#include "sim/profile/profiler.h"
#include "sim/profile/scopes.h"

#include <jansson.h>

struct call_record {
    uint64_t calls; /* recursive ones too */
    struct length_profile lengths;
};

struct nesting {
    struct loop_record *outer; /* the nearest, in whatever function */
    uint64_t instructions;
};

struct loop_record {
    uint32_t header;
    struct loop_profile profile;
    GArray *nestings;
    unsigned depth; /* invocations under way */

    struct analyzer *analyzer;
    bool is_sampled;       /* its outermost invocation under way */
    uint64_t next_sample;  /* the number of an invocation, from 1 */
    uint64_t last_sample;  /* the same; 0 at first */
    unsigned burst_left;   /* samples before the next gap */
    uint64_t burst_weight; /* the invocations that each of them stands for */
};

struct block_record {
    uint64_t count;
    struct loop_record *loop;   /* that it heads, once that has been entered */
    GArray *calls;              /* of struct call_record, or NULL */
    struct scope_record *scope; /* that it begins, once that has been entered */
    bool is_entry;              /* of a function */
};

/* A call or an invocation that is under way. */
struct activation {
    struct loop_record *loop; /* NULL for a call */
    uint32_t block;
    uint32_t call;
    uint64_t start;
    uint64_t stack_pointer;
    guint scope_depth; /* outside it */
};

struct dependence {
    struct dependence_key {
        struct access_site store, load; /* both the same for a system call */
        uint32_t header;
        uint32_t is_system_call;
    } key;
    uint64_t reads;
    uint64_t near_reads; /* of what the segment just before stored */
};

enum { RECENT_DEPENDENCES = 1024 };

struct profiler {
    struct chip *chip;
    json_t *functions;
    struct block_record *blocks;
    uint32_t block_count;
    bool numbers_steps; /* in its source columns */

    uint32_t block;              /* that is running, or whose call is */
    uint64_t probe_instructions; /* executed so far */
    uint64_t time;               /* the other instructions, at the last probe that asked */
    struct row row;              /* of the coming trip */
    GArray *activations;
    GPtrArray *open_loops; /* each once, the outermost first */
    GPtrArray *sampled;    /* those of them that are */
    GRand *random;

    uint32_t tick;
    struct shadow shadow;
    GHashTable *dependences;
    struct dependence *recent[RECENT_DEPENDENCES];

    struct edges edges;
    struct scopes scopes;
    struct tracer *tracer; /* or NULL */
};

/* The functions of a watcher; the context is the profiler. */
void probes_handle(void *context, struct core *core, uint64_t tag, uint64_t value);
void accesses_load(void *context, const struct op *op, uint64_t address, unsigned size);
void accesses_store(void *context, const struct op *op, uint64_t address, unsigned size,
                    uint64_t value);
void accesses_trap(void *context, struct core *core, const struct trap *trap);

GHashTable *accesses_new_dependences(void);
/* Ends whatever is under way, and returns the length of the run without its probes. */
uint64_t probes_finish(struct profiler *profiler);
char *writer_text(struct profiler *profiler, uint64_t instructions);
