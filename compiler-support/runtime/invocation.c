/* One invocation of a Spice loop. The main thread multicasts the loop's inputs and runs the first
 * chunk. A chunk that meets its successor's row passes it the commit token and reports to the main
 * thread, which merges the reports in order and resteers the workers that no token reached. */
#include "compiler-support/runtime/runtime.h"

#define FOR_WORDS(i, first, end)                                                                   \
    _Pragma("clang loop unroll(full)") for (uint64_t i = (first); (i) < (end); (i)++)

enum {
    /* Cycles that rdcycle does not see or that sequential code would not spend: for an invocation,
     * for each chunk, and for each thread in a new plan. */
    INVOCATION_CYCLES = 20,
    CHUNK_CYCLES = 10,
    PLAN_CYCLES = 75,
    /* The imbalance, for each thread, that pays for moving the rows: in trips, or in cycles and in
     * crossings of the bus, which take about as long as a message. */
    DEBT_TRIPS = 16,
    DEBT_CYCLES = 192,
    DEBT_CROSSINGS = 32,
    LOSS_CYCLES = 4096, /* that short invocations may lose before the loop backs off */
    SHORTEST_REST = 16,
    LONGEST_REST = 8192,
};

#define MOST_PLANNED_TRIPS (UINT64_C(1) << 40)

SPICE_INLINE void send_words(uint64_t cores, uint64_t head, const uint64_t *words, uint64_t count)
{
    if (count == 0) {
        send(cores, head);
        return;
    }
    send2(cores, head, words[0]);
    FOR_WORDS(pair, 0, (count - 1) / 2)
    {
        send2(cores, words[2 * pair + 1], words[2 * pair + 2]);
    }
    if (count % 2 == 0)
        send(cores, words[count - 1]);
}

SPICE_INLINE void receive_words(uint64_t core, uint64_t *words, uint64_t first, uint64_t end)
{
    FOR_WORDS(i, first, end)
    {
        words[i] = receive(core);
    }
}

SPICE_INLINE void copy_row(const struct spice_shape *shape, uint64_t *to, const uint64_t *from)
{
    FOR_WORDS(i, 0, shape->sizes.row_words)
    {
        to[i] = from[i];
    }
}

SPICE_INLINE bool meets_row(const struct spice_shape *shape, const uint64_t *state, uint64_t row)
{
    uint64_t difference = 0;
    FOR_WORDS(i, 0, shape->sizes.row_words)
    {
        difference |= state[i] ^ speculated_values(shape, row)[i];
    }
    return difference == 0;
}

/* Past the last goal, rows are memoised in turn at positions that grow geometrically. Whenever the
 * loop ends, they are then spread over its trips. */
SPICE_INLINE uint64_t next_memo_position(const struct spice_shape *shape, uint64_t row,
                                         uint64_t here)
{
    const struct spice_plan *plan = &shape->loop->plan;
    if (plan->seats[row].goal > here)
        return plan->seats[row].goal;
    return greatest(plan->horizon, here + 2 * here / shape->sizes.threads + 1);
}

SPICE_INLINE uint64_t run_predicted_chunk(const struct spice_shape *shape, uint64_t chunk,
                                          const uint64_t *inputs, uint64_t *state)
{
    const struct spice_plan *plan = &shape->loop->plan;
    const struct spice_seat *seat = &plan->seats[chunk];
    uint64_t successor = chunk + 1;
    uint64_t row = seat->first_row;
    uint64_t memo_at = seat->first_memo;
    uint64_t pause_at = seat->first_pause;
    uint64_t left = pause_at;
    uint64_t flags = 0;

    while (!shape->run(inputs, state, speculated_values(shape, successor)[0], &left, NULL)) {
        if (LIKELY(meets_row(shape, state, successor) & (successor < plan->chunks))) {
            flags |= successor;
            break;
        }
        /* The successor's iteration has come with other values, so its row is known to be stale. */
        bool refuted = shape->sizes.has_cursor && shape->sizes.row_words > 1 &&
                       successor < plan->chunks &&
                       state[0] == speculated_values(shape, successor)[0];
        if (left && !refuted)
            continue;
        pause_at -= left;
        uint64_t here = seat->position + pause_at;
        if (pause_at >= memo_at || (refuted && row == successor && !plan->moving)) {
            memo(shape, row)[0] = pause_at << STAMP_SHIFT | chunk;
            copy_row(shape, memo(shape, row) + 1, state);
            flags = REPORT_MEMOISED;
            row = row + 1 < plan->threads ? row + 1 : 1;
            memo_at = next_memo_position(shape, row, here) - seat->position;
        }
        uint64_t given_up = give_up_position(shape, successor);
        if (here >= given_up || (refuted && given_up != UINT64_MAX))
            successor++;
        uint64_t give_up_at = greatest(give_up_position(shape, successor), here + 1);
        left = least(memo_at - pause_at, give_up_at - here);
        pause_at += left;
    }
    return (pause_at - left) << REPORT_SHIFT | flags;
}

SPICE_INLINE uint64_t count_chunks(const struct spice_shape *shape, const uint64_t *inputs)
{
    const struct spice_plan *plan = &shape->loop->plan;
    return is_counted(shape) ? least(plan->threads, inputs[SPICE_INPUT_ESTIMATE]) : plan->chunks;
}

/* Every chunk gets one trip, and its share of the rest. */
SPICE_INLINE uint64_t counted_position(const struct spice_shape *shape, uint64_t chunk,
                                       const uint64_t *inputs)
{
    uint64_t spare = inputs[SPICE_INPUT_ESTIMATE] - count_chunks(shape, inputs);
    uint64_t share = spare * shape->loop->plan.seats[chunk].position;
    return chunk + ((share + (1 << (SHARE_BITS - 1))) >> SHARE_BITS);
}

SPICE_INLINE uint64_t run_counted_chunk(const struct spice_shape *shape, uint64_t chunk,
                                        uint64_t position, const uint64_t *inputs, uint64_t *state)
{
    bool last = chunk + 1 == count_chunks(shape, inputs);
    uint64_t end = last ? inputs[SPICE_INPUT_BOUND] : counted_position(shape, chunk + 1, inputs);
    uint64_t left = end - position;
    bool finished = shape->run(inputs, state, 0, &left, speculated_values(shape, chunk));
    return (end - position - left) << REPORT_SHIFT | (finished ? REPORT_FINISHED : chunk + 1);
}

/* Before it passes the token, a chunk of a counted loop makes its successor's row true. If the
 * successor has read a word that changes, the hardware restarts it. */
SPICE_INLINE void forward_row(const struct spice_shape *shape, const uint64_t *state, uint64_t row)
{
    if (is_forwarded(shape) && UNLIKELY(!meets_row(shape, state, row)))
        copy_row(shape, speculated_values(shape, row), state);
}

/* Forwarded rows hold for their trip numbers only, so there a small change leaves the split alone.
 */
SPICE_INLINE void note_trips(const struct spice_shape *shape, const uint64_t *inputs,
                             uint64_t trips)
{
    uint64_t estimate = inputs[SPICE_INPUT_ESTIMATE];
    if (is_forwarded(shape))
        shape->loop->ledger.last_trips =
            trips - estimate + estimate / 8 <= estimate / 4 ? estimate : trips;
    else
        shape->loop->ledger.last_trips = trips == inputs[SPICE_INPUT_BOUND] ? 0 : trips;
}

/* A bound of 0 stands for 2 to the 64th: none is known. */
SPICE_INLINE uint64_t estimate_trips(const struct spice_ledger *ledger, uint64_t bound)
{
    uint64_t estimate = ledger->last_trips ? least(ledger->last_trips - 1, bound - 1) + 1 : bound;
    return greatest(least(estimate, MOST_PLANNED_TRIPS), 1);
}

/* Sums over the chunks that have committed. */
struct tally {
    uint64_t committed;
    uint64_t reports; /* all of them, or-ed */
    uint64_t trips;
    uint64_t useful_cycles;
    uint64_t heaviest, lightest;
};

SPICE_INLINE void tally_chunk(const struct spice_shape *shape, struct tally *tally, uint64_t chunk,
                              uint64_t report, uint64_t cycles)
{
    uint64_t trips = report >> REPORT_SHIFT;
    uint64_t cost = has_feature(shape, SPICE_CYCLE_BALANCE) ? cycles : trips;
    shape->loop->ledger.work[chunk].trips = trips;
    shape->loop->ledger.work[chunk].cost = cost;
    tally->committed |= UINT64_C(1) << chunk;
    tally->reports |= report;
    tally->trips += trips;
    tally->useful_cycles += cycles - CHUNK_CYCLES;
    tally->heaviest = greatest(tally->heaviest, cost + handicap(shape, chunk));
    tally->lightest = least(tally->lightest, cost + handicap(shape, chunk));
}

/* A spread of a sixteenth is left alone, and wears the debt down. */
SPICE_INLINE bool is_unbalanced(const struct spice_shape *shape, const struct tally *tally)
{
    struct spice_ledger *ledger = &shape->loop->ledger;
    if (!has_feature(shape, SPICE_LAZY_MEMO))
        return true;
    int64_t debt = ledger->debt + (tally->heaviest - tally->lightest) - tally->heaviest / 16;
    ledger->debt = debt > 0 ? debt : 0;
    uint64_t cycles = DEBT_CYCLES + DEBT_CROSSINGS * shape->sizes.message_cycles;
    int64_t worthwhile =
        shape->sizes.threads * (has_feature(shape, SPICE_CYCLE_BALANCE) ? cycles : DEBT_TRIPS);
    return debt > worthwhile << ledger->patience;
}

/* An invocation in which nothing overlapped counts as losing a sixteenth, so a long one backs off
 * after eight such in a row. */
SPICE_INLINE void weigh_gain(struct spice_ledger *ledger, int64_t useful, int64_t elapsed)
{
    int64_t gain = useful - elapsed - (elapsed >> 4) - INVOCATION_CYCLES;
    int64_t credit = ledger->credit + gain;
    int64_t limit = (elapsed >> 1) + LOSS_CYCLES;
    if (LIKELY(credit >= 4 * limit)) {
        credit = 4 * limit;
        ledger->last_rest = 0;
    } else if (credit < -limit && gain < 0) {
        credit = 0;
        ledger->last_rest = least(greatest(2 * ledger->last_rest, SHORTEST_REST), LONGEST_REST);
        ledger->rest = ledger->last_rest;
    }
    ledger->credit = credit;
}

/* Whether the invocation that has just passed the gate should speculate. A loop that `encloses`
 * other Spice loops would shut them out, so it leaves its first invocation, which is often its only
 * one, to them. */
__attribute__((always_inline)) bool spmt_admit(struct spice_loop *loop, uint64_t encloses)
{
    volatile uint64_t *visited = &loop->ledger.visited;
    if (encloses && !*visited && !spmt_pool.leader) {
        *visited = true;
        return false;
    }
    volatile uint64_t *rest = &loop->ledger.rest;
    uint64_t resting = *rest;
    if (LIKELY(!(spmt_pool.leader | resting)))
        return true;
    *rest = resting - (resting != 0);
    return false;
}

/* Takes `state` from the loop's start to its exit. `next` is room for another state. */
__attribute__((always_inline)) void spmt_lead(const struct spice_shape *shape, uint64_t *inputs,
                                              uint64_t *state, uint64_t *next)
{
    const struct spice_sizes *sizes = &shape->sizes;
    struct spice_loop *loop = shape->loop;
    if (UNLIKELY(!loop->plan.threads))
        spmt_first_plan(shape);
    if (is_counted(shape))
        inputs[SPICE_INPUT_ESTIMATE] = estimate_trips(&loop->ledger, inputs[SPICE_INPUT_BOUND]);
    uint64_t chunks = count_chunks(shape, inputs);
    send_words(is_counted(shape) ? cores_between(1, chunks) : loop->plan.workers,
               (uint64_t)shape->worker, inputs, sizes->input_words);
    spmt_pool.leader = stack_pointer();

    uint64_t start = read_cycle();
    uint64_t report = is_counted(shape) ? run_counted_chunk(shape, 0, 0, inputs, state)
                                        : run_predicted_chunk(shape, 0, inputs, state);
    if (LIKELY((report & REPORT_OUTCOME) == 1)) {
        forward_row(shape, state, 1);
        spec_pass(1 << 1);
    }
    struct tally tally = {.lightest = UINT64_MAX};
    tally_chunk(shape, &tally, 0, report, read_cycle() - start);

    uint64_t chunk = 0;
    for (uint64_t outcome; (outcome = report & REPORT_OUTCOME) != REPORT_FINISHED;) {
        if (UNLIKELY(outcome != chunk + 1))
            spmt_hand_over(chunk, outcome);
        chunk = outcome;
        report = receive(chunk);
        if (UNLIKELY(report == REPORT_ESCAPED))
            spmt_follow_longjmp(chunk);
        receive_words(chunk, next, sizes->first_reduction, sizes->first_output);
        tally_chunk(shape, &tally, chunk, report, receive(chunk));
        shape->merge(inputs, state, next);
    }
    if (LIKELY(chunk))
        receive_words(chunk, state, sizes->first_output, sizes->state_words);
    if (UNLIKELY(chunk + 1 < chunks))
        spmt_recover(cores_between(chunk + 1, chunks));
    spmt_pool.leader = 0;

    if (UNLIKELY(chunk + 1 < loop->plan.threads))
        tally.lightest = 0;
    if (is_counted(shape))
        note_trips(shape, inputs, tally.trips);
    bool unbalanced = is_unbalanced(shape, &tally);
    if (UNLIKELY(unbalanced || tally.reports & REPORT_MEMOISED)) {
        spmt_replan(shape, tally.committed, unbalanced);
        tally.useful_cycles -= PLAN_CYCLES * sizes->threads;
    }
    if (has_feature(shape, SPICE_BACK_OFF))
        weigh_gain(&loop->ledger, tally.useful_cycles, read_cycle() - start);
}

/* The worker's address is the new_invocation token; the first has already been received. */
__attribute__((always_inline)) uint64_t spmt_serve(const struct spice_shape *shape,
                                                   uint64_t *inputs, uint64_t *state)
{
    const struct spice_sizes *sizes = &shape->sizes;
    uint64_t chunk = spec_self();
    uint64_t token;
    do {
        receive_words(MAIN_CORE, inputs, 0, sizes->input_words);
        spec_enter(chunk);
        uint64_t start = read_cycle();
        uint64_t position = is_counted(shape) ? counted_position(shape, chunk, inputs) : 0;
        shape->seed(inputs, state, position, speculated_values(shape, chunk));
        uint64_t report = is_counted(shape)
                              ? run_counted_chunk(shape, chunk, position, inputs, state)
                              : run_predicted_chunk(shape, chunk, inputs, state);
        uint64_t cycles = read_cycle() - start;

        uint64_t outcome = report & REPORT_OUTCOME;
        spec_commit();
        shape->settle(state, speculated_values(shape, chunk));
        if (outcome == chunk + 1) {
            forward_row(shape, state, chunk + 1);
            spec_pass(UINT64_C(2) << chunk);
        }
        const uint64_t *outputs = state + sizes->first_output;
        send_words(1 << MAIN_CORE, report, state + sizes->first_reduction,
                   sizes->first_output - sizes->first_reduction);
        if (outcome == REPORT_FINISHED)
            send_words(1 << MAIN_CORE, cycles, outputs, sizes->state_words - sizes->first_output);
        else
            send(1 << MAIN_CORE, cycles);
        token = receive(MAIN_CORE);
    } while (LIKELY(token == (uint64_t)shape->worker));
    return token;
}
