/* Decides whether a loop's trips become threads, how many go into one, and where it is spawned. */
#include "compiler-support/loops/study.h"
#include "compiler-support/spmt/leap.h"
#include "compiler-support/spmt/partials.h"
#include "compiler-support/spmt/partition.h"
#include "compiler-support/spmt/slice.h"

#include <math.h>

enum { LARGEST_STUDIED = 4000, MOST_TRIPS = 1024, COUNTING_INSTRUCTIONS = 2 };

/* What passes from one trip to the next. */
struct carried {
    const struct plan *plan;
    const struct timeline *timeline;
    struct thread *thread;
    const struct loop *loop;
    double trip;    /* its length */
    double prelude; /* instructions for each trip */
    double replay;  /* the same, at the end of a chunk */
    unsigned most_trips;
    GArray *arcs;
    GHashTable *settled; /* the addresses of locations that are reduced or precomputed */
};

struct estimate {
    unsigned trips, spawn;
    double speedup, delay;
    struct arc worst; /* without a weight if there is none */
};

/* The last moment that a spawn has to wait for, if a prelude is to compute the value. */
static int last_costly_input(const struct carried *carried, LLVMValueRef value)
{
    int index = timeline_find(carried->timeline, value);
    if (index < 0 || timeline_at(carried->timeline, index)->is_costly ||
        !plan_has(carried->plan, SPMT_PRECOMPUTE))
        return index;
    int last = timeline_at(carried->timeline, index)->feeder;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        int input = last_costly_input(carried, LLVMGetOperand(value, i));
        last = MAX(last, input);
    }
    return last;
}

/* Whether the variable may keep its value through a trip, as a running best does. */
static bool may_stay(LLVMValueRef phi, LLVMValueRef next)
{
    if (LLVMIsAPHINode(next) || LLVMIsASelectInst(next) || ir_is_intrinsic(next, "llvm.smax") ||
        ir_is_intrinsic(next, "llvm.smin"))
        for (int i = 0; i < LLVMGetNumOperands(next); i++)
            if (LLVMGetOperand(next, i) == phi)
                return true;
    return false;
}

static void add_register_arc(struct carried *carried, LLVMValueRef phi, LLVMValueRef next)
{
    const struct timeline *timeline = carried->timeline;
    int made = timeline_find(timeline, next);
    int need = arc_first_need(carried->plan, timeline, phi, 0);
    if (made < 0 || need < 0)
        return;
    struct arc arc = {.source = MAX(last_costly_input(carried, next), 0),
                      .distance = timeline_at(timeline, need)->start,
                      .weight = may_stay(phi, next) ? 0.5 : 1,
                      .trips = 1,
                      .value = next};
    const struct moment *making = timeline_at(timeline, made);
    double rest = carried->trip - making->start - making->length;
    if (need <= made && rest > carried->plan->limits.overhead &&
        plan_has(carried->plan, SPMT_SINK)) {
        arc.distance += rest;
        g_hash_table_add(carried->thread->early_values, next);
    }
    g_array_append_val(carried->arcs, arc);
}

/* Returns the header's phis that are neither reduced nor counted. */
static GPtrArray *reduce_live_ins(struct carried *carried)
{
    const struct plan *plan = carried->plan;
    GPtrArray *rest = ir_phis(carried->loop->header);
    struct study study = study_loop(carried->loop);
    g_autoptr(Partials) partials =
        partials_new(study.outline, study.live_ins, 1, thread_most_words(carried->thread));
    for (unsigned i = 0; i < study.live_ins->count; i++) {
        const struct live_in *live_in = &study.live_ins->all[i];
        struct leap leap;
        if (((live_in->step || leap_of_trip(live_in, &leap)) && plan_has(plan, SPMT_PRECOMPUTE)) ||
            (partials_describe(partials, live_in) && plan_has(plan, SPMT_SINK)))
            g_ptr_array_remove(rest, study_original(&study, live_in));
    }
    if (plan_has(plan, SPMT_SINK)) {
        GArray *cells = study.outline->cells;
        for (guint i = 0; i < cells->len; i++)
            g_hash_table_add(carried->settled,
                             bridge_plain_address(g_array_index(cells, struct cell, i).store));
        struct replay_cost cost = partials_replay_cost(partials);
        carried->replay = cost.instructions;
        if (cost.most_words)
            carried->most_trips =
                MIN(carried->most_trips, thread_most_words(carried->thread) / cost.most_words);
    }
    for (guint i = 0; i < carried->thread->copies->len; i++)
        g_ptr_array_remove(rest,
                           g_array_index(carried->thread->copies, struct counter_copy, i).phi);
    g_clear_pointer(&partials, partials_free);
    study_clear(&study);
    return rest;
}

static void precompute_live_ins(struct carried *carried, GPtrArray *phis, const struct odds *odds)
{
    const struct loop *loop = carried->loop;
    g_autoptr(Paths) paths = paths_new(loop->header, loop->latch);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (guint i = 0; i < phis->len; i++)
        g_ptr_array_add(values, ir_incoming(phis->pdata[i], loop->latch));
    const struct thread *thread = carried->thread;
    struct slice_request request = {paths, odds,   thread->frequency,      carried->trip,
                                    1,     values, thread->awaited_stores, thread->stale_loads};
    g_autoptr(Slice) slice = plan_has(carried->plan, SPMT_PRECOMPUTE) ? slice_new(&request) : NULL;
    for (guint i = 0; i < phis->len; i++)
        if (!slice || !slice_computes(slice, values->pdata[i]))
            add_register_arc(carried, phis->pdata[i], values->pdata[i]);
    if (!slice)
        return;
    carried->prelude = slice->cost + (slice->cost > 0 ? COUNTING_INSTRUCTIONS : 0);
    for (guint i = 0; i < slice->cells->len; i++)
        g_hash_table_add(carried->settled, bridge_plain_address(slice->cells->pdata[i]));
    struct arc miss = {.source = carried->timeline->moments->len - 1,
                       .weight = MIN(slice->error, 1),
                       .trips = 1,
                       .value = LLVMGetBasicBlockTerminator(loop->latch)};
    if (miss.weight > 0)
        g_array_append_val(carried->arcs, miss);
}

static void add_memory_arcs(struct carried *carried)
{
    GArray *dependences = carried->timeline->scope->dependences;
    for (guint i = 0; i < dependences->len; i++) {
        const struct dependence *dependence = &g_array_index(dependences, struct dependence, i);
        LLVMValueRef address = dependence->is_wait ? NULL
                               : dependence->variable
                                   ? dependence->variable
                                   : bridge_plain_address(dependence->producer.instruction);
        struct arc arc;
        if ((dependence->distance > 0 || dependence->is_wait) &&
            !g_hash_table_contains(carried->settled, address) &&
            !counters_explain(carried->thread->counters, dependence) &&
            arc_of_dependence(carried->timeline, dependence, carried->trip, &arc))
            g_array_append_val(carried->arcs, arc);
    }
}

/* An arc that spans several chunks holds up each of them a little. */
static GArray *arcs_between_chunks(const struct carried *carried, unsigned trips)
{
    GArray *arcs = g_array_copy(carried->arcs);
    for (guint i = 0; i < arcs->len; i++) {
        struct arc *arc = &g_array_index(arcs, struct arc, i);
        bool is_wait = arc->dependence && arc->dependence->is_wait;
        if (is_wait)
            arc->distance += (MIN(trips, 1 / arc->weight) - 1) / 2 * carried->trip;
        arc->weight = 1 - pow(1 - MIN(arc->weight, 1), is_wait ? trips : MIN(arc->trips, trips));
        arc->distance = MAX(arc->distance - carried->plan->limits.latency, 0) /
                        ceil(MAX(arc->trips, 1) / trips);
    }
    arcs_sort(arcs);
    return arcs;
}

static struct estimate estimate(const struct carried *carried, GArray *arcs, unsigned trips,
                                unsigned spawn)
{
    const struct limits *limits = &carried->plan->limits;
    double all_trips = carried->timeline->scope->trips, chunks = MAX(all_trips / trips, 1);
    double size = trips * carried->trip, prelude = trips * carried->prelude;
    double replay = trips * carried->replay;
    double work = size + prelude + replay + limits->overhead;
    double head_start = size - timeline_at(carried->timeline, spawn)->start;
    const struct arc *worst = NULL;
    double overlap = arcs_overlap(carried->plan, arcs, spawn, head_start, &worst);
    double interval = MAX(size - overlap, size - head_start + prelude + limits->latency);
    interval = MAX(interval, replay + limits->latency);
    /* Where the trips never vary, nor does the number of cores that the last round leaves idle. */
    bool is_fixed = carried->timeline->scope->is_measured && all_trips == floor(all_trips);
    double rounds = is_fixed ? ceil(chunks / limits->cores) : (chunks + 0.5) / limits->cores;
    double time = MAX(work + (chunks - 1) * interval, rounds * work);
    struct estimate result = {trips,
                              spawn,
                              MIN(all_trips * carried->trip / time, limits->cores),
                              100 * (1 - overlap / MAX(head_start, 1)),
                              {0}};
    if (!worst && spawn > 0)
        arcs_overlap(carried->plan, arcs, 0, size, &worst);
    if (worst)
        result.worst = *worst;
    return result;
}

/* A spawn may be delayed to any place that every trip passes. */
static struct estimate best_spawn(const struct carried *carried, GArray *arcs)
{
    const struct timeline *timeline = carried->timeline;
    struct estimate best = estimate(carried, arcs, 1, 0);
    for (const struct node *node = timeline->nodes->pdata[0];
         node && analysis_dominates(timeline->analysis, node->block, carried->loop->latch);
         node = node->onward) {
        for (unsigned i = node->first; i < node->end; i++) {
            if (!partition_is_boundary(timeline, i))
                continue;
            struct estimate later = estimate(carried, arcs, 1, i);
            if (later.speedup > 1.02 * best.speedup ||
                (later.speedup > 0.98 * best.speedup && later.delay < best.delay - 5))
                best = later;
        }
    }
    return best;
}

/* Longer chunks cost less to simulate, so they win a near tie. */
static struct estimate best_chunk(const struct carried *carried)
{
    const struct limits *limits = &carried->plan->limits;
    g_autoptr(GArray) arcs = arcs_between_chunks(carried, 1);
    struct estimate best = best_spawn(carried, arcs);
    for (unsigned trips = 2;
         trips <= carried->most_trips && trips * carried->trip < 1.5 * limits->ideal; trips *= 2) {
        g_autoptr(GArray) chunk_arcs = arcs_between_chunks(carried, trips);
        struct estimate longer = estimate(carried, chunk_arcs, trips, 0);
        if (longer.speedup > 0.99 * best.speedup && trips < carried->timeline->scope->trips)
            best = longer;
    }
    return best;
}

/* Trials may go two steps down from the estimate, and two up. */
static void list_ways(const struct carried *carried, unsigned best)
{
    struct thread *thread = carried->thread;
    const struct limits *limits = &carried->plan->limits;
    for (unsigned trips = MAX(best / 4, 1); trips <= 4 * best; trips *= 2) {
        double size = trips * carried->trip;
        if (trips == best ||
            (!thread->spawn && trips <= carried->most_trips && size >= limits->least / 2 &&
             size <= 4 * limits->ideal && 2 * trips <= thread->scope->trips))
            thread->trips[thread->ways++] = trips;
        if (trips == best)
            thread->best_way = thread->ways;
    }
}

static void decide(const struct carried *carried, struct estimate best, bool is_forced)
{
    const struct plan *plan = carried->plan;
    struct thread *thread = carried->thread;
    thread->first_moment = best.spawn;
    thread->spawn = best.spawn ? timeline_at(carried->timeline, best.spawn)->instruction : NULL;
    thread->length = carried->trip - timeline_at(carried->timeline, best.spawn)->start;
    thread->speedup = best.speedup;
    thread->delay = best.delay;
    list_ways(carried, best.trips);
    double size = best.trips * carried->trip;
    bool is_short = size < plan->limits.least * (plan->settings.min_size ? 1 : 0.5);
    bool is_long = size > plan->limits.most && !thread->recurses &&
                   (thread->scope->is_measured || plan->settings.max_size);
    thread->way = is_forced || (best.speedup >= WORTHWHILE && !is_short && !is_long &&
                                best.delay <= plan->settings.max_delay)
                      ? thread->best_way
                      : 0;
    double invocation = thread->scope->trips * carried->trip;
    thread->is_reserve = !thread->way && !is_long && invocation > 3 * plan->limits.least &&
                         thread->scope->trips > 1.3 && plan->settings.max_delay > 0;
    g_string_append_printf(thread->reason, "%s%.1f trips of %.0f instructions",
                           is_forced ? "as asked; " : "", thread->scope->trips, carried->trip);
    if (thread->spawn)
        g_string_append_printf(thread->reason, ", spawned %.0f instructions into a trip",
                               carried->trip - thread->length);
    g_string_append_printf(thread->reason, "; delay %.0f%%", best.delay);
    if (best.worst.weight > 0) {
        g_string_append(thread->reason, thread->spawn ? "; " : ", as ");
        arc_describe(&best.worst, thread->reason);
    }
    if (!thread->way && (is_long || (is_short && !thread->is_reserve)))
        g_string_append_printf(thread->reason, "; too %s for threads", is_long ? "long" : "short");
    g_string_append_printf(thread->reason, "; estimated speed-up %.2f", best.speedup);
}

static void find_counters(const struct plan *plan, struct thread *thread)
{
    thread->counters = plan_find_counters(plan, thread->scope, NULL);
    g_autoptr(GPtrArray) phis = ir_phis(thread->scope->header);
    for (guint i = 0; i < phis->len; i++) {
        for (guint k = 0; k < thread->counters->len; k++) {
            struct counter_copy copy = {thread->counters->pdata[k], phis->pdata[i]};
            if (counter_is_copied_by(copy.counter, copy.phi)) {
                g_array_append_val(thread->copies, copy);
                break;
            }
        }
    }
}

static void study(struct carried *carried, const struct odds *odds, bool is_forced)
{
    g_autoptr(GArray) arcs = carried->arcs = arcs_new();
    g_autoptr(GHashTable) settled = carried->settled = g_hash_table_new(NULL, NULL);
    find_counters(carried->plan, carried->thread);
    partition_note_memory(carried->thread, carried->timeline, true);
    g_autoptr(GPtrArray) phis = reduce_live_ins(carried);
    precompute_live_ins(carried, phis, odds);
    add_memory_arcs(carried);
    decide(carried, best_chunk(carried), is_forced);
}

static guint size_of(const struct loop *loop)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(loop->blocks);
    return instructions->len;
}

static const char *loop_obstacle(const struct plan *plan, const struct loop *loop, bool is_named)
{
    g_autoptr(Paths) paths = paths_new(loop->header, loop->latch);
    if (!(plan->settings.kinds & 1 << THREAD_LOOP))
        return "--spmt-threads leaves loops out";
    if (!is_named && size_of(loop) > LARGEST_STUDIED)
        return "its body is too large to analyse; name it with --loop";
    return paths_obstacle(paths);
}

struct thread *partition_loop(const struct procedure *procedure, const struct timeline *timeline)
{
    const struct plan *plan = procedure->plan;
    const struct scope *scope = timeline->scope;
    g_autoptr(Loop) loop = loop_new(plan->analysis, scope->header);
    bool is_named = plan->is_named && plan->is_named(plan->context, loop->location);
    if (plan->is_named ? !is_named : !partition_is_hot(plan, scope->share))
        return NULL;
    struct thread *thread = thread_new(scope, THREAD_LOOP, loop->location);
    thread->end_moment = timeline->moments->len;
    thread->frequency = facts_frequency(plan->facts, loop->header);
    thread->share = scope->share;
    thread->recurses = timeline->recurses;
    const char *obstacle =
        procedure->obstacle ? procedure->obstacle : loop_obstacle(plan, loop, is_named);
    const struct moment *end =
        timeline_at(timeline, timeline_find(timeline, LLVMGetBasicBlockTerminator(loop->latch)));
    struct carried carried = {plan,
                              timeline,
                              thread,
                              loop,
                              MAX(end->start + end->length, 1),
                              .most_trips = timeline->recurses ? 1 : MOST_TRIPS};
    bool is_forced = is_named || plan->everywhere;
    if (obstacle)
        g_string_append(thread->reason, obstacle);
    else if (!is_forced && scope->trips * carried.trip < 2 * plan->limits.least)
        g_string_append_printf(thread->reason,
                               "%.1f trips of %.0f instructions are too short for threads",
                               scope->trips, carried.trip);
    else
        study(&carried, procedure->odds, is_forced);
    return thread;
}
