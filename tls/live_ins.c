#include "tls/live_ins.h"

static uint64_t key_of(uint64_t spawn_key, unsigned reg)
{
    return spawn_key * REG_COUNT + reg;
}

static void replace(struct live_ins *live_ins, unsigned reg, uint64_t value)
{
    if (!(live_ins->replaced >> reg & 1))
        live_ins->original[reg] = live_ins->start[reg];
    live_ins->replaced |= UINT64_C(1) << reg;
    live_ins->start[reg] = value;
}

/* The base is the parent's value or, if that was pending, the series of the spawn's threads. */
static bool predict(const struct live_ins *live_ins, struct live_in_source source, unsigned reg,
                    unsigned elders, uint64_t *value)
{
    uint64_t key = key_of(source.key, reg);
    if (live_ins->borrowed >> reg & 1)
        return elders && value_predictor_extend(source.predictor, key, elders + 1, value);
    return value_predictor_predict(source.predictor, key, live_ins->start[reg], value);
}

void live_ins_assume(struct live_ins *live_ins, uint64_t borrowed, struct live_in_source source,
                     unsigned elders)
{
    const struct live_in_history *history = source.history;
    live_ins->borrowed = borrowed;
    live_ins->needed = live_ins->predicted = live_ins->replaced = live_ins->mispredicted = 0;
    for (uint64_t left = history->changed & history->needed & ~history->late; left;
         left &= left - 1) {
        uint64_t value;
        if (predict(live_ins, source, __builtin_ctzll(left), elders, &value)) {
            replace(live_ins, __builtin_ctzll(left), value);
            live_ins->predicted |= left & -left;
        }
    }
    live_ins->pending = (history->changed | history->late | borrowed) & ~live_ins->predicted;
    live_ins_reset(live_ins);
}

uint64_t registers_differing(const uint64_t *first, const uint64_t *second)
{
    uint64_t differing = 0;
    for (unsigned reg = REG_COUNT; reg-- > 0;)
        differing = 2 * differing + (first[reg] != second[reg]);
    return differing;
}

struct forwarded live_ins_forward(struct live_ins *live_ins, uint64_t *present,
                                  const uint64_t *values, uint64_t missing)
{
    uint64_t differing = registers_differing(live_ins->start, values) & ~missing;
    struct forwarded forwarded = {
        .arrived = live_ins->pending & ~missing,
        .patched = (differing | (live_ins->pending & ~missing)) & live_ins->untouched,
        .wrong = differing & live_ins->used,
    };
    for (uint64_t left = differing; left; left &= left - 1)
        replace(live_ins, __builtin_ctzll(left), values[__builtin_ctzll(left)]);
    for (uint64_t left = forwarded.patched; left; left &= left - 1)
        present[__builtin_ctzll(left)] = values[__builtin_ctzll(left)];
    live_ins->pending &= missing;
    live_ins->mispredicted |= differing & live_ins->predicted;
    return forwarded;
}

void live_ins_learn(const struct live_ins *live_ins, struct live_in_source source)
{
    struct live_in_history *history = source.history;
    history->needed |= live_ins->needed;
    for (uint64_t left = live_ins->replaced & ~live_ins->borrowed & ~history->changed; left;
         left &= left - 1) {
        unsigned reg = __builtin_ctzll(left);
        history->changed |= (uint64_t)(live_ins->original[reg] != live_ins->start[reg]) << reg;
    }
    for (uint64_t left = history->changed & history->needed; left; left &= left - 1) {
        unsigned reg = __builtin_ctzll(left);
        uint64_t key = key_of(source.key, reg), value = live_ins->start[reg];
        if (live_ins->borrowed >> reg & 1)
            value_predictor_append(source.predictor, key, value);
        else
            value_predictor_train(source.predictor, key,
                                  live_ins->replaced >> reg & 1 ? live_ins->original[reg] : value,
                                  value);
    }
}
