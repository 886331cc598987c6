#include "sim/core/branch_predictor.h"

#include <glib.h>

enum { WEAKLY_NOT_TAKEN = 1, WEAKLY_TAKEN = 2 };

void branch_predictor_init(struct branch_predictor *predictor, const struct branch_model *model)
{
    *predictor = (struct branch_predictor){
        .histories = g_new(uint32_t, model->histories),
        .counters = g_malloc(model->counters),
        .outcome_mask = ((1U << model->history_bits) - 1) & (model->counters - 1),
        .targets = g_new0(uint64_t, model->histories),
        .returns = g_new0(uint64_t, model->return_stack),
        .misprediction = model->mispredict_penalty | model->mispredict_flag,
        .model = *model,
    };
    for (unsigned i = 0; i < model->histories; i++)
        predictor->histories[i] = i << model->history_bits & (model->counters - 1);
    memset(predictor->counters, WEAKLY_NOT_TAKEN, model->counters);
    for (unsigned counter = 0; counter < 4; counter++) {
        bool says_taken = counter >= WEAKLY_TAKEN;
        predictor->steps[true][counter] = (struct counter_step){
            MIN(counter + 1, 3), says_taken ? model->taken_penalty : predictor->misprediction,
            !says_taken};
        predictor->steps[false][counter] = (struct counter_step){
            MAX(counter, 1) - 1, says_taken ? predictor->misprediction : 0, says_taken};
    }
}

void branch_predictor_destroy(struct branch_predictor *predictor)
{
    g_free(predictor->histories);
    g_free(predictor->counters);
    g_free(predictor->targets);
    g_free(predictor->returns);
}
