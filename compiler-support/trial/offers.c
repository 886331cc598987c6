/* A round builds the present choice twice, with its threads and with only their markers, and
 * compares each region's cycles. A loser then gives way to the candidates inside or around it. */
#include "compiler-support/trial/offers.h"

#include "compiler-support/trial/timer.h"

enum {
    DEFAULT_ROUNDS = 4,
    LONGEST_RUN = 300000000, /* instructions; samples would cut the two builds' regions unlike */
    MOST_ABORTS_PERCENT = 1,
};

/* Markers cost less than this, so a program that gains more beats the one without them too. */
#define SAFE_SPEED_UP 1.25

struct rounds {
    struct offer_trials *trials;
    struct timer timer;
    const char *program;
    unsigned count;
    double marked_cycles, cycles; /* of the last round; 0 for a run that went astray */
};

static void clear_offer(void *element)
{
    struct trial_offer *offer = element;
    g_free(offer->place.path);
    g_free(offer->objection);
}

struct offer_trials *offer_trials_new(void)
{
    struct offer_trials *trials = g_new0(struct offer_trials, 1);
    trials->offers = g_array_new(false, true, sizeof(struct trial_offer));
    g_array_set_clear_func(trials->offers, clear_offer);
    return trials;
}

void offer_trials_free(struct offer_trials *trials)
{
    g_array_unref(trials->offers);
    g_free(trials);
}

static double number_in(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static const json_t *row_at(const json_t *rows, const struct source_place *place)
{
    g_autofree char *wanted = g_path_get_basename(place->path);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *path = json_string_value(json_object_get(row, "file"));
        g_autofree char *file = g_path_get_basename(path ? path : "");
        if (number_in(row, "line") == place->line && number_in(row, "column") == place->column &&
            g_str_equal(file, wanted))
            return row;
    }
    return NULL;
}

/* A region that also runs inside another thread has no markers there, so the mean visits are
 * compared. If most of them are gone, those that remain may be quite unlike, and the estimate
 * stands. */
static void measure(struct trial_offer *offer, const json_t *marked, const json_t *launched)
{
    const json_t *before = row_at(json_object_get(marked, "regions"), &offer->place);
    const json_t *after =
        row_at(json_object_get(json_object_get(launched, "coproc"), "threads"), &offer->place);
    offer->was_tried = true;
    if (number_in(before, "cycles") <= 0 || number_in(after, "region_cycles") <= 0)
        return;
    if (2 * number_in(after, "invocations") > number_in(before, "invocations"))
        offer->speed_up =
            number_in(before, "cycles") / MAX(number_in(before, "invocations"), 1) /
            (number_in(after, "region_cycles") / MAX(number_in(after, "invocations"), 1));
    double aborts = number_in(after, "aborts"), activations = number_in(after, "activations");
    if (100 * aborts > MOST_ABORTS_PERCENT * activations)
        offer->objection = g_strdup_printf("%.0f of its %.0f activations aborted in a trial run",
                                           aborts, activations);
}

static void object_to_all(const struct offer_trials *trials, bool tried_too, const char *objection)
{
    for (guint i = 0; i < trials->offers->len; i++) {
        struct trial_offer *offer = trial_offer_at(trials, i);
        if (!offer->objection && (tried_too || !offer->was_tried))
            offer->objection = g_strdup(objection);
    }
}

static bool build(const struct rounds *rounds, bool launches, GError **error)
{
    const struct trial_setup *setup = rounds->timer.setup;
    rounds->trials->launches = launches;
    return setup->build(setup->context, NULL, rounds->program, error);
}

/* The threads' own instructions may lengthen a run, but do not treble it. */
static bool run(struct rounds *rounds, json_t **statistics, GError **error)
{
    double limit = (rounds->timer.has_baseline ? 3.0 : 1.0) * LONGEST_RUN;
    return timer_run_whole(&rounds->timer, rounds->program, limit, statistics, error);
}

/* The program has been built with markers only. */
static bool run_round(struct rounds *rounds, GError **error)
{
    json_auto_t *marked = NULL, *launched = NULL;
    if (!run(rounds, &marked, error) ||
        (marked && !(build(rounds, true, error) && run(rounds, &launched, error))))
        return false;
    rounds->count += marked != NULL;
    rounds->marked_cycles = number_in(marked, "cycles");
    rounds->cycles = number_in(launched, "cycles");
    for (guint i = 0; launched && i < rounds->trials->offers->len; i++)
        if (trial_offer_at(rounds->trials, i)->is_chosen)
            measure(trial_offer_at(rounds->trials, i), marked, launched);
    return true;
}

/* Empty if nothing is chosen. */
static char *name_choice(const struct offer_trials *trials)
{
    GString *name = g_string_new(NULL);
    for (guint i = 0; i < trials->offers->len; i++)
        if (trial_offer_at(trials, i)->is_chosen)
            g_string_append_printf(name, "%u ", i);
    return g_string_free(name, false);
}

/* Goes on until the choice is empty, or is the one that was tried last. */
static bool run_rounds(struct rounds *rounds, unsigned most, GError **error)
{
    g_autofree char *last = g_strdup("");
    while (rounds->count < most) {
        if (rounds->count && rounds->count + 1 == most)
            object_to_all(rounds->trials, false, "no trial run was left for it");
        if (!build(rounds, false, error))
            return false;
        g_autofree char *choice = name_choice(rounds->trials);
        if (!*choice || g_str_equal(choice, last))
            return true;
        if (!run_round(rounds, error))
            return false;
        if (rounds->cycles <= 0)
            return true;
        g_free(last);
        last = g_steal_pointer(&choice);
    }
    object_to_all(rounds->trials, false, "no trial run was left for it");
    return true;
}

/* Sets `marked_cycles` to those of the program without markers, if they are fewer. */
static bool compare_with_plain(struct rounds *rounds, GError **error)
{
    json_auto_t *plain = NULL;
    rounds->trials->chooses_none = true;
    bool ran = build(rounds, false, error) && run(rounds, &plain, error);
    rounds->trials->chooses_none = false;
    if (plain)
        rounds->marked_cycles = MIN(rounds->marked_cycles, number_in(plain, "cycles"));
    return ran;
}

static char *conclude(struct rounds *rounds, GError **error)
{
    const struct timer *timer = &rounds->timer;
    if (!timer->has_baseline)
        return g_strdup("no trials, as there is nothing to try");
    if (timer->is_sampled)
        return g_strdup_printf("no trials, as the run is over %d instructions", LONGEST_RUN);
    if (!rounds->count)
        return timer_describe_failure(timer);
    g_autofree char *tried =
        g_strdup_printf("%u round%s of trials", rounds->count, rounds->count == 1 ? "" : "s");
    g_autofree char *choice = name_choice(rounds->trials);
    if (!*choice)
        return g_strdup_printf("%s: no thread pays", tried);
    if (rounds->cycles <= 0) {
        object_to_all(rounds->trials, true, "a trial run with threads did not end as training did");
        return g_strdup_printf("%s: the last went astray", tried);
    }
    if (rounds->marked_cycles < SAFE_SPEED_UP * rounds->cycles &&
        !compare_with_plain(rounds, error))
        return NULL;
    if (rounds->marked_cycles <= rounds->cycles)
        object_to_all(rounds->trials, true,
                      "the program was no faster with threads in a trial run");
    return g_strdup_printf("%s: a speed-up of %.2f in the last", tried,
                           rounds->marked_cycles / rounds->cycles);
}

char *offer_trials_run(struct offer_trials *trials, const struct trial_setup *setup, GError **error)
{
    g_autofree char *program = g_build_filename(setup->folder, "trial", NULL);
    g_autofree char *statistics = g_build_filename(setup->folder, "trial.json", NULL);
    struct rounds rounds = {trials, {.setup = setup, .statistics = statistics}, .program = program};
    char *summary =
        run_rounds(&rounds, setup->most_builds ? setup->most_builds / 2 : DEFAULT_ROUNDS, error)
            ? conclude(&rounds, error)
            : NULL;
    g_free(rounds.timer.complaint);
    return summary;
}
