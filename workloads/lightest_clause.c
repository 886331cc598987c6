/* A given-clause prover for random propositional problems. It keeps picking the lightest waiting
 * clause and resolving it with the active ones on its highest variable, until it derives the empty
 * clause or runs out of clauses.
 *
 * Arguments: variables, problems, whether the newest of equally light clauses wins, seed. */
#include "support.h"

#include <limits.h>
#include <stdbool.h>

enum {
    MOST_VARIABLES = 64,
    CLAUSES_PER_VARIABLE = 6, /* well past the point where such problems have no solution */
    CROWDED = 1000,           /* waiting clauses, beyond which heavy resolvents are dropped */
};

struct literals {
    uint64_t positive, negative; /* a bit for each variable */
};

struct clause {
    struct clause *next, *previous;
    struct literals literals;
    int weight;
    int number;
    int depth; /* of its derivation */
};

struct prover {
    struct clause *oldest, *newest; /* waiting */
    int waiting;
    struct clause *active[MOST_VARIABLES][2]; /* by highest variable, and whether it is positive */
    bool prefer_newest;
    bool dropped_any;
    int kept, picked;
    uint64_t history;
};

static int weigh(struct literals literals)
{
    return __builtin_popcountll(literals.positive | literals.negative);
}

static void keep(struct prover *prover, struct literals literals, int depth)
{
    struct clause *clause = allocate(1, sizeof *clause);
    *clause =
        (struct clause){NULL, prover->newest, literals, weigh(literals), prover->kept++, depth};
    *(prover->newest ? &prover->newest->next : &prover->oldest) = clause;
    prover->newest = clause;
    prover->waiting++;
}

static struct clause *find_lightest(const struct prover *prover)
{
    struct clause *lightest = NULL;
    int least = INT_MAX;
    for (struct clause *clause = prover->oldest; clause; clause = clause->next) {
        if (prover->prefer_newest ? clause->weight <= least : clause->weight < least) {
            least = clause->weight;
            lightest = clause;
        }
    }
    return lightest;
}

static void stop_waiting(struct prover *prover, const struct clause *clause)
{
    *(clause == prover->oldest ? &prover->oldest : &clause->previous->next) = clause->next;
    *(clause->next ? &clause->next->previous : &prover->newest) = clause->previous;
    prover->waiting--;
}

static bool subsumes(struct literals general, struct literals special)
{
    return !(general.positive & ~special.positive) && !(general.negative & ~special.negative);
}

static bool is_subsumed(const struct prover *prover, struct literals literals)
{
    uint64_t variables = literals.positive | literals.negative;
    for (int variable = 0; variables; variable++, variables >>= 1) {
        if (!(variables & 1))
            continue;
        const struct clause *other = prover->active[variable][literals.positive >> variable & 1];
        for (; other; other = other->next)
            if (subsumes(other->literals, literals))
                return true;
    }
    return false;
}

static void activate(struct prover *prover, struct clause *given)
{
    struct literals own = given->literals;
    int variable = 63 - __builtin_clzll(own.positive | own.negative);
    bool positive = own.positive >> variable & 1;
    uint64_t others = ~(UINT64_C(1) << variable);

    for (struct clause *mate = prover->active[variable][!positive]; mate; mate = mate->next) {
        struct literals resolvent = {(own.positive | mate->literals.positive) & others,
                                     (own.negative | mate->literals.negative) & others};
        if (resolvent.positive & resolvent.negative)
            continue;
        if (prover->waiting >= CROWDED && weigh(resolvent) > given->weight)
            prover->dropped_any = true;
        else if (!is_subsumed(prover, resolvent))
            keep(prover, resolvent, 1 + (given->depth > mate->depth ? given->depth : mate->depth));
    }
    given->next = prover->active[variable][positive];
    prover->active[variable][positive] = given;
}

/* Returns the depth of the refutation, or 0 if none is found. */
static int refute(struct prover *prover)
{
    struct clause *given;
    while ((given = find_lightest(prover))) {
        if (given->weight == 0)
            return given->depth;
        stop_waiting(prover, given);
        prover->picked++;
        prover->history = checksum_add(prover->history, given->number);
        if (is_subsumed(prover, given->literals))
            free(given);
        else
            activate(prover, given);
    }
    return 0;
}

static void pose_problem(struct prover *prover, int variables, struct random *random)
{
    for (int i = 0; i < variables * CLAUSES_PER_VARIABLE; i++) {
        struct literals literals = {0, 0};
        while (weigh(literals) < 3) {
            uint64_t bit = UINT64_C(1) << random_below(random, variables);
            if (!((literals.positive | literals.negative) & bit))
                *(random_below(random, 2) ? &literals.positive : &literals.negative) |= bit;
        }
        keep(prover, literals, 0);
    }
}

static void free_clauses(struct clause *list)
{
    while (list) {
        struct clause *next = list->next;
        free(list);
        list = next;
    }
}

int main(int argc, char **argv)
{
    int variables = argument(argc, argv, 1, (struct parameter){"variables", 30, 3, MOST_VARIABLES});
    int problems = argument(argc, argv, 2, (struct parameter){"problems", 2, 1, 100000});
    bool prefer_newest = argument(argc, argv, 3, (struct parameter){"newest wins", 0, 0, 1});
    struct random random = seed_argument(argc, argv, 4);

    for (int problem = 0; problem < problems; problem++) {
        struct prover prover = {.prefer_newest = prefer_newest};
        pose_problem(&prover, variables, &random);
        int depth = refute(&prover);
        if (depth)
            printf("problem %d: refuted at depth %d", problem, depth);
        else
            printf("problem %d: %s", problem, prover.dropped_any ? "undecided" : "satisfiable");
        printf(", %d clauses kept, %d picked, order %016" PRIx64 "\n", prover.kept, prover.picked,
               prover.history);
        free_clauses(prover.oldest);
        for (int variable = 0; variable < variables; variable++) {
            free_clauses(prover.active[variable][false]);
            free_clauses(prover.active[variable][true]);
        }
    }
    return 0;
}
