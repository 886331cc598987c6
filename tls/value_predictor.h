/* The hybrid value predictor. For each key it learns what follows a base value: the base plus a
 * stride, the value that followed that base before (the context), or the last value again. Each
 * of the three has its own confidence, and the most confident predicts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum value_rule { RULE_STRIDE, RULE_LAST, RULE_CONTEXT, VALUE_RULES };

struct value_entry {
    uint64_t key;
    uint64_t last, stride;
    uint8_t confidence[VALUE_RULES];
};

struct value_predictor {
    struct value_entry *entries;
    uint64_t *contexts;
    unsigned size; /* of each table; 0 if there is no predictor */
};

void value_predictor_init(struct value_predictor *predictor, unsigned size);
void value_predictor_destroy(struct value_predictor *predictor);

/* Keys are not 0. False if no rule is confident. */
bool value_predictor_predict(const struct value_predictor *predictor, uint64_t key, uint64_t base,
                             uint64_t *value);
void value_predictor_train(struct value_predictor *predictor, uint64_t key, uint64_t base,
                           uint64_t value);

/* The same for a series in which each value is the base of the next: `steps` after the last one
 * that it was trained with. */
bool value_predictor_extend(const struct value_predictor *predictor, uint64_t key, unsigned steps,
                            uint64_t *value);
void value_predictor_append(struct value_predictor *predictor, uint64_t key, uint64_t value);
