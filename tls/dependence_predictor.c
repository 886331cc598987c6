#include "tls/dependence_predictor.h"

#include <glib.h>

enum { NO_SITE = 1 }; /* instructions lie at even addresses */

/* A load goes on waiting if about one wait in four is needed. */
enum { SQUASH_CREDIT = 4, NEEDED_CREDIT = 3, MOST_CREDIT = 31 };

/* After two more squashes close together, a load waits to be the oldest for a good while. */
enum { SUSPECT = 16, LONG_WAIT = 255 };

/* Without a predictor, each table has one entry that stays empty. */
void dependence_predictor_init(struct dependence_predictor *predictor, unsigned size)
{
    *predictor = (struct dependence_predictor){g_new0(struct dependent_load, MAX(size, 1)),
                                               g_new0(uint32_t, MAX(size, 1)), size};
    for (unsigned i = 0; i < MAX(size, 1); i++)
        predictor->loads[i].site = predictor->stores[i] = NO_SITE;
}

void dependence_predictor_destroy(struct dependence_predictor *predictor)
{
    g_free(predictor->loads);
    g_free(predictor->stores);
}

static struct dependent_load *entry_of(const struct dependence_predictor *predictor, uint32_t site)
{
    return &predictor->loads[table_index(site, predictor->size)];
}

void dependence_predictor_squashed(struct dependence_predictor *predictor, uint32_t store_site,
                                   uint32_t load_site)
{
    if (!predictor->size)
        return;
    struct dependent_load *load = entry_of(predictor, load_site);
    if (load->site != load_site)
        *load = (struct dependent_load){.site = load_site};
    else
        load->caution = load->caution ? LONG_WAIT : SUSPECT;
    load->credit = MIN(load->credit + SQUASH_CREDIT, MOST_CREDIT);
    predictor->stores[table_index(store_site, predictor->size)] = store_site;
}

void dependence_predictor_waited(struct dependence_predictor *predictor, uint32_t load_site,
                                 bool needed)
{
    struct dependent_load *load = entry_of(predictor, load_site);
    if (load->site != load_site)
        return;
    load->caution -= load->caution > 0;
    load->credit = needed ? MIN(load->credit + NEEDED_CREDIT, MOST_CREDIT) : load->credit - 1;
    if (!load->credit)
        load->site = NO_SITE;
}

bool dependence_predictor_awaits_oldest(const struct dependence_predictor *predictor,
                                        uint32_t load_site)
{
    return entry_of(predictor, load_site)->caution > SUSPECT;
}
