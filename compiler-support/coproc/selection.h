/* Which of the candidates become threads, and why. */
#pragma once

#include "compiler-support/coproc/estimate.h"

struct offer {
    struct thread *thread;
    struct estimate estimate;
    double measured_speed_up; /* of its whole region, by a trial run; 0 if there was none */
    bool is_chosen;
    char *reason;
};

static inline struct offer *offer_at(GArray *offers, guint index)
{
    return &g_array_index(offers, struct offer, index);
}

/* `run_instructions` is the length of the training run. */
void selection_by_profile(GArray *offers, double run_instructions);
/* Outer loops come before those that they hold. */
void selection_by_guess(GArray *offers);

/* Markers know a region by its place, so two that share one, as in a macro, must not nest. */
void selection_drop_twins(GArray *offers);

void offer_decide(struct offer *offer, bool is_chosen, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* For the report. Each may be NULL. */
char *offer_describe_thread(const struct offer *offer);
char *offer_describe_training(const struct offer *offer);
