#include "compiler-support/driver/offload.h"

#include "compiler-support/choice/candidate.h"
#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/editing.h"
#include "compiler-support/coproc/launcher.h"
#include "compiler-support/coproc/selection.h"
#include "compiler-support/driver/regions.h"
#include "compiler-support/loops/outline.h"
#include "compiler-support/spice/runtime.h"
#include "compiler-support/trial/offers.h"

struct offload {
    const struct compilation *compilation;
    LLVMModuleRef module;
    struct analysis *analysis;
    struct extraction *extraction; /* NULL without a profile */
    GArray *offers;
    double instructions; /* of the program's own code */
};

static void clear_offer(void *element)
{
    struct offer *offer = element;
    thread_discard(offer->thread);
    g_free(offer->reason);
}

static bool is_asked_for(const struct options *options, const struct piece *piece)
{
    struct source_place place = marker_place(piece->region);
    bool matches = options->everywhere;
    for (guint i = 0; i < options->loops->len && piece_is_loop(piece); i++)
        matches |= loop_name_matches(&g_array_index(options->loops, struct loop_name, i),
                                     place.path, place.line);
    g_free(place.path);
    return matches;
}

static void add_offer(struct offload *offload, struct piece *piece,
                      const struct candidate_thread *trace)
{
    const struct compilation *compilation = offload->compilation;
    bool is_forced = is_asked_for(compilation->options, piece);
    if (!trace && !is_forced && (offload->extraction || options_name_loops(compilation->options))) {
        piece_free(piece);
        return;
    }
    const char *obstacle = spice_obstacle(piece->region);
    if (!obstacle && !is_forced && trace && !trace->paths->len)
        obstacle = "none of its paths is hot";
    if (!obstacle && !is_forced && !compilation->machine.has_coprocessor)
        obstacle = "the target machine has no coprocessor";
    struct offer offer = {
        .thread = thread_construct(piece, trace, &compilation->machine, is_forced, obstacle)};
    if (!offer.thread->obstacle)
        offer.estimate = estimate_thread(offer.thread);
    g_array_append_val(offload->offers, offer);
}

static const struct candidate_thread *find_trace(const struct offload *offload,
                                                 LLVMValueRef function, LLVMBasicBlockRef header)
{
    for (guint i = 0; offload->extraction && i < offload->extraction->candidates->len; i++) {
        const struct candidate_thread *trace = offload->extraction->candidates->pdata[i];
        if (trace->function == function && (trace->is_loop ? trace->entry : NULL) == header)
            return trace;
    }
    return NULL;
}

static bool ends_in_tail_call(LLVMValueRef function)
{
    g_autoptr(GPtrArray) all = function_instructions(function);
    for (guint i = 0; i < all->len; i++)
        if (LLVMIsACallInst(all->pdata[i]) &&
            LLVMGetTailCallKind(all->pdata[i]) == LLVMTailCallKindMustTail)
            return true;
    return false;
}

static void make_offers(struct offload *offload)
{
    g_autoptr(GPtrArray) functions = ir_defined_functions(offload->module);
    for (guint i = 0; i < functions->len; i++) {
        LLVMValueRef function = functions->pdata[i];
        g_autoptr(GPtrArray) all = function_instructions(function);
        offload->instructions += all->len;
        const struct candidate_thread *trace = find_trace(offload, function, NULL);
        if (trace && !ends_in_tail_call(function))
            add_offer(offload, piece_of_function(offload->analysis, function), trace);
        g_autoptr(GPtrArray) headers = analysis_loop_headers(offload->analysis, function);
        for (guint k = 0; k < headers->len; k++)
            add_offer(offload, piece_of_loop(offload->analysis, headers->pdata[k]),
                      find_trace(offload, function, headers->pdata[k]));
    }
}

/* Overrules whatever a profile has said. */
static void choose_as_told(GArray *offers)
{
    for (guint i = 0; i < offers->len; i++) {
        struct offer *offer = offer_at(offers, i);
        if (offer->thread->obstacle)
            offer_decide(offer, false, "%s", offer->thread->obstacle);
        else if (offer->thread->is_forced)
            offer_decide(offer, true, "as asked");
        else if (offer->is_chosen)
            offer_decide(offer, false, "--loop does not name it; %s", offer->reason);
    }
}

/* Only against the chosen, so that the others keep their own reasons. Returns whether it did. */
static bool uphold_objections(GArray *offers, const struct offer_trials *trials)
{
    bool upheld = false;
    for (guint i = 0; i < offers->len; i++) {
        const char *objection = trial_offer_at(trials, i)->objection;
        if (objection && offer_at(offers, i)->is_chosen) {
            thread_decline(offer_at(offers, i)->thread, "%s", objection);
            upheld = true;
        }
    }
    return upheld;
}

static void choose_after_trials(const struct offload *offload, const struct offer_trials *trials)
{
    g_array_set_size(trials->offers, offload->offers->len);
    for (guint i = 0; i < offload->offers->len; i++)
        offer_at(offload->offers, i)->measured_speed_up = trial_offer_at(trials, i)->speed_up;
    for (bool is_open = !trials->chooses_none; is_open;
         is_open = uphold_objections(offload->offers, trials))
        selection_by_profile(offload->offers, (double)offload->extraction->instructions);
    for (guint i = 0; i < offload->offers->len; i++) {
        const struct offer *offer = offer_at(offload->offers, i);
        struct trial_offer *tried = trial_offer_at(trials, i);
        tried->is_chosen = offer->is_chosen;
        if (!tried->place.path)
            tried->place = marker_place(offer->thread->piece->region);
    }
}

static void choose(const struct offload *offload)
{
    if (offload->compilation->offer_trials)
        choose_after_trials(offload, offload->compilation->offer_trials);
    else if (offload->extraction)
        selection_by_profile(offload->offers, (double)offload->extraction->instructions);
    if (options_name_loops(offload->compilation->options))
        choose_as_told(offload->offers);
    else if (!offload->extraction)
        selection_by_guess(offload->offers);
    selection_drop_twins(offload->offers);
}

static char *describe_basis(const struct offload *offload)
{
    const struct compilation *compilation = offload->compilation;
    if (!offload->extraction)
        return g_strdup(options_name_loops(compilation->options)
                            ? "the loops asked for"
                            : "all loops, by static estimates");
    return g_strdup_printf(
        "the hot loops and functions of a traced run of %" G_GUINT64_FORMAT " instructions%s%s",
        offload->extraction->instructions, compilation->trial_summary ? "; " : "",
        compilation->trial_summary ? compilation->trial_summary : "");
}

static bool report(const struct offload *offload, GError **error)
{
    const struct options *options = offload->compilation->options;
    g_autoptr(GArray) candidates = candidates_new();
    guint chosen = 0;
    for (guint i = 0; i < offload->offers->len; i++) {
        const struct offer *offer = offer_at(offload->offers, i);
        const struct loop *region = offer->thread->piece->region;
        struct candidate candidate = {
            .header = region->header,
            .place = marker_place(region),
            .obstacle = offer->thread->obstacle,
            .evidence = offer_describe_training(offer),
            .live_ins = offer->is_chosen ? offer_describe_thread(offer) : NULL,
        };
        candidate_decide(&candidate, offer->is_chosen, "%s", offer->reason);
        g_array_append_val(candidates, candidate);
        chosen += offer->is_chosen;
    }
    if (!offload->extraction && !options_name_loops(options))
        options_notify(
            options,
            "note: with no profile, static estimates chose %u thread%s; --train chooses better",
            chosen, chosen == 1 ? "" : "s");
    g_autofree char *basis = describe_basis(offload);
    return regions_check_names(options, candidates, error) &&
           (!options->report || regions_write_report(options, candidates, basis, error));
}

/* All regions are marked before any gate changes the blocks of another. */
static bool build_chosen(const struct offload *offload, GError **error)
{
    const struct compilation *compilation = offload->compilation;
    bool launches = compilation->stage == STAGE_TRIAL ? compilation->offer_trials->launches
                                                      : !compilation->options->markers_only;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < offload->offers->len; i++)
        if (offer_at(offload->offers, i)->is_chosen)
            g_ptr_array_add(chosen, offer_at(offload->offers, i));
    for (guint i = 0; i < chosen->len; i++) {
        const struct offer *offer = chosen->pdata[i];
        if (launches) {
            launcher_record_facts(offer->thread, &offer->estimate, offload->instructions);
            if (piece_is_loop(offer->thread->piece))
                locals_extend_lifetimes(offer->thread->piece->region);
        }
        marker_bound_loop(offer->thread->piece->region, SCHEME_COPROC);
        analysis_forget(offload->analysis, offer->thread->piece->region->function);
    }
    if (!launches || !chosen->len)
        return true;
    if (!runtime_link(offload->module, 1, error))
        return false;
    for (guint i = 0; i < chosen->len; i++) {
        const struct offer *offer = chosen->pdata[i];
        launcher_build(offer->thread, &offer->estimate, i);
    }
    return true;
}

bool offload_transform(const struct compilation *compilation, LLVMModuleRef module,
                       struct analysis *analysis, const struct profile *profile, GError **error)
{
    const struct options *options = compilation->options;
    g_autoptr(Extraction) extraction =
        profile ? extraction_new(module, analysis, profile, options->history_length, error) : NULL;
    if (profile && !extraction)
        return false;
    if (options->extraction && extraction && compilation->stage == STAGE_FINAL) {
        g_autofree char *text = extraction_describe(extraction);
        if (!regions_write_text("--extraction", options->extraction, text, error))
            return false;
    }
    g_autoptr(GArray) offers = g_array_new(false, false, sizeof(struct offer));
    g_array_set_clear_func(offers, clear_offer);
    struct offload offload = {compilation, module, analysis, extraction, offers, 0};
    editing_begin(analysis);
    make_offers(&offload);
    choose(&offload);
    return (compilation->stage != STAGE_FINAL || report(&offload, error)) &&
           build_chosen(&offload, error);
}
