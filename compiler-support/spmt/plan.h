/* SpMT: a program's partition into speculative threads. docs/partitioning.md describes it.
 *
 * A plan lists the candidate threads. The same program, facts and settings give the same list, so
 * a build can be repeated with another choice among them. */
#pragma once

#include "compiler-support/dependence/facts.h"
#include "compiler-support/marker/marker.h"
#include "compiler-support/spmt/counters.h"
#include "compiler-support/spmt/settings.h"

enum { MOST_WAYS = 5 };
#define WORTHWHILE 1.15 /* as an estimated speed-up */

/* A join and its spawn. */
struct thread {
    unsigned point; /* its index in the plan */
    enum thread_kind kind;
    const struct scope *scope; /* that holds them; a loop's own */
    LLVMMetadataRef location;
    /* They come before these instructions. A loop joins on its back edge, and without `spawn` it
     * spawns at its top. */
    LLVMValueRef spawn, join;
    unsigned first_moment, end_moment; /* of the scope, from the spawn to the join */
    double frequency;                  /* of the spawn, for each call of the function */
    double length;                     /* from the spawn to the join; for a loop, in one trip */
    double delay;                      /* by dependences, in percent of that */
    double speedup;                    /* of what it and its parent run */
    double share;                      /* of the whole run, for which it may overlap its parent */
    bool recurses;                     /* its parent calls the same function meanwhile */
    GHashTable *awaited_stores, *stale_loads; /* see struct slice_request */

    GHashTable *early_values; /* keys only: next values that come well before a trip's end */
    GArray *copies;           /* of struct counter_copy */
    GPtrArray *counters;      /* that it keeps to itself; NULL if it cannot be built */
    /* Before this, it waits for its parent to end, as it would surely read too early; or NULL. */
    LLVMValueRef wait;

    /* The ways in which it can be built, as the trips in a chunk; none if it cannot be. */
    unsigned trips[MOST_WAYS], ways;
    unsigned best_way;    /* from 1 */
    unsigned way;         /* the one chosen, or 0 */
    bool is_reserve;      /* not chosen, but worth a trial */
    struct thread *outer; /* the nearest one in whose threads it runs, perhaps in a caller */
    GString *reason;
    char *live_ins; /* once it has been built */
};

/* Lengths in instructions, from the machine and the settings. */
struct limits {
    unsigned cores;
    double least, ideal, most; /* of a thread */
    double comfortable;        /* the most that is sure to fit its core's cache */
    double overhead;           /* that a thread costs its core */
    double latency;            /* of a spawn, or of a value between threads */
};

/* Says whether the user has named a loop. */
typedef bool loop_filter(const void *context, LLVMMetadataRef location);

struct plan {
    struct spmt_settings settings;
    struct limits limits;
    bool everywhere;       /* every legal thread is chosen */
    loop_filter *is_named; /* if not NULL, those loops are chosen and nothing else */
    const void *context;
    bool is_profiled;

    LLVMModuleRef module;
    struct analysis *analysis;
    const struct facts *facts;
    struct counters *counters;
    GPtrArray *threads; /* by function; in each, one that holds another comes before it */
};

static inline struct thread *plan_thread(const struct plan *plan, unsigned point)
{
    return plan->threads->pdata[point];
}

static inline bool plan_has(const struct plan *plan, enum spmt_feature feature)
{
    return plan->settings.features & feature;
}

/* For the thread that starts before `join`, or else for the scope's loop. */
static inline GPtrArray *plan_find_counters(const struct plan *plan, const struct scope *scope,
                                            LLVMValueRef join)
{
    return plan_has(plan, SPMT_SINK) ? counters_find(plan->counters, plan->analysis, scope,
                                                     (struct stretch){scope->header, join})
                                     : g_ptr_array_new();
}

struct limits limits_for(const struct machine *machine, const struct spmt_settings *settings);
/* Finds the threads and makes a first choice. The caller has set all the other fields. */
void plan_partition(struct plan *plan);
void plan_clear(struct plan *plan);

typedef struct plan Plan;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

struct thread *thread_new(const struct scope *scope, enum thread_kind kind,
                          LLVMMetadataRef location);
void thread_free(struct thread *thread);

static inline struct marker thread_marker(const struct thread *thread)
{
    return (struct marker){
        MARKER_SPAWN, SCHEME_SPMT, thread->location, {thread->point, thread->kind}};
}

/* A log for a replay lies in the frame, which recursion multiplies. */
static inline unsigned thread_most_words(const struct thread *thread)
{
    return thread->scope->is_recursive ? 16 : 256;
}

/* Puts region markers around the outermost of the chosen threads. */
void plan_mark_regions(const struct plan *plan);
/* Builds the chosen threads, with placeholders for their markers. */
void plan_build_threads(struct plan *plan);
/* An array for placeholders_lower, which the caller frees. */
struct marker *plan_markers(const struct plan *plan);
/* An array of struct candidate, for the report. */
GArray *plan_candidates(const struct plan *plan);
