#include "compiler-support/loops/study.h"

void study_clear(struct study *study)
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

struct study study_loop(const struct loop *loop)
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

/* The copy's header has the cells' phis, and then the original's in their order. */
LLVMValueRef study_original(const struct study *study, const struct live_in *live_in)
{
    g_autoptr(GPtrArray) originals = ir_phis(study->outline->original->header);
    g_autoptr(GPtrArray) copies = ir_phis(study->outline->loop->header);
    guint place = 0;
    if (!g_ptr_array_find(copies, live_in->phi, &place) || copies->len - place > originals->len)
        return NULL;
    return originals->pdata[originals->len - (copies->len - place)];
}
