#include "compiler-support/choice/nest.h"

#include "compiler-support/choice/cost.h"
#include "compiler-support/choice/reason.h"

#include <math.h>

/* The estimates are rough, so a loop has to promise this much: of itself, and of the run. */
#define LEAST_SPEED_UP 1.05
#define LEAST_SAVING 0.001
/* What is left of a loop with constant trips, once the baseline has unrolled it. */
#define UNROLLED 0.75
/* For code that the compiler does not see, in cycles per instruction. */
#define LIBRARY_PACE 0.8

struct node {
    struct candidate *candidate;
    const struct profiled_block *header;
    GArray *outers, *inners; /* of struct link */
    double speed_up;
    double own_gain;          /* as a share of the run; 0 if it is not worth choosing */
    double inner_gain;        /* of the best choice among the loops inside it */
    double covered;           /* the share of its time that lies inside chosen loops */
    const struct node *cover; /* one of those */
    bool weighed, settled;
};

struct link {
    struct node *node;
    double share; /* of the inner loop's time */
};

struct nest {
    const struct profile *profile;
    const struct target *target;
    GHashTable *nodes; /* by header */
};

static struct cost profiled_cost(const struct nest *nest, const struct loop *loop)
{
    struct cost total = {0};
    for (guint i = 0; i < loop->blocks->len; i++) {
        double count = profile_of(nest->profile, loop->blocks->pdata[i])->count;
        struct cost cost = cost_of_block(&nest->target->machine, loop->blocks->pdata[i]);
        total.instructions += count * cost.instructions;
        total.cycles += count * cost.cycles;
    }
    return total;
}

static double called_instructions(const struct nest *nest, const struct loop *loop)
{
    double total = 0;
    for (guint i = 0; i < loop->blocks->len; i++) {
        GArray *calls = profile_of(nest->profile, loop->blocks->pdata[i])->calls;
        for (guint k = 0; k < calls->len; k++)
            total += g_array_index(calls, struct profiled_call, k).instructions;
    }
    return total;
}

static double cycles_per_instruction(const struct nest *nest, const struct loop *loop)
{
    struct cost own = profiled_cost(nest, loop);
    double called = called_instructions(nest, loop);
    if (own.instructions + called == 0)
        return LIBRARY_PACE;
    own.cycles *= loop_constant_trips(loop) ? UNROLLED : 1;
    return (own.cycles + LIBRARY_PACE * called) / (own.instructions + called);
}

static char *describe(const struct profile *profile, const struct loop_profile *loop)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.1f%% of the run; %" G_GUINT64_FORMAT " invocation%s of %.0f trips",
                    100.0 * loop->instructions / profile->instructions, loop->invocations,
                    loop->invocations == 1 ? "" : "s", (double)loop->trips / loop->invocations);
    if (loop->predicts)
        g_string_append_printf(text, "; predictability %s, %.0f%%", profile_predictability(loop),
                               100.0 * loop->predictable / MAX(loop->compared, 1));
    else if (loop->sampled_invocations)
        g_string_append(text, "; counted, so nothing to predict");
    return g_string_free(text, false);
}

/* Gives the verdict that the loop would get if it were the only one. */
static void judge_alone(const struct nest *nest, struct node *node, const struct loop *loop)
{
    struct candidate *candidate = node->candidate;
    const struct loop_profile *counts = &node->header->loop;
    candidate->evidence = describe(nest->profile, counts);
    if (candidate->obstacle) {
        candidate_decide(candidate, false, "%s", candidate->obstacle);
        return;
    }
    if (!counts->sampled_invocations || !counts->sampled_instructions) {
        candidate_decide(candidate, false, "the profile has no samples of it; train again");
        return;
    }
    struct gain gain = gain_estimate(counts, nest->target, cycles_per_instruction(nest, loop));
    node->speed_up = gain_speed_up(&gain);
    double saving = (1 - 1 / node->speed_up) * counts->instructions / nest->profile->instructions;
    if (node->speed_up >= LEAST_SPEED_UP && saving >= LEAST_SAVING) {
        node->own_gain = saving;
        return;
    }
    g_autofree char *explanation = reason_for_loss(loop, node->header, &gain);
    candidate_decide(candidate, false, "%s; estimated speed-up %.2f", explanation, node->speed_up);
}

/* A loop that a computed goto enters has no probes of its own, only its blocks' counts. */
static void judge_unprobed(const struct nest *nest, struct candidate *candidate,
                           const struct loop *loop)
{
    double instructions = profiled_cost(nest, loop).instructions;
    if (profile_is_hot(nest->profile, fmin(instructions, nest->profile->instructions)))
        candidate_decide(candidate, false, "%s", candidate->obstacle);
}

static void link_node(const struct nest *nest, struct node *node)
{
    GArray *nestings = node->header->nestings;
    for (guint i = 0; i < nestings->len; i++) {
        const struct profiled_nesting *nesting =
            &g_array_index(nestings, struct profiled_nesting, i);
        struct node *outer = g_hash_table_lookup(nest->nodes, nesting->outer);
        double share = fmin(1, (double)nesting->instructions / node->header->loop.instructions);
        if (!outer)
            continue;
        g_array_append_vals(node->outers, &(struct link){outer, share}, 1);
        g_array_append_vals(outer->inners, &(struct link){node, share}, 1);
    }
}

/* The most that the loop and those inside it can gain. Mutual recursion makes cycles, which are cut
 * where they are first met. */
static double weigh(struct node *node)
{
    if (!node->weighed) {
        node->weighed = true;
        for (guint i = 0; i < node->inners->len; i++) {
            const struct link *link = &g_array_index(node->inners, struct link, i);
            node->inner_gain += link->share * weigh(link->node);
        }
    }
    return fmax(node->own_gain, node->inner_gain);
}

static void settle(const struct nest *nest, struct node *node);

static void find_cover(const struct nest *nest, struct node *node)
{
    double largest = 0;
    for (guint i = 0; i < node->outers->len; i++) {
        const struct link *link = &g_array_index(node->outers, struct link, i);
        const struct node *outer = link->node;
        settle(nest, link->node);
        double share = link->share * (outer->candidate->chosen ? 1 : outer->covered);
        node->covered += share;
        if (share > largest) {
            largest = share;
            node->cover = outer->candidate->chosen ? outer : outer->cover;
        }
    }
}

static void settle(const struct nest *nest, struct node *node)
{
    if (node->settled)
        return;
    node->settled = true;
    find_cover(nest, node);
    if (!node->own_gain)
        return;
    uint64_t uncovered = fmax(0, 1 - node->covered) * node->header->loop.instructions;
    if (node->cover && !profile_is_hot(nest->profile, uncovered)) {
        g_autofree char *place = candidate_short_place(node->cover->candidate);
        candidate_decide(node->candidate, false,
                         "it runs inside the loop at %s, which gains more; estimated speed-up %.2f",
                         place, node->speed_up);
    } else if (weigh(node) > node->own_gain) {
        candidate_decide(node->candidate, false,
                         "the loops inside it gain more; estimated speed-up %.2f", node->speed_up);
    } else {
        candidate_decide(node->candidate, true, "estimated speed-up %.2f", node->speed_up);
    }
}

static void free_node(void *pointer)
{
    struct node *node = pointer;
    g_array_unref(node->outers);
    g_array_unref(node->inners);
    g_free(node);
}

void nest_choose(GArray *candidates, struct analysis *analysis, const struct profile *profile,
                 const struct target *target)
{
    g_autoptr(GHashTable) by_header = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(free_node);
    struct nest nest = {profile, target, by_header};
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = candidate_at(candidates, i);
        const struct profiled_block *header = profile_of(profile, candidate->header);
        g_autoptr(Loop) loop = loop_new(analysis, candidate->header);
        if (!loop->simplified)
            judge_unprobed(&nest, candidate, loop);
        if (!header->loop.invocations || !header->loop.instructions)
            continue;
        struct node *node = g_new0(struct node, 1);
        *node = (struct node){candidate, header, g_array_new(false, false, sizeof(struct link)),
                              .inners = g_array_new(false, false, sizeof(struct link))};
        g_ptr_array_add(nodes, node);
        g_hash_table_insert(by_header, candidate->header, node);
        if (profile_is_hot(profile, header->loop.instructions))
            judge_alone(&nest, node, loop);
    }
    for (guint i = 0; i < nodes->len; i++)
        link_node(&nest, nodes->pdata[i]);
    for (guint i = 0; i < nodes->len; i++)
        settle(&nest, nodes->pdata[i]);
}
