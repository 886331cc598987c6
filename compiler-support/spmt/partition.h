/* Section 3.3 of the paper. */
#pragma once

#include "compiler-support/spmt/delay.h"
#include "compiler-support/spmt/odds.h"

/* Adds the function's threads to the plan: its loops first, then what follows each call, branch and
 * loop along the likely path, and then the same on the unlikely paths. */
void partition_a_procedure(struct plan *plan, GPtrArray *timelines);

struct procedure {
    const struct plan *plan;
    const struct odds *odds;
    const char *obstacle; /* why it can have no threads, in words for the user; or NULL */
};

/* The thread of the loop's next trips, with its verdict. NULL if it is not worth a mention. */
struct thread *partition_loop(const struct procedure *procedure, const struct timeline *timeline);

/* Whether a spawn or join may come before the moment, and differs from one a moment earlier. */
bool partition_is_boundary(const struct timeline *timeline, unsigned moment);
/* Tells the thread's slice about the dependences on its paths; or with `is_carried`, between trips.
 */
void partition_note_memory(struct thread *thread, const struct timeline *timeline, bool is_carried);

/* Threads that could gain less of a run are not considered. Estimated shares are too rough. */
static inline bool partition_is_hot(const struct plan *plan, double share)
{
    return plan->everywhere || !plan->is_profiled || share > 0.002;
}
