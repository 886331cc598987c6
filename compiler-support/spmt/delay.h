/* The paper's two models of how long data dependences delay a thread: their count, and their
 * distance. Both give the overlap that is left, which is the thread's head start less its delay. */
#pragma once

#include "compiler-support/spmt/plan.h"
#include "compiler-support/spmt/timeline.h"

/* A value that goes from a parent to a later thread, in a register or through memory. */
struct arc {
    unsigned source; /* the moment that makes it; a spawn after that avoids it */
    double distance; /* from there to its use: the most that the threads can overlap */
    double weight;   /* the chance that it is met */
    double trips;    /* that it spans, in a loop */
    const struct dependence *dependence; /* or NULL for a register, which holds `value` */
    LLVMValueRef value;
};

GArray *arcs_new(void);
/* Those that cross a join before moment `join`, from `earliest` on; the nearest first. */
GArray *arcs_across_join(const struct plan *plan, const struct timeline *timeline,
                         unsigned earliest, unsigned join);
/* False if the dependence is harmless, or lies outside the timeline. A loop's trip is `trip` long.
 */
bool arc_of_dependence(const struct timeline *timeline, const struct dependence *dependence,
                       double trip, struct arc *arc);
/* The first moment from `from` on that needs the value and cannot be put off; or -1. */
int arc_first_need(const struct plan *plan, const struct timeline *timeline, LLVMValueRef value,
                   unsigned from);
void arcs_sort(GArray *arcs);
/* The instruction before which a thread had better wait for its parent to end; or NULL. */
LLVMValueRef arcs_place_to_wait(const struct timeline *timeline, GArray *arcs, unsigned spawn,
                                unsigned join);

/* The expected overlap of a thread that is spawned before moment `spawn`, `head_start` instructions
 * before its join. `*worst` becomes the arc that costs the most, or NULL. */
double arcs_overlap(const struct plan *plan, GArray *arcs, unsigned spawn, double head_start,
                    const struct arc **worst);
/* As in "a.c:3 reads what a.c:9 stores". */
void arc_describe(const struct arc *arc, GString *text);
