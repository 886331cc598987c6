/* Leaves one dependence for each pair of steps and class of distance. */
#include "compiler-support/dependence/tables.h"

static unsigned distance_class(const struct dependence *dependence)
{
    return dependence->distance < 1 ? 0 : 1 + length_class(dependence->distance);
}

static guint hash_ends(const void *pointer)
{
    const struct dependence *dependence = pointer;
    return (g_direct_hash(dependence->producer.instruction) * 31 +
            g_direct_hash(dependence->consumer.instruction)) *
               31 +
           distance_class(dependence);
}

static gboolean same_ends(const void *a, const void *b)
{
    const struct dependence *first = a, *second = b;
    return first->producer.instruction == second->producer.instruction &&
           first->consumer.instruction == second->consumer.instruction &&
           distance_class(first) == distance_class(second);
}

/* The likelier stands for both. The other widens it only if it is nearly as likely. */
static void absorb(struct dependence *kept, struct dependence other)
{
    if (other.probability > kept->probability) {
        struct dependence likelier = other;
        other = *kept;
        *kept = likelier;
    }
    if (2 * other.probability < kept->probability)
        return;
    kept->last_store = MAX(kept->last_store, other.last_store);
    kept->first_load = MIN(kept->first_load, other.first_load);
    kept->lag = MAX(kept->lag, other.lag);
    kept->predictable = MIN(kept->predictable, other.predictable);
    kept->variable = kept->variable == other.variable ? kept->variable : NULL;
}

void merge_dependences(GArray *dependences)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_ends, same_ends);
    struct dependence *all = (struct dependence *)dependences->data;
    guint count = 0;
    for (guint i = 0; i < dependences->len; i++) {
        struct dependence *kept = g_hash_table_lookup(seen, &all[i]);
        if (kept) {
            absorb(kept, all[i]);
        } else {
            all[count] = all[i];
            g_hash_table_add(seen, &all[count++]);
        }
    }
    g_array_set_size(dependences, count);
}
