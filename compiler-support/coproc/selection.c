#include "compiler-support/coproc/selection.h"

#include "compiler-support/marker/marker.h"

#include <math.h>

/* A thread has to save this share of the run, and to be this much faster than the main processor.
 */
#define LEAST_SAVING 0.001
#define LEAST_SAVING_BY_GUESS 0.005 /* where another input may well abort it */
#define LEAST_SPEED_UP 1.05
/* Any measured gain will do where the costs are too small to make another input lose much. */
#define SAFE_BREAK_EVEN 1.03
/* An outer candidate may gain this much less than those inside it, as it covers more and launches
 * less. One that a larger input could push out of local memory has to gain more than they do. */
#define OUTER_FAVOUR 0.97
#define FRAGILE_PENALTY 1.05

enum { STATIC_TRIP_BYTES = 6 }; /* that a trip is taken to move through each window */

void offer_decide(struct offer *offer, bool is_chosen, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(offer->reason);
    offer->reason = reason;
    offer->is_chosen = is_chosen;
}

static double gain_of(const struct offer *offer)
{
    return offer->measured_speed_up > 0
               ? offer->estimate.main_cycles * (1 - 1 / offer->measured_speed_up)
               : estimate_gain(&offer->estimate);
}

static double speed_up_of(const struct offer *offer)
{
    return offer->estimate.main_cycles / (offer->estimate.main_cycles - gain_of(offer));
}

static char *describe_pay(const struct offer *offer)
{
    double break_even = estimate_break_even(&offer->estimate);
    g_autofree char *needed = break_even > 0
                                  ? g_strdup_printf("break-even speed-up %.2f", break_even)
                                  : g_strdup("no break-even, as copies take longer than the code");
    return g_strdup_printf("%s speed-up %.2f; %s",
                           offer->measured_speed_up > 0 ? "measured" : "estimated",
                           speed_up_of(offer), needed);
}

static bool fits(struct offer *offer)
{
    const struct thread *thread = offer->thread;
    double least = thread->trip_bytes + (double)thread->stack_bytes;
    if (thread->obstacle)
        offer_decide(offer, false, "%s", thread->obstacle);
    else if (least > thread->machine->local_memory)
        offer_decide(offer, false, "%s needs about %.0f bytes, more than local memory",
                     piece_is_loop(thread->piece) ? "one trip" : "a call", least);
    else if (offer->estimate.code_bytes > thread->machine->instruction_memory)
        offer_decide(offer, false, "its code needs about %.0f bytes, more than instruction memory",
                     offer->estimate.code_bytes);
    else
        return true;
    return false;
}

static bool pays(struct offer *offer, double run_instructions)
{
    g_autofree char *pay = describe_pay(offer);
    double least = offer->thread->has_guess ? LEAST_SAVING_BY_GUESS : LEAST_SAVING;
    double break_even = estimate_break_even(&offer->estimate);
    bool is_safe = offer->measured_speed_up > 1 && break_even > 0 && break_even < SAFE_BREAK_EVEN;
    if (speed_up_of(offer) < LEAST_SPEED_UP && !is_safe)
        offer_decide(offer, false, "it cannot pay for its launches and copies: %s", pay);
    else if (gain_of(offer) < least * run_instructions)
        offer_decide(offer, false, "it would save under %g%% of the run: %s", 100 * least, pay);
    else
        offer_decide(offer, true, "%s", pay);
    return offer->is_chosen;
}

static double share_inside(const struct offer *inner, const struct offer *outer)
{
    return (double)candidate_thread_time_inside(inner->thread->trace, outer->thread->trace) /
           (double)inner->thread->trace->instructions;
}

static gint by_time(gconstpointer first, gconstpointer second)
{
    const struct candidate_thread *a = (*(struct offer *const *)first)->thread->trace;
    const struct candidate_thread *b = (*(struct offer *const *)second)->thread->trace;
    return a->instructions != b->instructions ? (a->instructions > b->instructions ? 1 : -1)
                                              : b->is_loop - a->is_loop;
}

static bool is_fragile(const struct thread *thread)
{
    return thread->can_outgrow ||
           (thread->has_long_trips && 3 * thread->trip_bytes > thread->machine->local_memory);
}

static void decline_inside(struct offer *inner, const struct offer *outer)
{
    struct source_place place = marker_place(outer->thread->piece->region);
    g_autofree char *file = g_path_get_basename(place.path);
    g_free(place.path);
    bool is_reserve = outer->thread->can_outgrow || outer->thread->has_long_trips;
    offer_decide(inner, is_reserve,
                 is_reserve ? "in reserve, for data that is too large for the thread at %s:%u; %s"
                            : "it runs inside the thread at %s:%u; %s",
                 file, place.line, inner->reason);
}

/* From the inside out. `uncovered` is the share of each earlier choice that no later one holds. */
void selection_by_profile(GArray *offers, double run_instructions)
{
    g_autoptr(GPtrArray) worthy = g_ptr_array_new();
    for (guint i = 0; i < offers->len; i++)
        if (offer_at(offers, i)->thread->trace && fits(offer_at(offers, i)) &&
            pays(offer_at(offers, i), run_instructions))
            g_ptr_array_add(worthy, offer_at(offers, i));
    g_ptr_array_sort(worthy, by_time);
    g_autofree double *uncovered = g_new0(double, worthy->len);
    for (guint i = 0; i < worthy->len; i++) {
        struct offer *outer = worthy->pdata[i];
        double inner_gain = 0;
        for (guint k = 0; k < i; k++)
            inner_gain += gain_of(worthy->pdata[k]) *
                          MIN(uncovered[k], share_inside(worthy->pdata[k], outer));
        if (gain_of(outer) <
            inner_gain * (is_fragile(outer->thread) ? FRAGILE_PENALTY : OUTER_FAVOUR)) {
            offer_decide(outer, false, "the threads inside it gain about as much or more; %s",
                         outer->reason);
            continue;
        }
        uncovered[i] = 1;
        for (guint k = 0; k < i; k++) {
            struct offer *inner = worthy->pdata[k];
            double share = share_inside(inner, outer);
            if (uncovered[k] <= 0 || share <= 0)
                continue;
            uncovered[k] -= share;
            if (uncovered[k] * gain_of(inner) < LEAST_SAVING * run_instructions) {
                uncovered[k] = 0;
                decline_inside(inner, outer);
            }
        }
    }
}

static const char *static_doubt(const struct offer *offer)
{
    const struct thread *thread = offer->thread;
    const struct loop *loop = thread->piece->region;
    unsigned trips = loop_constant_trips(loop);
    if (thread->leaves_live_path)
        return "it may often take a path that the coprocessor cannot run";
    if (thread->has_guess)
        return "its ranges rest on data";
    if (thread->has_inner_loop)
        return NULL;
    double copies =
        thread->plans->len * STATIC_TRIP_BYTES * thread->machine->dma_cycles_per_1000_bytes / 1000;
    double saved = offer->estimate.main_cycles * (1 - 1 / offer->estimate.speed_up) - copies;
    if (saved <= 0)
        return "a trip does too little to pay for its copies";
    if (trips ? trips * saved < 2 * offer->estimate.launch_cycles
              : thread->piece->exits->len > 1 || analysis_loop_of(loop->analysis, loop->preheader))
        return "its visits may be too short to pay for a launch";
    return NULL;
}

void selection_by_guess(GArray *offers)
{
    for (guint i = 0; i < offers->len; i++) {
        struct offer *offer = offer_at(offers, i);
        if (!fits(offer))
            continue;
        const char *doubt = static_doubt(offer);
        offer_decide(offer, !doubt, "%s%s", doubt ? doubt : "its ranges are known at launch",
                     doubt ? "; --train would tell" : "");
        for (guint k = i; k-- > 0 && offer->is_chosen;) {
            const struct offer *outer = offer_at(offers, k);
            if (outer->is_chosen && loop_has_block(outer->thread->piece->region,
                                                   offer->thread->piece->region->header)) {
                decline_inside(offer, outer);
                break;
            }
        }
    }
}

static bool is_twin(const struct loop *inner, const struct loop *outer)
{
    struct source_place a = marker_place(inner), b = marker_place(outer);
    bool is_same = a.line == b.line && a.column == b.column && g_str_equal(a.path, b.path);
    g_free(a.path);
    g_free(b.path);
    return is_same && loop_has_block(outer, inner->header);
}

void selection_drop_twins(GArray *offers)
{
    for (guint i = 0; i < offers->len; i++)
        for (guint k = 0; k < i && offer_at(offers, i)->is_chosen; k++)
            if (offer_at(offers, k)->is_chosen &&
                is_twin(offer_at(offers, i)->thread->piece->region,
                        offer_at(offers, k)->thread->piece->region))
                offer_decide(offer_at(offers, i), false,
                             "it runs inside a thread with the same place");
}

char *offer_describe_thread(const struct offer *offer)
{
    const struct thread *thread = offer->thread;
    if (thread->obstacle)
        return NULL;
    g_autofree char *history =
        thread->uses_history ? g_strdup_printf(", history of %u", thread->trace->history.length)
                             : g_strdup("");
    return g_strdup_printf(
        "windows %u, accesses %u, guards %u (%u hoisted), calls %u, blocks left out %u%s; "
        "about %.0f bytes of local memory and %.0f of code",
        thread->plans->len, thread->accesses, thread->guards, thread->hoisted_guards, thread->calls,
        thread->left_out_blocks, history, offer->estimate.local_bytes, offer->estimate.code_bytes);
}

char *offer_describe_training(const struct offer *offer)
{
    const struct candidate_thread *trace = offer->thread->trace;
    if (!trace)
        return NULL;
    return g_strdup_printf("%s; %.1f%% of the run; %" G_GUINT64_FORMAT
                           " activation%s of %.0f instructions",
                           trace->is_loop ? "loop" : "function", 100 * trace->coverage,
                           trace->activations, trace->activations == 1 ? "" : "s",
                           (double)trace->instructions / (double)trace->activations);
}
