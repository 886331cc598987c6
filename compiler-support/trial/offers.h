/* Tries the chosen coprocessor threads on the simulator, so that selection can use what they really
 * gain in place of its estimates. */
#pragma once

#include "compiler-support/marker/marker.h"
#include "compiler-support/trial/trial.h"

/* A candidate thread. It has the same index in every build. */
struct trial_offer {
    struct source_place place; /* the first build sets it */
    bool is_chosen;            /* each build sets it */
    bool was_tried;
    double speed_up; /* of its region, aborts included; 0 if it has not run */
    char *objection; /* why it must not be chosen, or NULL */
};

struct offer_trials {
    GArray *offers;
    /* For the next trial build. If it does not launch, it only marks the regions. */
    bool launches, chooses_none;
};

struct offer_trials *offer_trials_new(void);
void offer_trials_free(struct offer_trials *trials);

static inline struct trial_offer *trial_offer_at(const struct offer_trials *trials, guint index)
{
    return &g_array_index(trials->offers, struct trial_offer, index);
}

/* `setup->build` has to choose by `trials`, and is given no candidates. Returns a line for the
 * report, or NULL after an error. */
char *offer_trials_run(struct offer_trials *trials, const struct trial_setup *setup,
                       GError **error);

typedef struct offer_trials OfferTrials;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OfferTrials, offer_trials_free)
