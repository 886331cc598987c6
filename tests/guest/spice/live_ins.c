/* Every kind of live-in, in the shapes that C programs give it. */
#include "scenario.h"

#include <limits.h>
#include <math.h>

SCENARIO first_minimum(struct node *list, int round UNUSED)
{
    struct node *best = list;
    int least = INT_MAX;
    for (; list; list = list->next) { /* spice: predicted, selection of 2 by 1 key */
        if (list->weight < least) {
            least = list->weight;
            best = list;
        }
    }
    return best ? best->value + least : -1;
}

SCENARIO flag_picks_tie(struct node *list, int round)
{
    long value = -1;
    int least = round % 3; /* often no node is lighter, and often the lightest tie with it */
    for (; list; list = list->next) { /* spice: predicted, selection of 2 by 1 key */
        if (round & 1 ? list->weight <= least : list->weight < least) {
            least = list->weight;
            value = list->value;
        }
    }
    return value + least;
}

SCENARIO rare_tie_with_seed(struct node *list, int round)
{
    long value = -1;
    int most = node_at(list, 1 + round)->id | 992;
    for (; list; list = list->next) { /* spice: predicted, selection of 2 by 1 key */
        if ((list->id | 7) >= most) {
            most = list->id | 7;
            value = list->value;
        }
    }
    return value + most;
}

SCENARIO eligible_maximum(struct node *list, int round)
{
    unsigned most = 0;
    int id = 0;
    for (; list; list = list->next) { /* spice: predicted, selection of 2 by 1 key */
        if (list->value % 3 != round % 3)
            continue;
        unsigned weight = list->weight;
        id = weight > most ? list->id : id;
        most = weight > most ? weight : most;
    }
    return id * 10L + most;
}

SCENARIO counts_candidates(struct node *list, int round)
{
    struct node *best = list;
    float most = -1;
    int candidates = 0;
    for (; list; list = list->next) { /* spice: predicted, sum, selection of 2 by 1 key */
        if (list->value % 3 == round % 3) {
            candidates++;
            if (list->score >= most) {
                most = list->score;
                best = list;
            }
        }
    }
    return (best ? best->id : 0) * 1000L + candidates;
}

SCENARIO float_maximum_with_previous(struct node *list, int round)
{
    node_at(list, draw(NODES))->score = NAN;
    struct node *before = list, *before_best = list;
    float most = round % 8;
    long value = 0;
    list = list->next;
    for (; list; list = list->next) { /* spice: predicted, derived, selection of 3 by 1 key */
        if (list->score > most) {
            most = list->score;
            before_best = before;
            value = list->value;
        }
        before = list;
    }
    return before_best->id + value + (long)most;
}

SCENARIO nan_wins(struct node *list, int round)
{
    node_at(list, draw(NODES))->score = NAN;
    float least = round;
    int id = 0;
    for (; list; list = list->next) { /* spice: predicted, predicted, selection of 1 by 0 keys */
        if (!(list->score >= least)) {
            least = list->score;
            id = list->id;
        }
    }
    return id;
}

static void spoil_scores(struct node *list, int round)
{
    for (; list; list = list->next)
        list->score = round % 2 && draw(2) ? NAN : (float)draw(1000);
}

SCENARIO float_minimum_from_none(struct node *list, int round)
{
    spoil_scores(list, round);
    struct node *best = NULL;
    float least = 0;
    for (; list; list = list->next) { /* spice: predicted, selection of 2 by 1 key */
        if (!best || list->score < least) {
            least = list->score;
            best = list;
        }
    }
    return best ? best->value : -1;
}

SCENARIO float_breaks_ties(struct node *list, int round)
{
    spoil_scores(list, round);
    int least = INT_MAX;
    float score = 0;
    long value = 0;
    for (; list; list = list->next) { /* spice: predicted, selection of 3 by 2 keys */
        if (list->weight < least || (list->weight == least && list->score < score)) {
            least = list->weight;
            score = list->score;
            value = list->value;
        }
    }
    return value;
}

SCENARIO key_behind_pointer(struct node *list, int round)
{
    struct node *best = NULL;
    for (; list; list = list->next) /* spice: predicted, selection of 1 by 1 key */
        if (list->id % 50 == round && (!best || list->weight < best->weight))
            best = list;
    return best ? best->value : -1;
}

SCENARIO found_flag(struct node *list, int round)
{
    int found = 0, least = 0, id = 0;
    for (; list; list = list->next) { /* spice: predicted, selection of 3 by 1 key */
        if (list->id % 50 == round && (!found || list->weight < least)) {
            found = 1;
            least = list->weight;
            id = list->id;
        }
    }
    return found ? id : -1;
}

SCENARIO first_flag(struct node *list, int round)
{
    int first = 1, most = round, id = 0;
    for (; list; list = list->next) { /* spice: predicted, selection of 3 by 1 key */
        if (first || list->weight >= most) {
            most = list->weight;
            id = list->id;
        }
        first = 0;
    }
    return id;
}

static struct node *heaviest;
static int heaviest_weight;

SCENARIO find_heaviest(struct node *list)
{
    for (; list; list = list->next) { /* spice: predicted, selection of 3 by 1 key */
        if (list->weight >= heaviest_weight) {
            heaviest_weight = list->weight;
            heaviest = list;
        }
    }
    return 0;
}

SCENARIO best_in_globals(struct node *list, int round)
{
    heaviest_weight = round % 9;
    return find_heaviest(list) + heaviest->value + heaviest_weight;
}

SCENARIO two_keys(struct node *list, int round UNUSED)
{
    int least = INT_MAX, id = 0;
    long value = 0;
    for (; list; list = list->next) { /* spice: predicted, selection of 3 by 2 keys */
        if (list->weight < least || (list->weight == least && list->id > id)) {
            least = list->weight;
            id = list->id;
            value = list->value;
        }
    }
    return value;
}

SCENARIO no_order(struct node *list, int round UNUSED)
{
    int least = INT_MAX, id = 0;
    for (; list; list = list->next) { /* spice: predicted, predicted, predicted */
        if (list->weight < least || list->id > id) {
            least = list->weight;
            id = list->id;
        }
    }
    return id * 10L + least;
}

SCENARIO payload_tells_ties(struct node *list, int round)
{
    int least = INT_MAX - round;
    long value = 0;
    for (; list; list = list->next) { /* spice: predicted, predicted, selection of 1 by 0 keys */
        if (list->weight < least) {
            least = list->weight;
            value = list->value;
        } else if (list->weight == least) {
            value = -list->id;
        }
    }
    return value;
}

SCENARIO counts_records(struct node *list, int round UNUSED)
{
    int most = 0, records = 0;
    for (; list; list = list->next) { /* spice: predicted, predicted, sum */
        if (list->id > most) {
            most = list->id;
            records++;
        }
    }
    return records;
}

SCENARIO last_match(struct node *list, int round)
{
    long last = -1;
    for (; list; list = list->next) /* spice: predicted, selection of 1 by 0 keys */
        if (list->id % 100 == round)
            last = list->value;
    return last;
}

SCENARIO position_of_minimum(struct node *list, int round UNUSED)
{
    int least = INT_MAX, where = -1;
    /* spice: predicted, position, selection of 2 by 1 key */
    for (int i = 0; list; list = list->next, i++) {
        if (list->id < least) {
            least = list->id;
            where = i;
        }
    }
    return where;
}

SCENARIO minimum_in_inner_loop(struct node *list, int round)
{
    long least = LONG_MAX;
    int id = 0;
    for (; list; list = list->next) { /* spice: predicted, selection of 2 by 1 key */
        for (long rest = list->value; rest > round; rest >>= 4) {
            if (rest % 512 <= least) {
                least = rest % 512;
                id = list->id;
            }
        }
    }
    return id + least;
}

SCENARIO arithmetic(struct node *list, int round)
{
    long sum = round;
    unsigned long product = 3, parity = round;
    for (; list; list = list->next) { /* spice: predicted, bitwise xor, product, sum */
        if (list->weight > 3)
            sum += list->value;
        else
            sum -= list->id;
        product *= list->value | 1;
        parity ^= list->value;
    }
    return (long)(sum + product + parity);
}

SCENARIO wide_sum(struct node *list, int round)
{
    unsigned __int128 sum = round;
    float most = 0;
    for (; list; list = list->next) { /* spice: predicted, maximum, sum */
        sum += (unsigned __int128)list->value << 50;
        most = fmaxf(most, list->score * list->id);
    }
    return (long)(sum >> 40) + (long)most;
}

SCENARIO ordered_float_sum(struct node *list, int round UNUSED)
{
    float sum = 0;
    for (; list; list = list->next) /* spice: predicted, predicted */
        sum += list->score;
    return (long)(sum * 0x1p20F);
}

SCENARIO reassociated_float_sum(struct node *list, int round)
{
#pragma clang fp reassociate(on)
    double sum = round;
    for (; list; list = list->next) /* spice: predicted, sum */
        sum += list->id;
    return (long)sum;
}

SCENARIO through_memory(struct node *list, int round UNUSED)
{
    static long total;
    static short least, id;
    least = SHRT_MAX;
    for (; list; list = list->next) { /* spice: predicted, sum, selection of 3 by 1 key */
        if (list->weight > 5)
            total += list->id;
        if ((short)list->weight < least) {
            least = (short)list->weight;
            id = (short)list->id;
        }
    }
    return total + least + id;
}

static long table[2 * NODES];

SCENARIO counted(struct node *list, int round)
{
    long sum = 0;
    for (int i = round; i < 3 + 6 * round; i += 2) { /* spice: induction, sum */
        table[i] += i * list->next->id;
        sum += table[i];
    }
    return sum;
}

SCENARIO counted_with_early_exit(struct node *list, int round)
{
    for (int i = 0; list; list = list->next)
        table[i++] = list->id;
    int best = 0, count = NODES - round;
    /* spice: induction, selection of 1 by 0 keys, selection of 1 by 1 key */
    for (int i = 1; i < count; i++) {
        if (table[i] == 7 * round)
            return -i;
        if (table[i] / 8 > table[best] / 8)
            best = i;
    }
    return best;
}

SCENARIO unbounded_with_derived(struct node *list, int round)
{
    char text[NODES + 1];
    for (int i = 0; list; list = list->next)
        text[i++] = (char)('a' + list->weight);
    text[NODES - round % 7 * 20] = '\0';
    long doubles = 0;
    /* spice: induction, derived, sum */
    for (const char *letter = text; *letter; letter++) {
        doubles += *letter == letter[1];
    }
    return doubles;
}

SCENARIO two_candidates(struct node *list, int round)
{
    const struct node *best = NULL;
    int least = 1000;
    for (; list; list = list->next) { /* spice: predicted, selection of 2 by 1 key */
        if ((list->id ^ round) / 32 < least) {
            least = (list->id ^ round) / 32;
            best = list;
        }
        if ((int)list->value % 64 < least) {
            least = (int)list->value % 64;
            best = list;
        }
    }
    return best ? best->value + least : 0;
}

static int compare_nodes(const struct node *a, const struct node *b)
{
    return a->weight != b->weight ? a->weight - b->weight : (b->id >> 7) - (a->id >> 7);
}

SCENARIO comparison_function(struct node *list, int round UNUSED)
{
    const struct node *best = list;
    for (; list; list = list->next) /* spice: predicted, selection of 1 by 2 keys */
        if (compare_nodes(list, best) >= 0)
            best = list;
    return best ? best->value : 0;
}

SCENARIO name_breaks_ties(struct node *list, int round)
{
    static char names[1000][8];
    for (int i = 0; i < 1000 && round == 0; i++)
        snprintf(names[i], sizeof names[i], "%d", i % 37);
    const struct node *best = NULL;
    for (; list; list = list->next) /* spice: predicted, selection of 1 by 2 keys */
        if (!best || list->weight > best->weight ||
            (list->weight == best->weight && strcmp(names[list->id], names[best->id]) < 0))
            best = list;
    return best ? best->value : 0;
}

SCENARIO best_link(struct node *list, int round UNUSED)
{
    struct node **best = &list->next;
    /* spice: predicted, derived, selection of 1 by 1 key */
    for (struct node **link = &list->next; *link; link = &(*link)->next)
        if ((*link)->id < (*best)->id)
            best = link;
    return *best ? (*best)->value : 0;
}

SCENARIO linked_by_index(struct node *list, int round UNUSED)
{
    static int follower[NODES];
    for (int i = 0; list; list = list->next, i++) {
        table[i] = list->id;
        follower[i] = i - 1;
    }
    int best = -1;
    /* spice: predicted, selection of 1 by 1 key */
    for (int i = NODES - 1; i >= 0; i = follower[i])
        if (best < 0 || table[i] < table[best])
            best = i;
    return best;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        ENTRY(first_minimum),
        ENTRY(two_candidates),
        ENTRY(comparison_function),
        ENTRY(name_breaks_ties),
        ENTRY(best_link),
        ENTRY(linked_by_index),
        ENTRY(flag_picks_tie),
        ENTRY(rare_tie_with_seed),
        ENTRY(eligible_maximum),
        ENTRY(counts_candidates),
        ENTRY(float_maximum_with_previous),
        ENTRY(nan_wins),
        ENTRY(float_minimum_from_none),
        ENTRY(float_breaks_ties),
        ENTRY(key_behind_pointer),
        ENTRY(found_flag),
        ENTRY(first_flag),
        ENTRY(best_in_globals),
        ENTRY(two_keys),
        ENTRY(no_order),
        ENTRY(payload_tells_ties),
        ENTRY(counts_records),
        ENTRY(last_match),
        ENTRY(position_of_minimum),
        ENTRY(minimum_in_inner_loop),
        ENTRY(arithmetic),
        ENTRY(wide_sum),
        ENTRY(ordered_float_sum),
        ENTRY(reassociated_float_sum),
        ENTRY(through_memory),
        ENTRY(counted),
        ENTRY(counted_with_early_exit),
        ENTRY(unbounded_with_derived),
        {NULL, NULL},
    };
    return play(scenarios, argc, argv);
}
