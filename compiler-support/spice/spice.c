/* The steps of the transformation, in order. */
#include "compiler-support/spice/chunk.h"
#include "compiler-support/spice/marker.h"

struct study {
    struct outline *outline;
    struct live_ins *live_ins;
};

static void study_clear(struct study *study)
{
    live_ins_free(study->live_ins);
    outline_free(study->outline);
}

/* A cell that is no reduction is better left in memory: a worker then reads its present value, not
 * one from the last invocation. */
static bool drop_predicted_cells(GArray *cells, const struct live_ins *live_ins)
{
    guint count = cells->len;
    for (guint i = count; i-- > 0;) {
        const struct live_in *live_in =
            live_ins_find(live_ins, g_array_index(cells, struct cell, i).phi);
        if (live_in && live_in->kind == LIVE_IN_PREDICTED)
            g_array_remove_index(cells, i);
    }
    return cells->len < count;
}

static struct study study_loop(const struct loop *loop)
{
    g_autoptr(GArray) cells = cells_find(loop);
    for (;;) {
        struct study study = {.outline = outline_new(loop, cells)};
        study.live_ins = live_ins_new(study.outline);
        if (!drop_predicted_cells(cells, study.live_ins))
            return study;
        study_clear(&study);
    }
}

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
    /* The copy's header has the cells' phis, and then the original's in their order. */
    g_autoptr(GPtrArray) originals = ir_phis(loop->header);
    g_autoptr(GPtrArray) copies = ir_phis(study.outline->loop->header);
    for (unsigned i = 0; i < study.live_ins->count; i++) {
        const struct live_in *live_in = &study.live_ins->all[i];
        guint place = 0;
        if (live_in->kind != LIVE_IN_PREDICTED)
            continue;
        survey.counted |= live_in->step != NULL;
        if (!live_in->step && g_ptr_array_find(copies, live_in->phi, &place) &&
            copies->len - place <= originals->len)
            g_ptr_array_add(survey.predicted,
                            originals->pdata[originals->len - (copies->len - place)]);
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
    marker_bound_loop(loop);
    gate_build(chunk, storage, encloses);
    chunk_free(chunk);
    study_clear(&study);
    return description;
}
