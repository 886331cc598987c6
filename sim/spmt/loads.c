/* Loads whose values an older thread has yet to store: they are predicted, or else they wait. */
#include "sim/spmt/thread.h"

/* Sites lie above the keys of registers. */
static uint64_t key_of(uint32_t site)
{
    return UINT64_C(1) << 32 | site;
}

static uint64_t *produced_entry(struct spmt_thread *thread, uint64_t address)
{
    return &thread->produced[table_index(address, PRODUCED_ADDRESSES)];
}

static bool is_readable(const struct spmt *spmt, uint64_t address)
{
    return address_space_page_has(&spmt->chip->space, address, PAGE_READ);
}

static struct version *version_of(struct spmt *spmt, const struct spmt_thread *thread,
                                  uint64_t address)
{
    return version_store_open(&spmt->chip->tls.store, &thread->tls->versions, address);
}

void spmt_predict_store(struct core *core, uint64_t address, unsigned size, uint64_t value)
{
    struct spmt_thread *thread = core->spmt;
    if (address % size == 0 && thread->prediction_count < core->chip->config.spmt_watched_loads)
        thread->predictions[thread->prediction_count++] = (struct prediction){address, value, size};
}

void loads_show_predictions(struct spmt *spmt, const struct spmt_thread *thread,
                            struct spmt_thread *reader)
{
    for (unsigned i = 0; i < thread->prediction_count; i++) {
        struct prediction prediction = thread->predictions[i];
        if (!is_readable(spmt, prediction.address))
            continue;
        uint64_t bytes = version_byte_mask(prediction.address, prediction.size);
        if (reader == thread || !(version_of(spmt, thread, prediction.address)->written & bytes))
            version_guess(version_of(spmt, reader, prediction.address), prediction.address,
                          prediction.size, prediction.value);
    }
}

/* Whether the nearest older thread that may yet store there has done so. */
static bool has_been_stored(const struct spmt_thread *thread, uint64_t address)
{
    for (struct place *place = thread->place.older; place; place = place->older) {
        struct spmt_thread *older = thread_at(place);
        if (*produced_entry(older, address) == address)
            return true;
        if (older->state != THREAD_FINISHED)
            return false;
    }
    return true;
}

void loads_release_successor(struct spmt *spmt, const struct spmt_thread *thread, int64_t now)
{
    struct place *place = thread->place.younger;
    while (place && thread_at(place)->state == THREAD_FINISHED)
        place = place->younger;
    struct spmt_thread *waiter = thread_at(place);
    if (waiter && waiter->state == THREAD_WAITING && waiter->awaits == AWAITS_STORE &&
        has_been_stored(waiter, waiter->awaited))
        scheduler_wake(spmt, waiter, now + 1 + spmt->chip->config.speculation_message_latency);
}

void spmt_stored(struct core *core, uint64_t address)
{
    struct spmt *spmt = core->chip->spmt;
    if (core->saving >> core->op->rs2 & 1) {
        registers_defer_save(core, address);
        return;
    }
    *produced_entry(core->spmt, address) = address;
    loads_release_successor(spmt, core->spmt, core->now);
    scheduler_run(spmt, core->now);
}

/* The loads at a site, up to and with the thread's latest, that the predictor has yet to learn. */
static unsigned count_in_flight(const struct spmt_thread *thread, uint32_t site)
{
    unsigned count = 0;
    for (const struct place *place = &thread->place; place->older; place = place->older) {
        for (unsigned i = 0; i < thread_at(place)->load_count; i++)
            count += thread_at(place)->loads[i].site == site;
    }
    return count;
}

/* NULL if the thread has no entry left. */
static struct watched_load *watch(struct spmt *spmt, struct spmt_thread *thread,
                                  struct watched_load load)
{
    struct watched_load *last = thread->loads + thread->load_count;
    if (thread->load_count && last[-1].site == load.site && last[-1].address == load.address)
        return &last[-1];
    if (thread->load_count == spmt->chip->config.spmt_watched_loads)
        return NULL;
    thread->load_count++;
    *last = load;
    return last;
}

static bool guess(struct spmt *spmt, const struct spmt_thread *thread, struct version *version,
                  struct watched_load *load)
{
    uint64_t value;
    if (!value_predictor_extend(&spmt->values, key_of(load->site),
                                count_in_flight(thread, load->site), &value))
        return false;
    version_guess(version, load->address, load->size, value);
    load->value = version_peek(version, load->address, load->size);
    load->guessed = true;
    return true;
}

bool spmt_admit_load(struct core *core, struct version *version, uint64_t address, unsigned size)
{
    struct spmt *spmt = core->chip->spmt;
    struct spmt_thread *thread = core->spmt;
    const struct dependence_predictor *dependences = &core->chip->tls.dependences;
    uint64_t bytes = version_byte_mask(address, size);
    uint32_t site = core->op->site;
    if (version->deferred & bytes)
        return registers_restore(core, version, address, size);
    if (thread->in_prelude || (version->guessed & bytes) == bytes ||
        !dependence_predictor_holds(dependences, site))
        return true;

    struct watched_load *load = watch(
        spmt, thread,
        (struct watched_load){address, site, size, .first = version_peek(version, address, size)});
    bool is_whole = !((version->settled | version->guessed) & bytes);
    if (load && is_whole && guess(spmt, thread, version, load))
        return true;
    bool awaits_oldest = dependence_predictor_awaits_oldest(dependences, site);
    if (!awaits_oldest && has_been_stored(thread, address))
        return true;
    if (load)
        load->waited = true;
    spmt->counts.load_waits++;
    thread->held_load = site;
    core_hold(core, USE_DEPENDENCE);
    return scheduler_wait(core, awaits_oldest ? AWAITS_OLDEST : AWAITS_STORE, address);
}

static uint64_t committed(const struct spmt *spmt, uint64_t address, unsigned size)
{
    return bytes_read(spmt->chip->space.base + address, size);
}

static bool validate_load(struct spmt *spmt, const struct watched_load *load)
{
    uint64_t actual = committed(spmt, load->address, load->size);
    value_predictor_append(&spmt->values, key_of(load->site), actual);
    if (load->waited || load->guessed)
        dependence_predictor_waited(&spmt->chip->tls.dependences, load->site,
                                    actual != load->first);
    spmt->counts.loads_predicted += load->guessed;
    spmt->counts.loads_mispredicted += load->guessed && actual != load->value;
    return !load->guessed || actual == load->value;
}

/* One that the thread has not read cannot be wrong. */
static bool validate_prediction(struct spmt *spmt, const struct spmt_thread *thread,
                                struct prediction prediction)
{
    if (!is_readable(spmt, prediction.address))
        return true;
    uint64_t exposed = version_of(spmt, thread, prediction.address)->exposed &
                       version_byte_mask(prediction.address, prediction.size);
    uint64_t wrong = committed(spmt, prediction.address, prediction.size) ^ prediction.value;
    return !(wrong & version_spread(exposed >> prediction.address % GRANULE_BYTES));
}

bool loads_validate(struct spmt *spmt, struct spmt_thread *thread)
{
    bool right = true;
    for (unsigned i = 0; i < thread->load_count; i++)
        right &= validate_load(spmt, &thread->loads[i]);
    for (unsigned i = 0; i < thread->prediction_count; i++)
        right &= validate_prediction(spmt, thread, thread->predictions[i]);
    thread->load_count = 0;
    return right;
}
