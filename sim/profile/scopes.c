#include "sim/profile/scopes.h"

#include <string.h>

enum {
    KEPT_STEPS = 256, /* of each scope, at least */
    MOST_TRIPS = 1000000,
    SAMPLING_SCALE = 1024, /* after N runs, about SAMPLING_SCALE / N of them are watched */
};

void scopes_init(struct scopes *scopes)
{
    scopes->random = g_rand_new_with_seed(1);
    flows_init(&scopes->flows);
}

void scopes_destroy(struct scopes *scopes)
{
    g_free(scopes->open);
    g_rand_free(scopes->random);
    flows_destroy(&scopes->flows);
}

static struct open_scope *innermost(const struct scopes *scopes)
{
    return &scopes->open[scopes->depth - 1];
}

static __attribute__((noinline)) void make_room(struct flows *flows, const struct open_scope *scope)
{
    if (flows->history_length - scope->first_step == 2 * KEPT_STEPS) {
        struct past_step *first = flows->history + scope->first_step;
        memcpy(first, first + KEPT_STEPS, KEPT_STEPS * sizeof *first);
        flows->history_length -= KEPT_STEPS;
    } else {
        flows->history_capacity = 2 * flows->history_capacity + KEPT_STEPS;
        flows->history = g_renew(struct past_step, flows->history, flows->history_capacity);
    }
}

static void remember(struct flows *flows, const struct open_scope *scope, struct step_name name,
                     uint64_t time)
{
    if (G_UNLIKELY(flows->history_length - scope->first_step == 2 * KEPT_STEPS ||
                   flows->history_length == flows->history_capacity))
        make_room(flows, scope);
    flows->history[flows->history_length++] = (struct past_step){time, time, scope->trip, name};
}

void scopes_open(struct scopes *scopes, struct scope_record *record, bool is_function,
                 uint64_t stack_pointer)
{
    if (G_UNLIKELY(scopes->depth == scopes->capacity)) {
        scopes->capacity = 2 * scopes->capacity + 1;
        scopes->open = g_renew(struct open_scope, scopes->open, scopes->capacity);
    }
    record->depth++;
    scopes->open[scopes->depth++] = (struct open_scope){.record = record,
                                                        .stack_pointer = stack_pointer,
                                                        .first_step = scopes->flows.history_length,
                                                        .is_function = is_function};
}

static void measure_run(const struct open_scope *scope, uint64_t time)
{
    struct scope_profile *profile = &scope->record->profile;
    if (!scope->is_running)
        return;
    length_profile_add(&profile->lengths, time - scope->run_start);
    if (scope->record->depth == 1) {
        profile->outermost_runs++;
        profile->outermost_instructions += time - scope->run_start;
    }
}

void scopes_unwind(struct scopes *scopes, guint depth, const struct position *position)
{
    for (; scopes->depth > depth; scopes->depth--) {
        const struct open_scope *scope = innermost(scopes);
        measure_run(scope, position->time);
        if (scope->is_watched && scope->is_function)
            flows_watch_sequel(&scopes->flows, position->block, position->time,
                               position->stack_pointer);
        else if (scope->is_watched)
            flows_end_watch(&scopes->flows);
        scope->record->profile.squared_trips +=
            (uint64_t)scope->trip * MIN(scope->trip, MOST_TRIPS);
        scope->record->depth--;
        scopes->flows.history_length = scope->first_step;
    }
}

/* The run stands for those since the last that was watched. */
static __attribute__((noinline)) void watch_run(struct scopes *scopes, struct open_scope *scope)
{
    struct scope_record *record = scope->record;
    uint64_t weight = record->runs - record->last_watch;
    record->profile.watched += weight;
    record->last_watch = record->runs;
    record->next_watch = record->runs + (uint64_t)(2 * g_rand_double(scopes->random) *
                                                   record->runs / SAMPLING_SCALE);
    scope->is_watched = true;
    flows_begin_watch(&scopes->flows, record->block, scope->first_step,
                      (struct sample){weight, record->runs <= SAMPLING_SCALE / 2},
                      scope->stack_pointer);
}

void scopes_begin_run(struct scopes *scopes, uint64_t time)
{
    struct open_scope *scope = innermost(scopes);
    measure_run(scope, time);
    if (scope->is_watched)
        flows_end_watch(&scopes->flows);
    scope->is_running = true;
    scope->is_watched = scope->is_busy = false;
    scope->run_start = time;
    scope->trip++;
    remember(&scopes->flows, scope, (struct step_name){.kind = STEP_NONE}, time);
    if (G_UNLIKELY(scope->record->runs++ == scope->record->next_watch) && time < LAST_WATCHED_TIME)
        watch_run(scopes, scope);
}

void scopes_begin_step(struct scopes *scopes, struct step_name name, uint64_t time)
{
    if (!scopes->depth)
        return;
    struct open_scope *scope = innermost(scopes);
    scope->is_busy = true;
    remember(&scopes->flows, scope, name, time);
    if (scope->is_watched)
        flows_note_step(&scopes->flows, true);
}

void scopes_end_step(struct scopes *scopes, uint64_t time)
{
    if (!scopes->depth || !innermost(scopes)->is_busy)
        return;
    struct open_scope *scope = innermost(scopes);
    scope->is_busy = false;
    scopes->flows.history[scopes->flows.history_length - 1].end = time;
    if (scope->is_watched)
        flows_note_step(&scopes->flows, false);
}
