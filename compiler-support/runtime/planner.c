/* The central part of the value predictor. Between invocations it moves memos into the speculated
 * values array, and chooses the positions at which the next invocation memoises. */
#include "compiler-support/runtime/runtime.h"

#define FOR_CHUNKS(chunk, committed)                                                               \
    _Pragma("nounroll") for (uint64_t chunk = 0, bits = (committed); bits;                         \
                             (chunk)++, bits >>= 1) if (bits & 1)

enum { MOST_PATIENCE = 6 };

/* After rows have moved, data is in the wrong caches for one invocation. This debt absorbs whatever
 * imbalance that one shows. */
#define SETTLING_DEBT (INT64_MIN / 2)

/* What an invocation did. */
struct history {
    uint64_t committed;
    uint64_t trips;
    uint64_t cost;
};

static void read_ledger(struct spice_ledger *ledger, uint64_t committed, struct history *history)
{
    uint64_t trips = 0, cost = 0;
    FOR_CHUNKS(chunk, committed)
    {
        ledger->work[chunk].start = trips;
        trips += ledger->work[chunk].trips;
        cost += ledger->work[chunk].cost;
    }
    history->committed = committed;
    history->trips = trips;
    history->cost = cost;
}

static void move_row(const struct spice_shape *shape, uint64_t *restrict to,
                     const uint64_t *restrict from)
{
    __builtin_memcpy(to, from, shape->sizes.row_words * sizeof *to);
}

/* Brings `row` up to date and returns its position, or 0 if it holds nothing. Without a memo it
 * stays as it is, unless the invocation ran past its place and did not meet it. */
static uint64_t update_row(const struct spice_shape *shape, const struct history *history,
                           uint64_t row)
{
    const struct spice_plan *plan = &shape->loop->plan;
    const struct spice_work *work = shape->loop->ledger.work;
    uint64_t stamp = memo(shape, row)[0];
    if (stamp) {
        memo(shape, row)[0] = 0;
        move_row(shape, speculated_values(shape, row), memo(shape, row) + 1);
        return work[stamp % (1 << STAMP_SHIFT)].start + (stamp >> STAMP_SHIFT);
    }
    if (history->committed >> row & 1)
        return work[row].start;
    bool unreached = row < plan->chunks && plan->seats[row].position >= history->trips;
    return unreached ? plan->seats[row].position : 0;
}

/* Puts the rows in the order of position, without empty ones and repeats, and returns how many
 * chunks they make. The memos serve as scratch space. */
static uint64_t sort_rows(const struct spice_shape *shape)
{
    struct spice_plan *plan = &shape->loop->plan;
    uint64_t sorted[SPICE_MAX_THREADS]; /* positions, above the number of their row */
    uint64_t count = 0;
    for (uint64_t row = 1; row < plan->threads; row++) {
        move_row(shape, memo(shape, row) + 1, speculated_values(shape, row));
        uint64_t entry = plan->seats[row].position << STAMP_SHIFT | row;
        uint64_t place = count++;
        for (; place > 0 && sorted[place - 1] > entry; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = entry;
    }
    uint64_t chunks = 1;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t position = sorted[i] >> STAMP_SHIFT;
        if (position == plan->seats[chunks - 1].position)
            continue;
        plan->seats[chunks].position = position;
        move_row(shape, speculated_values(shape, chunks++),
                 memo(shape, sorted[i] % (1 << STAMP_SHIFT)) + 1);
    }
    return chunks;
}

/* Returns whether any row is new. */
static bool adopt_memos(const struct spice_shape *shape, const struct history *history)
{
    struct spice_plan *plan = &shape->loop->plan;
    bool any_new = false, in_order = true;
    uint64_t before = 0;
#pragma nounroll
    for (uint64_t row = 1; row < plan->threads; row++) {
        any_new |= memo(shape, row)[0] != 0;
        uint64_t position = update_row(shape, history, row);
        in_order &= position > before;
        before = plan->seats[row].position = position;
    }
    plan->chunks = in_order ? plan->threads : sort_rows(shape);
    plan->workers = cores_between(1, plan->chunks);
    return any_new;
}

/* The position by which `cost` had been spent, if each chunk spent its own evenly. */
static uint64_t position_of_cost(const struct spice_ledger *ledger, const struct history *history,
                                 uint64_t cost)
{
    FOR_CHUNKS(chunk, history->committed)
    {
        const struct spice_work *work = &ledger->work[chunk];
        if (cost < work->cost) {
            uint64_t share = work->trips * ((cost << SHARE_BITS) / work->cost);
            return work->start + ((share + (1 << (SHARE_BITS - 1))) >> SHARE_BITS);
        }
        cost -= work->cost;
    }
    return history->trips;
}

/* Sets the goals that would have balanced this invocation. */
static void balance_goals(const struct spice_shape *shape, const struct history *history)
{
    struct spice_plan *plan = &shape->loop->plan;
    __builtin_assume(plan->threads > 1); /* or the gate would have stayed shut */
    uint64_t total = history->cost;
#pragma nounroll
    for (uint64_t chunk = 0; chunk < plan->threads; chunk++)
        total += handicap(shape, chunk);
    uint64_t each = total / plan->threads;

    uint64_t cost = 0;
    for (uint64_t row = 1; row < plan->threads; row++) {
        cost += each - least(each, handicap(shape, row - 1));
        plan->seats[row].goal = greatest(position_of_cost(&shape->loop->ledger, history, cost),
                                         plan->seats[row - 1].goal + 1);
    }
}

static void assign_threshold(const struct spice_shape *shape, uint64_t chunk, uint64_t row)
{
    struct spice_plan *plan = &shape->loop->plan;
    struct spice_seat *seat = &plan->seats[chunk];
    bool past_goals = row == plan->threads;
    seat->first_row = past_goals ? 1 : row;
    seat->first_memo = (past_goals ? plan->horizon : plan->seats[row].goal) - seat->position;
    seat->first_pause =
        least(seat->first_memo, give_up_position(shape, chunk + 1) - seat->position);
}

/* Each chunk begins with the first goal that lies beyond its own start. */
static void plan_move(const struct spice_shape *shape)
{
    const struct spice_plan *plan = &shape->loop->plan;
    uint64_t row = 1;
    for (uint64_t chunk = 0; chunk < plan->chunks; chunk++) {
        while (row < plan->threads && plan->seats[row].goal <= plan->seats[chunk].position)
            row++;
        assign_threshold(shape, chunk, row);
    }
}

/* Goals a little past the rows are reached only by a thread that has missed its successor, which
 * then memoises a replacement in the same invocation. */
static void plan_guards(const struct spice_shape *shape)
{
    struct spice_plan *plan = &shape->loop->plan;
#pragma nounroll
    for (uint64_t row = 1; row < plan->threads; row++) {
        struct spice_seat *seat = &plan->seats[row];
        uint64_t slack = (seat->position - seat[-1].position) / 8 + 2;
        seat->goal = greatest(seat->position + slack, seat[-1].goal + 1);
        assign_threshold(shape, row - 1, row);
    }
    assign_threshold(shape, plan->threads - 1, plan->threads);
}

/* Plans that move nothing become rarer: the imbalance is then in the loop's own grain. So do
 * all that move forwarded rows, as each costs a whole invocation. */
static bool goals_move_rows(const struct spice_shape *shape, const struct history *history)
{
    struct spice_loop *loop = shape->loop;
    bool moving = false;
#pragma nounroll
    for (uint64_t row = 1; row < loop->plan.threads; row++)
        moving |= !(history->committed >> row & 1) ||
                  loop->ledger.work[row].start != loop->plan.seats[row].goal;
    loop->ledger.patience =
        moving && !is_forwarded(shape) ? 0 : least(loop->ledger.patience + 1, MOST_PATIENCE);
    return moving;
}

static void replan_counted(const struct spice_shape *shape, const struct history *history)
{
    struct spice_plan *plan = &shape->loop->plan;
    shape->loop->ledger.debt = SETTLING_DEBT;
    if (history->trips <= plan->threads)
        return;
    balance_goals(shape, history);
    if (!goals_move_rows(shape, history))
        return;
    if (is_forwarded(shape))
        shape->loop->ledger.last_trips = history->trips;
    uint64_t spare = history->trips - plan->threads;
#pragma nounroll
    for (uint64_t row = 1; row < plan->threads; row++)
        plan->seats[row].position =
            (least(plan->seats[row].goal - row, spare) << SHARE_BITS) / spare;
}

static void replan_predicted(const struct spice_shape *shape, const struct history *history,
                             bool unbalanced)
{
    struct spice_plan *plan = &shape->loop->plan;
    struct spice_ledger *ledger = &shape->loop->ledger;
    bool lazy = has_feature(shape, SPICE_LAZY_MEMO);
    bool missed_row = history->committed != cores_between(0, plan->chunks);
    bool replaced_row = adopt_memos(shape, history);
    /* What an invocation says of the balance is out of date if it moved the rows, and distorted if
     * it had to replace one. */
    if (plan->moving || (missed_row && replaced_row))
        unbalanced = false;
    if (unbalanced || plan->moving || missed_row)
        ledger->debt = SETTLING_DEBT;
    bool moving = !lazy || unbalanced || plan->chunks < plan->threads;
    if (moving) {
        balance_goals(shape, history);
        moving = !lazy || goals_move_rows(shape, history);
    }
    plan->moving = moving;
    plan->horizon =
        2 * (greatest(history->trips, plan->seats[plan->chunks - 1].position) + plan->threads);
    if (moving)
        plan_move(shape);
    else
        plan_guards(shape);
}

/* A chunk has grown past a guard but still met its successor. The rows stay, and the guards move
 * on.
 */
static void follow_rows(const struct spice_shape *shape)
{
    struct spice_plan *plan = &shape->loop->plan;
    const struct spice_work *work = shape->loop->ledger.work;
    uint64_t position = work[0].trips;
#pragma nounroll
    for (uint64_t row = 1; row < plan->threads; row++) {
        memo(shape, row)[0] = 0;
        plan->seats[row].position = position;
        position += work[row].trips;
    }
    plan->horizon = 2 * (position + plan->threads);
    plan_guards(shape);
}

__attribute__((noinline)) void spmt_replan(const struct spice_shape *shape, uint64_t committed,
                                           bool unbalanced)
{
    const struct spice_plan *plan = &shape->loop->plan;
    if (!unbalanced && !plan->moving && committed == cores_between(0, plan->threads)) {
        follow_rows(shape);
        return;
    }
    struct history history;
    read_ledger(&shape->loop->ledger, committed, &history);
    if (is_counted(shape))
        replan_counted(shape, &history);
    else
        replan_predicted(shape, &history, unbalanced);
}

__attribute__((noinline)) void spmt_first_plan(const struct spice_shape *shape)
{
    struct spice_plan *plan = &shape->loop->plan;
    plan->threads = spmt_start_workers(shape->sizes.threads);
    plan->chunks = 1;
    plan->seats[0] = (struct spice_seat){.first_row = 1, .first_memo = 1, .first_pause = 1};
    if (!is_counted(shape))
        return;
#pragma nounroll
    for (uint64_t chunk = 1; chunk < plan->threads; chunk++)
        plan->seats[chunk].position = (chunk << SHARE_BITS) / plan->threads;
}
