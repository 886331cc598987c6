#include "tls/value_predictor.h"

#include "tls/table_index.h"

#include <glib.h>

/* A wrong prediction squashes, so a rule has to be right about nine times in ten to be used. */
enum { CONFIDENT = 12, MOST_CONFIDENCE = 31, MISS_PENALTY = 9 };

void value_predictor_init(struct value_predictor *predictor, unsigned size)
{
    *predictor =
        (struct value_predictor){g_new0(struct value_entry, size), g_new0(uint64_t, size), size};
}

void value_predictor_destroy(struct value_predictor *predictor)
{
    g_free(predictor->entries);
    g_free(predictor->contexts);
}

static const struct value_entry *find(const struct value_predictor *predictor, uint64_t key)
{
    if (!predictor->size)
        return NULL;
    const struct value_entry *entry = &predictor->entries[table_index(key, predictor->size)];
    return entry->key == key ? entry : NULL;
}

static uint64_t *context_of(const struct value_predictor *predictor, uint64_t key, uint64_t base)
{
    return &predictor->contexts[table_index(key * 31 + base, predictor->size)];
}

static uint64_t apply(const struct value_predictor *predictor, const struct value_entry *entry,
                      enum value_rule rule, uint64_t base)
{
    if (rule == RULE_STRIDE)
        return base + entry->stride;
    return rule == RULE_LAST ? entry->last : *context_of(predictor, entry->key, base);
}

bool value_predictor_predict(const struct value_predictor *predictor, uint64_t key, uint64_t base,
                             uint64_t *value)
{
    const struct value_entry *entry = find(predictor, key);
    if (!entry)
        return false;
    enum value_rule best = RULE_STRIDE;
    for (enum value_rule rule = RULE_LAST; rule < VALUE_RULES; rule++) {
        if (entry->confidence[rule] > entry->confidence[best])
            best = rule;
    }
    *value = apply(predictor, entry, best, base);
    return entry->confidence[best] >= CONFIDENT;
}

void value_predictor_train(struct value_predictor *predictor, uint64_t key, uint64_t base,
                           uint64_t value)
{
    if (!predictor->size)
        return;
    struct value_entry *entry = &predictor->entries[table_index(key, predictor->size)];
    if (entry->key != key)
        *entry = (struct value_entry){.key = key};
    for (enum value_rule rule = 0; rule < VALUE_RULES; rule++) {
        int change = apply(predictor, entry, rule, base) == value ? 1 : -MISS_PENALTY;
        entry->confidence[rule] = CLAMP(entry->confidence[rule] + change, 0, MOST_CONFIDENCE);
    }
    /* One exception does not unseat a stride. */
    if (entry->confidence[RULE_STRIDE] == 0)
        entry->stride = value - base;
    entry->last = *context_of(predictor, key, base) = value;
}

static uint64_t last_of(const struct value_predictor *predictor, uint64_t key)
{
    const struct value_entry *entry = find(predictor, key);
    return entry ? entry->last : 0;
}

bool value_predictor_extend(const struct value_predictor *predictor, uint64_t key, unsigned steps,
                            uint64_t *value)
{
    *value = last_of(predictor, key);
    while (steps-- > 0) {
        if (!value_predictor_predict(predictor, key, *value, value))
            return false;
    }
    return true;
}

void value_predictor_append(struct value_predictor *predictor, uint64_t key, uint64_t value)
{
    value_predictor_train(predictor, key, last_of(predictor, key), value);
}
