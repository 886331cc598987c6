#include "compiler-support/spmt/delay.h"

#include "compiler-support/spmt/late.h"

#include <math.h>
#include <string.h>

#define PREDICTABLE 0.8 /* from here on, the hardware predicts a value */
#define LONGER_RUNS 4
#define DELAY_OF_ARC 0.25 /* in the count model, as a share of the head start */

GArray *arcs_new(void)
{
    return g_array_new(false, false, sizeof(struct arc));
}

static int nearer_first(const void *a, const void *b)
{
    double first = ((const struct arc *)a)->distance, second = ((const struct arc *)b)->distance;
    return (first > second) - (first < second);
}

/* A squash would teach the hardware to hold that load back in every thread, whoever runs it. */
LLVMValueRef arcs_place_to_wait(const struct timeline *timeline, GArray *arcs, unsigned spawn,
                                unsigned join)
{
    LLVMBasicBlockRef start = timeline_at(timeline, join)->node->block;
    LLVMValueRef place = NULL;
    for (guint i = 0; i < arcs->len; i++) {
        const struct arc *arc = &g_array_index(arcs, struct arc, i);
        if (arc->source < spawn || !arc->dependence || arc->dependence->is_wait ||
            arc->weight < 0.3)
            continue;
        LLVMValueRef consumer = arc->dependence->consumer.instruction;
        int index = timeline_find_step(timeline, &arc->dependence->consumer);
        double own_work = timeline_distance(timeline, join, index);
        if (timeline_at(timeline, index)->recurses ||
            arc->dependence->first_load * timeline_at(timeline, index)->stretch > own_work / 4 ||
            !analysis_dominates(timeline->analysis, start, LLVMGetInstructionParent(consumer)))
            continue;
        place = place ? analysis_common_place(timeline->analysis, place, consumer) : consumer;
    }
    int index = place ? timeline_find(timeline, place) : -1;
    double work = index < 0 ? 0 : timeline_distance(timeline, join, index);
    return work > timeline_remaining(timeline, join) / 4 ? place : NULL;
}

void arcs_sort(GArray *arcs)
{
    g_array_sort(arcs, nearer_first);
}

bool arc_of_dependence(const struct timeline *timeline, const struct dependence *dependence,
                       double trip, struct arc *arc)
{
    int consumer = timeline_find_step(timeline, &dependence->consumer);
    int producer = dependence->is_wait ? (int)timeline->moments->len - 1
                                       : timeline_find_step(timeline, &dependence->producer);
    if (consumer < 0 || producer < 0)
        return false;
    const struct moment *store = timeline_at(timeline, producer);
    const struct moment *load = timeline_at(timeline, consumer);
    double missed = dependence->predictable > PREDICTABLE ? 1 - dependence->predictable : 1;
    *arc = (struct arc){.source = producer,
                        .weight = dependence->frequency * missed,
                        .trips = dependence->is_wait ? 1 : dependence->distance,
                        .dependence = dependence};
    double first_load = dependence->first_load * load->stretch;
    /* The longer runs of a recursion are likelier to meet it. */
    if (store->recurses && !dependence->is_wait)
        arc->weight = 1 - pow(1 - MIN(arc->weight, 1), LONGER_RUNS);
    double lag = MIN(dependence->last_store * store->stretch, store->length) - first_load -
                 (dependence->last_store - dependence->first_load - dependence->lag) *
                     MIN(store->stretch, load->stretch);
    if (dependence->is_wait)
        arc->distance = load->start + first_load;
    else if (dependence->distance > 0)
        arc->distance = dependence->distance * trip + load->start - store->start - lag;
    else
        arc->distance = timeline_distance(timeline, producer, consumer) - lag;
    arc->distance = MAX(arc->distance, 0);
    return arc->weight > 0;
}

static void add_memory_arcs(GArray *arcs, const struct plan *plan, const struct timeline *timeline,
                            unsigned earliest, unsigned join)
{
    g_autoptr(GPtrArray) counters =
        plan_find_counters(plan, timeline->scope, timeline_at(timeline, join)->instruction);
    const struct node *top = timeline->nodes->pdata[0];
    double reached = timeline_at(timeline, join)->node->frequency / top->frequency;
    GArray *dependences = timeline->scope->dependences;
    for (guint i = 0; i < dependences->len; i++) {
        const struct dependence *dependence = &g_array_index(dependences, struct dependence, i);
        int consumer = timeline_find_step(timeline, &dependence->consumer);
        struct arc arc;
        if (consumer < (int)join || (dependence->distance > 0 && !dependence->is_wait) ||
            !arc_of_dependence(timeline, dependence, 0, &arc))
            continue;
        if (dependence->is_wait) {
            arc.source = join - 1;
            arc.distance += timeline_distance(timeline, join, consumer) -
                            timeline_at(timeline, consumer)->start;
        }
        arc.weight = MIN(arc.weight / reached, 1);
        if (arc.source >= earliest && arc.source < join && !counters_explain(counters, dependence))
            g_array_append_val(arcs, arc);
    }
}

/* Before `from`, a cheap instruction passes the need on, as a prelude would recompute it. */
int arc_first_need(const struct plan *plan, const struct timeline *timeline, LLVMValueRef value,
                   unsigned from)
{
    enum { MOST_FOLLOWED = 48 };
    LLVMValueRef followed[MOST_FOLLOWED] = {value};
    unsigned count = 1, first = UINT_MAX;
    for (unsigned i = 0; i < count; i++) {
        for (LLVMUseRef use = LLVMGetFirstUse(followed[i]); use; use = LLVMGetNextUse(use)) {
            int index = timeline_find(timeline, bridge_place_of_use(use));
            LLVMValueRef user = LLVMGetUser(use);
            const struct moment *moment = index < 0 ? NULL : timeline_at(timeline, index);
            bool passes_on = moment && moment->instruction == user &&
                             (index < (int)from ? !moment->is_costly
                                                : plan_has(plan, SPMT_SINK) && late_can_sink(user));
            unsigned place = 0;
            while (passes_on && place < count && followed[place] != user)
                place++;
            if (passes_on && place == count && count < MOST_FOLLOWED)
                followed[count++] = user;
            else if (index >= (int)from && (!passes_on || place == count))
                first = MIN(first, (unsigned)index);
        }
    }
    return first == UINT_MAX ? -1 : (int)first;
}

static void add_register_arcs(GArray *arcs, const struct plan *plan,
                              const struct timeline *timeline, unsigned earliest, unsigned join)
{
    for (unsigned i = earliest; i < join; i++) {
        const struct moment *moment = timeline_at(timeline, i);
        bool is_late = moment->is_costly || !plan_has(plan, SPMT_PRECOMPUTE);
        if (!moment->instruction || (!is_late && moment->feeder < (int)earliest))
            continue;
        int need = arc_first_need(plan, timeline, moment->instruction, join);
        struct arc arc = {.source = is_late ? i : (unsigned)moment->feeder,
                          .weight = 1,
                          .value = moment->instruction};
        if (need < 0)
            continue;
        arc.distance = timeline_distance(timeline, join, need);
        g_array_append_val(arcs, arc);
    }
}

GArray *arcs_across_join(const struct plan *plan, const struct timeline *timeline,
                         unsigned earliest, unsigned join)
{
    GArray *arcs = arcs_new();
    add_memory_arcs(arcs, plan, timeline, earliest, join);
    add_register_arcs(arcs, plan, timeline, earliest, join);
    arcs_sort(arcs);
    return arcs;
}

/* The data dependence count weighs each arc by its chance, wherever its two ends lie. */
static double delay_by_count(const struct arc *arc, double head_start, double *unhindered)
{
    double share = MIN(arc->weight * DELAY_OF_ARC, *unhindered);
    *unhindered -= share;
    return share * head_start;
}

/* The data dependence distance: a thread stalls for the nearest of the arcs that it meets. */
static double delay_by_distance(const struct arc *arc, double head_start, double *unhindered)
{
    double share = arc->weight * *unhindered;
    *unhindered -= share;
    return share * MAX(head_start - arc->distance, 0);
}

double arcs_overlap(const struct plan *plan, GArray *arcs, unsigned spawn, double head_start,
                    const struct arc **worst)
{
    double overlap = head_start, unhindered = 1, longest = head_start / 100;
    *worst = NULL;
    for (guint i = 0; i < arcs->len; i++) {
        const struct arc *arc = &g_array_index(arcs, struct arc, i);
        if (arc->source < spawn)
            continue;
        double delay = plan->settings.model == MODEL_COUNT
                           ? delay_by_count(arc, head_start, &unhindered)
                           : delay_by_distance(arc, head_start, &unhindered);
        overlap -= delay;
        if (delay > longest) {
            longest = delay;
            *worst = arc;
        }
    }
    return overlap;
}

static const char *without_folders(const char *place)
{
    const char *slash = strrchr(place, '/');
    return slash ? slash + 1 : place;
}

void arc_describe(const struct arc *arc, GString *text)
{
    const struct dependence *dependence = arc->dependence;
    if (dependence && dependence->is_wait) {
        g_string_append_printf(text, "%s makes a system call ",
                               without_folders(dependence->load_place));
    } else if (dependence) {
        g_string_append_printf(text, "%s reads what %s stores",
                               without_folders(dependence->load_place),
                               without_folders(dependence->store_place));
    } else if (LLVMGetDebugLocLine(arc->value)) {
        g_string_append_printf(text, "a value from line %u is needed early",
                               LLVMGetDebugLocLine(arc->value));
    } else {
        g_string_append(text, "a variable's new value is needed early");
    }
}
