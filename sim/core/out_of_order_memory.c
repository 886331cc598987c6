#include "sim/core/out_of_order_memory.h"

static struct shared_memory *shared_of(const struct core *core)
{
    return &core->chip->shared;
}

static uint64_t first_word(struct shared_l1_access access)
{
    return access.address / STORE_WORD_BYTES;
}

static uint64_t last_word(struct shared_l1_access access)
{
    return (access.address + access.size - 1) / STORE_WORD_BYTES;
}

/* The bits that lie in `word`, of `bytes`, which has one for each byte of the access. */
static uint8_t bytes_in_word(struct shared_l1_access access, unsigned bytes, uint64_t word)
{
    bytes &= (1U << access.size) - 1;
    return bytes << access.address % STORE_WORD_BYTES >> (word - first_word(access)) * 8;
}

/* Ways */

/* Spice's threads stay on their cores, so the youngest holder is squashed there. It has lost its
 * lines by then, and cannot commit. */
static void take_ways_from_youngest(struct core *core)
{
    struct tls *tls = &core->chip->tls;
    struct shared_l1 *l1 = &shared_of(core)->l1;
    uint64_t holders = shared_l1_holders_of_set(l1, core->refused);
    struct tls_thread *youngest = &tls->threads[__builtin_ctzll(holders)];
    for (; holders; holders &= holders - 1) {
        struct tls_thread *holder = &tls->threads[__builtin_ctzll(holders)];
        youngest = holder->versions.order > youngest->versions.order ? holder : youngest;
    }
    tls_doom(tls, youngest, (struct doom){.cause = SQUASH_CAPACITY});
    shared_l1_squash(l1, &l1->holders[youngest->id]);
}

bool out_of_order_reserve(struct core *core, struct shared_l1_access access)
{
    struct shared_l1 *l1 = &shared_of(core)->l1;
    struct shared_l1_holder *holder =
        core->thread->speculative ? &l1->holders[core->thread->id] : NULL;
    for (;;) {
        enum shared_l1_room room = shared_l1_reserve(l1, holder, access, core->now, &core->refused);
        if (G_LIKELY(room == ROOM_GRANTED))
            return true;
        if (room == ROOM_BUSY)
            return out_of_order_retry(core, USE_BUFFERS);
        if (holder || core->spmt)
            return core_hold(core, USE_OVERFLOW);
        take_ways_from_youngest(core);
    }
}

/* Races between a load and an older thread's store */

/* Returns false if it is too early to say. The store finds the violation as it issues. */
static bool judge(struct core *core, const struct race *race)
{
    if (MAX(race->load_issue, race->store_done) >= UNRESOLVED)
        return false;
    if (race->load_issue < race->store_done) {
        int64_t found = race->store_done - core->window.latency[UNIT_STORE];
        struct arrival *arrival = chip_expect(core->chip, core, MAX(found, core->now));
        arrival->kind = ARRIVAL_VIOLATION;
        arrival->violation =
            (struct violation_notice){race->reader,
                                      race->reader->attempt,
                                      {SQUASH_CONFLICT, race->store_site, race->load_site}};
    }
    return true;
}

static void resolve_races(struct core *core, int64_t name, int64_t cycle)
{
    GArray *races = shared_of(core)->races;
    for (unsigned i = races->len; i-- > 0;) {
        struct race *race = &g_array_index(races, struct race, i);
        race->load_issue = race->load_issue == name ? cycle : race->load_issue;
        race->store_done = race->store_done == name ? cycle : race->store_done;
        if (judge(core, race))
            g_array_remove_index_fast(races, i);
    }
}

void out_of_order_take_violation(struct chip *chip, const struct violation_notice *notice)
{
    if (notice->reader->attempt == notice->attempt)
        tls_doom(&chip->tls, notice->reader, notice->doom);
}

/* Loads */

/* The stores in flight that a load reads from. */
struct sources {
    struct operands operands;
    bool is_blocked; /* by another thread's, whose time is not known */
    unsigned rival_count;
    const struct store_record *rivals[STORE_WORD_BYTES]; /* that it does not wait for */
};

static bool is_older(const struct tls_thread *writer, const struct tls_thread *reader)
{
    return !writer->speculative ||
           (reader->speculative && writer->versions.order < reader->versions.order);
}

/* Only a thread that can be squashed gambles, and a prelude is never squashed for what it read. */
static bool is_held(const struct core *core, const struct op *op)
{
    return !core->thread->speculative || core->in_prelude ||
           dependence_predictor_holds(&core->chip->tls.dependences, op->site);
}

static void find_sources(struct core *core, const struct op *op, struct sources *sources,
                         uint64_t word, uint8_t bytes, uint8_t inherited)
{
    for (const struct store_record *store =
             store_table_prune(&shared_of(core)->stores, word, core->now);
         store; store = store->next) {
        if (store->word != word || store->done <= core->now)
            continue;
        if (store->thread == core->thread->id) {
            if (store->written & bytes)
                operands_add(&sources->operands, store->done);
        } else if ((store->changed & inherited) &&
                   is_older(&core->chip->tls.threads[store->thread], core->thread)) {
            if (is_held(core, op) && store->done >= UNRESOLVED)
                sources->is_blocked = true;
            else if (is_held(core, op))
                operands_add(&sources->operands, store->done);
            else if (sources->rival_count < G_N_ELEMENTS(sources->rivals))
                sources->rivals[sources->rival_count++] = store;
        }
    }
}

static void start_races(struct core *core, const struct op *op, const struct sources *sources,
                        int64_t issue)
{
    for (unsigned i = 0; i < sources->rival_count; i++) {
        const struct store_record *store = sources->rivals[i];
        struct race race = {issue, store->done, core->thread, store->thread, op->site, store->site};
        if (!judge(core, &race))
            g_array_append_val(shared_of(core)->races, race);
    }
}

static struct unresolved *defer_access(struct core *core, const struct op *op,
                                       const struct operands *operands,
                                       struct shared_l1_access access)
{
    struct unresolved *entry = out_of_order_enter_unresolved(core, operands, op->rd, 0);
    entry->access = access;
    shared_l1_keep(&shared_of(core)->l1, access);
    return entry;
}

static void await_line(struct core *core, struct unresolved *load, int64_t issue)
{
    core->counts.shared_l1_misses++;
    load->operands.ready = issue;
    load->next = core->window.missed;
    core->window.missed = load;
}

bool out_of_order_load(struct core *core, const struct op *op, struct shared_l1_access access,
                       unsigned inherited)
{
    struct window *window = &core->window;
    struct sources sources;
    sources.operands.ready = core->cycle;
    sources.operands.producer_count = sources.rival_count = 0;
    sources.is_blocked = false;
    operands_add(&sources.operands, window->ready[op->rs1]);
    for (uint64_t word = first_word(access); word <= last_word(access); word++)
        find_sources(core, op, &sources, word, bytes_in_word(access, UINT8_MAX, word),
                     bytes_in_word(access, inherited, word));
    if (sources.is_blocked)
        return out_of_order_retry(core, USE_DEPENDENCE);

    if (sources.operands.producer_count) {
        start_races(core, op, &sources, window_name(window, window->number));
        defer_access(core, op, &sources.operands, access);
        return true;
    }
    int64_t issue = window_issue(window, sources.operands.ready);
    int64_t done = shared_l1_issue(&shared_of(core)->l1, core->id, access, issue);
    start_races(core, op, &sources, issue);
    if (done == CYCLE_NEVER) {
        await_line(core, defer_access(core, op, &sources.operands, access), issue);
    } else {
        window_enter(window, op->rd, done);
        out_of_order_dispatched(core);
    }
    return true;
}

static void finish_access(struct core *core, struct unresolved *entry, int64_t done)
{
    shared_l1_let_go(&shared_of(core)->l1, entry->access);
    out_of_order_resolve(core, entry, done);
}

void out_of_order_finish_loads(struct core *core, uint64_t address)
{
    struct shared_l1 *l1 = &shared_of(core)->l1;
    for (struct unresolved **link = &core->window.missed, *load; (load = *link);) {
        struct shared_l1_access access = load->access;
        bool reads_line = access.address + access.size > address &&
                          (access.address & l1->tags.line_mask) <= address;
        int64_t done =
            reads_line ? shared_l1_issue(l1, core->id, access, load->operands.ready) : CYCLE_NEVER;
        if (done == CYCLE_NEVER) {
            link = &load->next;
        } else {
            *link = load->next;
            finish_access(core, load, MAX(done, core->now));
        }
    }
}

/* Stores */

static void record_store(struct core *core, const struct op *op, struct shared_l1_access access,
                         uint64_t difference, int64_t done)
{
    struct store_table *stores = &shared_of(core)->stores;
    unsigned changed = store_table_changed_bytes(difference);
    for (uint64_t word = first_word(access); word <= last_word(access); word++) {
        struct store_record record = {
            .done = done,
            .word = word,
            .site = op->site,
            .thread = core->window.thread,
            .written = bytes_in_word(access, UINT8_MAX, word),
            .changed = bytes_in_word(access, changed, word),
        };
        struct store_record *first = store_table_bucket(stores, word);
        if (G_LIKELY(first->done <= core->now && !first->next))
            *first = record;
        else
            store_table_add(stores, &record, core->now);
    }
}

void out_of_order_store(struct core *core, const struct op *op, struct shared_l1_access access,
                        bool hits, uint64_t difference)
{
    struct window *window = &core->window;
    int64_t ready = MAX(core->cycle, MAX(window->ready[op->rs1], window->ready[op->rs2]));
    int64_t done;
    if (G_LIKELY(ready < UNRESOLVED)) {
        unsigned latency = window->latency[UNIT_STORE];
        done = out_of_order_dispatch(core, REG_SINK, ready, latency);
        if (!hits)
            shared_l1_issue(&shared_of(core)->l1, core->id, access, done - latency);
    } else {
        struct operands operands = {.ready = core->cycle};
        operands_add(&operands, window->ready[op->rs1]);
        operands_add(&operands, window->ready[op->rs2]);
        done = window_name(window, defer_access(core, op, &operands, access)->number);
    }
    record_store(core, op, access, difference, done);
}

void out_of_order_issue_access(struct core *core, struct unresolved *entry, int64_t issue)
{
    struct shared_memory *shared = shared_of(core);
    struct shared_l1_access access = entry->access;
    int64_t name = window_name(&core->window, entry->number);
    int64_t done = shared_l1_issue(&shared->l1, core->id, access, issue);
    if (access.writes) {
        done = issue + core->window.latency[UNIT_STORE];
        for (uint64_t word = first_word(access); word <= last_word(access); word++)
            store_table_resolve(&shared->stores, word, name, done);
    }
    resolve_races(core, name, access.writes ? done : issue);
    if (done == CYCLE_NEVER)
        await_line(core, entry, issue);
    else
        finish_access(core, entry, done);
}

bool out_of_order_atomic(struct core *core, struct shared_l1_access access)
{
    if (!out_of_order_reserve(core, access))
        return false;
    access.writes = false;
    if (shared_l1_issue(&shared_of(core)->l1, core->id, access, core->now) != CYCLE_NEVER)
        return true;
    core->counts.shared_l1_misses++;
    return core_hold(core, USE_MEMORY);
}

/* Squashes */

static void let_lines_go(struct core *core, unsigned thread)
{
    const struct window *window = &core->window;
    for (uint32_t i = 0; window->unresolved_count && i <= window->index_mask; i++) {
        const struct unresolved *entry = &window->entries[i];
        if (window->done[i] >= UNRESOLVED && entry->thread == thread && entry->access.size)
            shared_l1_let_go(&shared_of(core)->l1, entry->access);
    }
}

/* A reader that has raced one of its stores is doomed anyway, by the loss of the bytes. */
void out_of_order_forget_accesses(struct chip *chip, unsigned thread)
{
    struct shared_memory *shared = &chip->shared;
    for (unsigned id = 0; shared->work[thread].unresolved && id < chip->config.cores; id++)
        let_lines_go(&chip->cores[id], thread);
    for (unsigned i = shared->races->len; i-- > 0;) {
        const struct race *race = &g_array_index(shared->races, struct race, i);
        if (race->reader->id == thread || race->writer == thread)
            g_array_remove_index_fast(shared->races, i);
    }
    for (const struct version *version = chip->tls.threads[thread].versions.versions; version;
         version = version->next_owned) {
        for (uint64_t left = version->written; left;) {
            unsigned word = __builtin_ctzll(left) / STORE_WORD_BYTES;
            store_table_forget(&shared->stores, version->granule * VERSION_WORDS + word, thread);
            left &= ~(UINT64_C(0xff) << word * STORE_WORD_BYTES);
        }
    }
}
