/* Remembers the loads and stores that have squashed threads, so that such a load waits next time.
 *
 * At first a load waits for a remembered store to its address. If that is not enough, as when the
 * store is repeated, it waits until its thread is the oldest. Needless waits make it forgotten. */
#pragma once

#include "tls/table_index.h"

#include <stdbool.h>

struct dependent_load {
    uint32_t site;
    uint8_t credit;  /* needless waits that it has left */
    uint8_t caution; /* rises when it is squashed although it is known, and falls with each wait */
};

struct dependence_predictor {
    struct dependent_load *loads;
    uint32_t *stores; /* their sites */
    unsigned size;    /* of each table; 0 if there is no predictor */
};

void dependence_predictor_init(struct dependence_predictor *predictor, unsigned size);
void dependence_predictor_destroy(struct dependence_predictor *predictor);

void dependence_predictor_squashed(struct dependence_predictor *predictor, uint32_t store_site,
                                   uint32_t load_site);

/* `needed` says that the value changed while the load waited. */
void dependence_predictor_waited(struct dependence_predictor *predictor, uint32_t load_site,
                                 bool needed);

bool dependence_predictor_awaits_oldest(const struct dependence_predictor *predictor,
                                        uint32_t load_site);

static inline bool dependence_predictor_holds(const struct dependence_predictor *predictor,
                                              uint32_t load_site)
{
    return predictor->loads[table_index(load_site, predictor->size)].site == load_site;
}

static inline bool dependence_predictor_produces(const struct dependence_predictor *predictor,
                                                 uint32_t store_site)
{
    return predictor->stores[table_index(store_site, predictor->size)] == store_site;
}
