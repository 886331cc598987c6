#include "sim/core/out_of_order_memory.h"

static struct shared_memory *shared_of(const struct core *core)
{
    return &core->chip->shared;
}

static uint64_t first_word(uint64_t address)
{
    return address / STORE_WORD_BYTES;
}

static bool has_second_word(uint64_t address, unsigned size)
{
    return address % STORE_WORD_BYTES + size > STORE_WORD_BYTES;
}

/* Moves a bit for each byte of an access to its place in the access's two words. */
static unsigned in_words(unsigned bytes, uint64_t address, unsigned size)
{
    return bytes << address % STORE_WORD_BYTES & store_table_bytes(address, size);
}

/* Ways */

/* Spice's threads stay on their cores, so the youngest holder is squashed there. It has lost its
 * lines by then, and cannot commit. */
static __attribute__((noinline)) void take_ways_from_youngest(struct core *core)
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

/* Gives the access its ways, and leaves it in the window's draft. */
static inline bool reserve(struct core *core, uint64_t address, unsigned size, bool writes)
{
    struct shared_l1_access *access = &window_draft(&core->window)->access;
    access->address = address;
    access->size = size;
    access->writes = writes;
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
static __attribute__((noinline)) bool judge(struct core *core, const struct race *race)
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

/* The stores in flight of older threads that a load reads from. */
struct rivals {
    bool block; /* it has to wait for one whose time is not known */
    unsigned count;
    const struct store_record *stores[STORE_WORD_BYTES]; /* that it does not wait for */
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

static __attribute__((noinline)) void add_rival(const struct core *core, const struct op *op,
                                                struct rivals *rivals,
                                                const struct store_record *store)
{
    if (!is_older(&core->chip->tls.threads[store->thread], core->thread))
        return;
    if (!is_held(core, op)) {
        if (rivals->count < G_N_ELEMENTS(rivals->stores))
            rivals->stores[rivals->count++] = store;
    } else if (store->done < UNRESOLVED) {
        operands_add(&window_draft(&core->window)->operands, store->done);
    } else {
        rivals->block = true;
    }
}

static inline void find_stores(struct core *core, const struct op *op, struct rivals *rivals,
                               uint64_t word, uint8_t bytes, uint8_t inherited)
{
    for (const struct store_record *store =
             store_table_prune(&shared_of(core)->stores, word, core->now);
         store; store = store->next) {
        if (store->word != word || store->done <= core->now)
            continue;
        if (store->thread == core->window.thread && (store->written & bytes))
            operands_add(&window_draft(&core->window)->operands, store->done);
        else if (store->thread != core->window.thread && (store->changed & inherited))
            add_rival(core, op, rivals, store);
    }
}

static void start_races(struct core *core, const struct op *op, const struct rivals *rivals,
                        int64_t issue)
{
    for (unsigned i = 0; G_UNLIKELY(i < rivals->count); i++) {
        const struct store_record *store = rivals->stores[i];
        struct race race = {issue, store->done, core->thread, store->thread, op->site, store->site};
        if (!judge(core, &race))
            g_array_append_val(shared_of(core)->races, race);
    }
}

static void defer_access(struct core *core, unsigned rd)
{
    shared_l1_keep(&shared_of(core)->l1, &window_draft(&core->window)->access);
    out_of_order_dispatch_draft(core, rd, 0);
}

static void await_line(struct core *core, struct unresolved *load, int64_t issue)
{
    core->counts.shared_l1_misses++;
    load->operands.ready = issue;
    load->next = core->window.missed;
    core->window.missed = load;
}

bool out_of_order_load(struct core *core, const struct op *op, uint64_t address, unsigned size,
                       unsigned inherited)
{
    if (!reserve(core, address, size, false))
        return false;
    struct window *window = &core->window;
    struct unresolved *draft = window_draft(window);
    struct rivals rivals;
    rivals.block = false;
    rivals.count = 0;
    operands_begin(&draft->operands, core->cycle);
    operands_add(&draft->operands, window->ready[op->rs1]);
    unsigned bytes = store_table_bytes(address, size);
    inherited = in_words(inherited, address, size);
    for (uint64_t word = first_word(address); bytes; word++, bytes >>= 8, inherited >>= 8)
        find_stores(core, op, &rivals, word, bytes, inherited);
    if (rivals.block)
        return out_of_order_retry(core, USE_DEPENDENCE);

    if (draft->operands.producer_count) {
        start_races(core, op, &rivals, window_draft_name(window));
        defer_access(core, op->rd);
        return true;
    }
    int64_t issue = window_issue(window, draft->operands.ready);
    int64_t done = shared_l1_issue(&shared_of(core)->l1, core->id, &draft->access, issue);
    start_races(core, op, &rivals, issue);
    if (done == CYCLE_NEVER) {
        defer_access(core, op->rd);
        await_line(core, draft, issue);
    } else {
        window_enter(window, op->rd, done);
        out_of_order_dispatched(core);
    }
    return true;
}

static void finish_access(struct core *core, struct unresolved *entry, int64_t done)
{
    shared_l1_let_go(&shared_of(core)->l1, &entry->access);
    out_of_order_resolve(core, entry, done);
}

void out_of_order_finish_loads(struct core *core, uint64_t address)
{
    for (struct unresolved **link = &core->window.missed, *load; (load = *link);) {
        const struct shared_l1_access *access = &load->access;
        int64_t done = CYCLE_NEVER;
        if (access->first->address == address || access->last->address == address)
            done = shared_l1_issue(&shared_of(core)->l1, core->id, access, load->operands.ready);
        if (done == CYCLE_NEVER) {
            link = &load->next;
        } else {
            *link = load->next;
            finish_access(core, load, MAX(done, core->now));
        }
    }
}

/* Stores */

static inline void record_word(struct core *core, const struct op *op, uint64_t word,
                               uint8_t written, uint8_t changed, int64_t done)
{
    struct store_record *record = store_table_bucket(&shared_of(core)->stores, word);
    if (record->done > core->now || record->next)
        store_table_make_way(&shared_of(core)->stores, word, core->window.thread, written, changed,
                             core->now);
    record->done = done;
    record->word = word;
    record->site = op->site;
    record->thread = core->window.thread;
    record->written = written;
    record->changed = changed;
}

/* Returns its time, or 0 if the cache has no room for it. */
static __attribute__((noinline)) int64_t dispatch_store(struct core *core, const struct op *op,
                                                        uint64_t address, unsigned size)
{
    if (!reserve(core, address, size, true))
        return 0;
    struct window *window = &core->window;
    struct unresolved *draft = window_draft(window);
    operands_begin(&draft->operands, core->cycle);
    operands_add(&draft->operands, window->ready[op->rs1]);
    operands_add(&draft->operands, window->ready[op->rs2]);
    if (draft->operands.producer_count) {
        defer_access(core, REG_SINK);
        return draft->done;
    }
    unsigned latency = window->latency[UNIT_STORE];
    int64_t done = out_of_order_dispatch(core, REG_SINK, draft->operands.ready, latency);
    shared_l1_issue(&shared_of(core)->l1, core->id, &draft->access, done - latency);
    return done;
}

bool out_of_order_store(struct core *core, const struct op *op, uint64_t address, unsigned size,
                        bool hits, uint64_t difference)
{
    const struct window *window = &core->window;
    int64_t ready = MAX(core->cycle, MAX(window->ready[op->rs1], window->ready[op->rs2]));
    int64_t done = G_LIKELY(hits && ready < UNRESOLVED)
                       ? out_of_order_dispatch(core, REG_SINK, ready, window->latency[UNIT_STORE])
                       : dispatch_store(core, op, address, size);
    if (!done)
        return false;
    unsigned written = store_table_bytes(address, size);
    unsigned changed = in_words(store_table_changed_bytes(difference), address, size);
    record_word(core, op, first_word(address), written, changed, done);
    if (G_UNLIKELY(has_second_word(address, size)))
        record_word(core, op, first_word(address) + 1, written >> 8, changed >> 8, done);
    return true;
}

void out_of_order_issue_access(struct core *core, struct unresolved *entry, int64_t issue)
{
    struct shared_memory *shared = shared_of(core);
    const struct shared_l1_access *access = &entry->access;
    int64_t name = entry->done;
    int64_t done = shared_l1_issue(&shared->l1, core->id, access, issue);
    if (access->writes) {
        done = issue + core->window.latency[UNIT_STORE];
        store_table_resolve(&shared->stores, first_word(access->address), name, done);
        if (has_second_word(access->address, access->size))
            store_table_resolve(&shared->stores, first_word(access->address) + 1, name, done);
    }
    resolve_races(core, name, access->writes ? done : issue);
    if (done == CYCLE_NEVER)
        await_line(core, entry, issue);
    else
        finish_access(core, entry, done);
}

bool out_of_order_atomic(struct core *core, uint64_t address, unsigned size, bool writes)
{
    if (!reserve(core, address, size, writes))
        return false;
    struct shared_l1_access *access = &window_draft(&core->window)->access;
    access->writes = false;
    if (shared_l1_issue(&shared_of(core)->l1, core->id, access, core->now) != CYCLE_NEVER)
        return true;
    core->counts.shared_l1_misses++;
    return core_hold(core, USE_MEMORY);
}

/* Squashes */

/* A reader that has raced one of its stores is doomed anyway, by the loss of the bytes. */
void out_of_order_forget_accesses(struct chip *chip, unsigned thread)
{
    struct shared_memory *shared = &chip->shared;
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
