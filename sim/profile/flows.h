/* Finds the values that pass through memory between the steps of the runs that are watched.
 *
 * Every scope under way keeps a history of when its steps began and ended. The time of a byte's
 * last change then tells both the innermost scope that holds store and load, and the step of it
 * that made the store, however deep in calls either was. */
#pragma once

#include "sim/profile/shadow.h"

/* For STEP_ACCESS, the index is the address of the load or store. */
struct step_name {
    uint32_t kind, block, index;
};

/* A call or a loop, or, without length, the start of a run. */
struct past_step {
    uint64_t start, end;
    uint32_t trip;
    struct step_name name;
};

struct flow_key {
    uint32_t scope;
    struct step_name producer, consumer;
    uint32_t distance_class; /* the binary digits of the trips between them */
};

struct flow {
    struct flow_key key;
    struct flow_profile profile;
    struct access_site store, load; /* an example */
    uint64_t address;               /* of all its values; 0 if there are several */
    uint64_t value, stride;
    unsigned values_seen;
};

/* What one run of a consumer has had from one producer so far. */
struct pending_flow {
    struct step_name producer;
    uint32_t distance_class, distance;
    int64_t last_store, first_load, lag;
    struct access_site store, load;
    uint64_t address, value;
};

enum { MOST_PENDING = 48, MOST_SEQUELS = 16, SEQUEL_HISTORY = 32 };

struct sample {
    uint64_t weight;  /* the runs that this one stands for */
    bool is_unbroken; /* no run of the scope has been passed over yet */
};

struct watch {
    uint32_t scope, trip;
    struct sample sample;
    uint64_t start;         /* of the run */
    uint64_t stack_pointer; /* the frames below it are private to each step */
    guint first_step, step_count;
    uint64_t earliest; /* the start of the history */
    bool is_busy;      /* in the last step of the history, which is the consumer */
    struct step_name consumer;
    uint64_t consumer_start;
    unsigned pending_count;
    struct pending_flow pending[MOST_PENDING];
};

/* A function that has returned, while the code after it is still watched. */
struct sequel {
    uint64_t expiry;
    struct past_step history[SEQUEL_HISTORY];
    struct watch watch;
};

struct flows {
    struct past_step *history; /* of all the scopes under way, the outermost first */
    guint history_length, history_capacity;
    GArray *watches; /* the outermost first */
    struct sequel sequels[MOST_SEQUELS];
    unsigned sequel_count;
    uint64_t eager_until; /* after this time, only some loads are followed */
    unsigned loads_to_skip;
    GHashTable *found; /* of struct flow */
};

struct flow_access {
    uint64_t time;
    struct access_site site;
    uint64_t stack_pointer;
    uint64_t address, value;
};

/* Shadow cells hold 32 bits of time. */
#define LAST_WATCHED_TIME UINT32_MAX

void flows_init(struct flows *flows);
void flows_destroy(struct flows *flows);

/* These concern the innermost watch, whose scope's history must be the last. */
void flows_begin_watch(struct flows *flows, uint32_t scope, guint first_step, struct sample sample,
                       uint64_t stack_pointer);
void flows_note_step(struct flows *flows, bool is_busy);
void flows_end_watch(struct flows *flows);
/* Ends it as a function's, and goes on to watch what follows. */
void flows_watch_sequel(struct flows *flows, uint32_t last_block, uint64_t time,
                        uint64_t stack_pointer);

void flows_load(struct flows *flows, const struct flow_access *load,
                const struct shadow_cell *cell);
void flows_wait(struct flows *flows, const struct flow_access *access);
/* When no watch is left. */
void flows_finish(struct flows *flows);

/* Deep inside a long step, a sample of the loads finds any dependence that matters. */
static inline bool flows_want_load(struct flows *flows, uint64_t time)
{
    enum { SKIPPED_LOADS = 22 }; /* one less than a prime, so as not to keep step with a loop */
    if (time < flows->eager_until)
        return true;
    if (flows->loads_to_skip--)
        return false;
    flows->loads_to_skip = SKIPPED_LOADS;
    return true;
}
