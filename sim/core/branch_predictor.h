/* Local histories over two-bit counters, a return stack, and the last target of indirect jumps.
 * Each function learns an outcome and gives the cycles that the front end loses to it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct branch_model {
    unsigned histories, history_bits, counters, return_stack;
    unsigned taken_penalty, return_penalty, indirect_penalty, mispredict_penalty;
};

struct branch_predictor {
    uint32_t *histories; /* each is the index of its counter, with the outcomes in the low bits */
    uint8_t *counters;
    uint32_t outcome_mask;
    uint16_t penalty[2][4]; /* by outcome and counter */
    uint64_t mispredictions;
    uint64_t *targets;
    uint64_t *returns; /* a ring: a deep call overwrites the oldest */
    unsigned next_return;
    struct branch_model model;
};

void branch_predictor_init(struct branch_predictor *predictor, const struct branch_model *model);
void branch_predictor_destroy(struct branch_predictor *predictor);

static inline unsigned branch_predictor_conditional(struct branch_predictor *predictor,
                                                    uint32_t entry, bool taken)
{
    uint32_t index = predictor->histories[entry];
    unsigned counter = predictor->counters[index];
    predictor->histories[entry] =
        index ^ ((index ^ (index << 1 | taken)) & predictor->outcome_mask);
    predictor->counters[index] = taken ? counter + (counter < 3) : counter - (counter > 0);
    predictor->mispredictions += (counter >> 1) ^ taken;
    return predictor->penalty[taken][counter];
}

static inline void branch_predictor_call(struct branch_predictor *predictor, uint64_t return_pc)
{
    unsigned next = predictor->next_return;
    predictor->returns[next] = return_pc;
    predictor->next_return = next + 1 == predictor->model.return_stack ? 0 : next + 1;
}

static inline unsigned branch_predictor_judge(struct branch_predictor *predictor, bool right,
                                              unsigned penalty)
{
    predictor->mispredictions += !right;
    return right ? penalty : predictor->model.mispredict_penalty;
}

static inline unsigned branch_predictor_return(struct branch_predictor *predictor, uint64_t target)
{
    unsigned next = predictor->next_return;
    predictor->next_return = next = (next ? next : predictor->model.return_stack) - 1;
    return branch_predictor_judge(predictor, predictor->returns[next] == target,
                                  predictor->model.return_penalty);
}

static inline unsigned branch_predictor_indirect(struct branch_predictor *predictor, uint64_t pc,
                                                 uint64_t target)
{
    uint64_t *last = &predictor->targets[pc / 2 & (predictor->model.histories - 1)];
    bool right = *last == target;
    *last = target;
    return branch_predictor_judge(predictor, right, predictor->model.indirect_penalty);
}
