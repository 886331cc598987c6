/* Local histories over two-bit counters, a return stack, and the last target of indirect jumps.
 * Each function learns an outcome and gives the cycles that the front end loses to it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MISPREDICTED = 1 << 15 };

struct branch_model {
    unsigned histories, history_bits, counters, return_stack;
    unsigned taken_penalty, return_penalty, indirect_penalty, mispredict_penalty;
    unsigned mispredict_flag; /* 0 or MISPREDICTED, which is then added to that penalty */
};

struct counter_step {
    uint8_t next;
    uint16_t penalty;
    uint32_t mispredictions;
};

struct branch_predictor {
    uint32_t *histories; /* each is the index of its counter, with the outcomes in the low bits */
    uint8_t *counters;
    uint32_t outcome_mask;
    struct counter_step steps[2][4]; /* by outcome and counter */
    uint64_t mispredictions;
    uint64_t *targets;
    uint64_t *returns; /* a ring: a deep call overwrites the oldest */
    unsigned next_return;
    unsigned misprediction; /* what one gives */
    struct branch_model model;
};

void branch_predictor_init(struct branch_predictor *predictor, const struct branch_model *model);
void branch_predictor_destroy(struct branch_predictor *predictor);

static inline unsigned branch_predictor_conditional(struct branch_predictor *predictor,
                                                    uint32_t entry, bool taken)
{
    uint32_t index = predictor->histories[entry];
    uint8_t *counter = &predictor->counters[index];
    const struct counter_step *step = &predictor->steps[taken][*counter];
    unsigned penalty = step->penalty;
    predictor->histories[entry] =
        index ^ ((index ^ (index << 1 | taken)) & predictor->outcome_mask);
    predictor->mispredictions += step->mispredictions;
    *counter = step->next;
    return penalty;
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
    return right ? penalty : predictor->misprediction;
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
