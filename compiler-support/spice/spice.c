/* The steps of the transformation, in order. */
#include "compiler-support/loops/study.h"
#include "compiler-support/marker/marker.h"
#include "compiler-support/spice/chunk.h"

char *spice_describe(const struct loop *loop)
{
    struct study study = study_loop(loop);
    char *description = live_ins_describe(study.live_ins);
    study_clear(&study);
    return description;
}

struct spice_survey spice_survey(const struct loop *loop)
{
    struct study study = study_loop(loop);
    struct spice_survey survey = {study.live_ins->counted, g_ptr_array_new(), g_ptr_array_new(),
                                  study.live_ins->has_cursor};
    for (unsigned i = 0; i < study.live_ins->count; i++) {
        const struct live_in *live_in = &study.live_ins->all[i];
        if (live_in->kind != LIVE_IN_PREDICTED)
            continue;
        survey.counted |= live_in->step != NULL;
        LLVMValueRef original = live_in->step ? NULL : study_original(&study, live_in);
        if (original)
            g_ptr_array_add(survey.predicted, original);
    }
    GArray *cells = study.outline->cells;
    for (guint i = 0; i < cells->len; i++)
        g_ptr_array_add(survey.reductions,
                        bridge_plain_address(g_array_index(cells, struct cell, i).store));
    study_clear(&study);
    return survey;
}

void spice_survey_clear(struct spice_survey *survey)
{
    g_clear_pointer(&survey->predicted, g_ptr_array_unref);
    g_clear_pointer(&survey->reductions, g_ptr_array_unref);
}

char *spice_transform(const struct loop *loop, const struct spice_settings *settings, bool encloses)
{
    locals_extend_lifetimes(loop);
    struct study study = study_loop(loop);
    char *description = live_ins_describe(study.live_ins);
    struct chunk *chunk = chunk_new(study.outline, study.live_ins, settings);
    LLVMValueRef storage = threads_build(chunk);
    marker_bound_loop(loop, SCHEME_SPICE);
    gate_build(chunk, storage, encloses);
    chunk_free(chunk);
    study_clear(&study);
    return description;
}
