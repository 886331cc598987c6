#include "sim/profile/flows.h"

#include <string.h>

/* In instructions: about the longest thread. */
enum { EAGER_LENGTH = 4096, LONGEST_SEQUEL = 4096 };

static guint hash_flow(const void *pointer)
{
    const struct flow_key *key = pointer;
    guint hash = key->scope;
    const uint32_t parts[] = {key->producer.block, key->producer.index, key->consumer.block,
                              key->consumer.index, key->distance_class};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = hash * 1000003 + parts[i];
    return hash;
}

static gboolean same_flow(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct flow_key)) == 0;
}

static bool same_step(struct step_name a, struct step_name b)
{
    return a.index == b.index && a.block == b.block && a.kind == b.kind;
}

void flows_init(struct flows *flows)
{
    flows->watches = g_array_new(false, false, sizeof(struct watch));
    flows->found = g_hash_table_new_full(hash_flow, same_flow, g_free, NULL);
}

void flows_destroy(struct flows *flows)
{
    g_free(flows->history);
    g_array_unref(flows->watches);
    g_hash_table_unref(flows->found);
}

static void test_prediction(struct flow *flow, uint64_t value)
{
    if (++flow->values_seen > 2) {
        flow->profile.compared++;
        flow->profile.predictable += value == flow->value + flow->stride;
    }
    flow->stride = value - flow->value;
    flow->value = value;
}

static void settle(struct flows *flows, struct watch *watch)
{
    for (unsigned i = 0; i < watch->pending_count; i++) {
        const struct pending_flow *pending = &watch->pending[i];
        struct flow_key key = {watch->scope, pending->producer, watch->consumer,
                               pending->distance_class};
        struct flow *flow = g_hash_table_lookup(flows->found, &key);
        if (!flow) {
            flow = g_new(struct flow, 1);
            *flow = (struct flow){key, .store = pending->store, .load = pending->load,
                                  .address = pending->address};
            g_hash_table_add(flows->found, flow);
        }
        if (flow->address != pending->address)
            flow->address = 0;
        struct flow_profile *sums = &flow->profile;
        sums->runs += watch->sample.weight;
        sums->trips += watch->sample.weight * pending->distance;
        sums->last_store += watch->sample.weight * pending->last_store;
        sums->first_load += watch->sample.weight * pending->first_load;
        sums->slack +=
            watch->sample.weight * (pending->last_store - pending->first_load - pending->lag);
        if (watch->sample.is_unbroken && pending->producer.kind != STEP_NONE)
            test_prediction(flow, pending->value);
    }
    watch->pending_count = 0;
}

static struct watch *watch_at(const struct flows *flows, guint level)
{
    return &g_array_index(flows->watches, struct watch, level);
}

static struct watch *innermost(const struct flows *flows)
{
    return watch_at(flows, flows->watches->len - 1);
}

static void update_eagerness(struct flows *flows)
{
    const struct watch *watch = flows->watches->len ? innermost(flows) : NULL;
    flows->eager_until = !watch           ? 0
                         : watch->is_busy ? watch->consumer_start + EAGER_LENGTH
                                          : LAST_WATCHED_TIME;
    for (unsigned i = 0; i < flows->sequel_count; i++)
        flows->eager_until = MAX(flows->eager_until, flows->sequels[i].expiry);
}

void flows_begin_watch(struct flows *flows, uint32_t scope, guint first_step, struct sample sample,
                       uint64_t stack_pointer)
{
    g_array_set_size(flows->watches, flows->watches->len + 1);
    struct watch *watch = innermost(flows);
    const struct past_step *run = &flows->history[flows->history_length - 1];
    watch->scope = scope;
    watch->trip = run->trip;
    watch->sample = sample;
    watch->start = run->start;
    watch->stack_pointer = stack_pointer;
    watch->first_step = first_step;
    watch->pending_count = 0;
    flows_note_step(flows, false);
}

void flows_note_step(struct flows *flows, bool is_busy)
{
    struct watch *watch = innermost(flows);
    const struct past_step *step = &flows->history[flows->history_length - 1];
    settle(flows, watch);
    watch->step_count = flows->history_length - watch->first_step;
    watch->earliest = flows->history[watch->first_step].start;
    watch->is_busy = is_busy;
    watch->consumer = step->name;
    watch->consumer_start = step->start;
    update_eagerness(flows);
}

void flows_end_watch(struct flows *flows)
{
    settle(flows, innermost(flows));
    flows->watches->len--;
    update_eagerness(flows);
}

static void end_sequels(struct flows *flows, uint64_t time)
{
    for (unsigned i = flows->sequel_count; i-- > 0;) {
        if (flows->sequels[i].expiry > time)
            continue;
        settle(flows, &flows->sequels[i].watch);
        if (i < --flows->sequel_count)
            flows->sequels[i] = flows->sequels[flows->sequel_count];
    }
}

void flows_watch_sequel(struct flows *flows, uint32_t last_block, uint64_t time,
                        uint64_t stack_pointer)
{
    struct watch *watch = innermost(flows);
    settle(flows, watch);
    end_sequels(flows, time);
    if (flows->sequel_count < MOST_SEQUELS) {
        struct sequel *sequel = &flows->sequels[flows->sequel_count++];
        guint kept = MIN(watch->step_count, SEQUEL_HISTORY);
        memcpy(sequel->history, flows->history + flows->history_length - kept,
               kept * sizeof *sequel->history);
        sequel->expiry = time + MIN(time - watch->start, LONGEST_SEQUEL);
        sequel->watch = (struct watch){
            .scope = watch->scope,
            .trip = watch->trip,
            .sample = watch->sample,
            .stack_pointer = stack_pointer,
            .step_count = kept,
            .earliest = sequel->history[0].start,
            .is_busy = true,
            .consumer = {STEP_RETURN, last_block, 0},
            .consumer_start = time,
        };
    }
    flows_end_watch(flows);
}

void flows_finish(struct flows *flows)
{
    end_sequels(flows, UINT64_MAX);
}

static void add_pending(struct flows *flows, struct watch *watch, const struct flow_access *access,
                        struct pending_flow *new)
{
    struct step_name direct = {STEP_ACCESS, access->site.block, access->site.pc};
    if (!watch->is_busy && !same_step(watch->consumer, direct)) {
        settle(flows, watch);
        watch->consumer = direct;
    }
    /* A program that misuses probes could make its clock run backwards. */
    new->first_load = watch->is_busy ? MAX((int64_t)(access->time - watch->consumer_start), 0) : 0;
    new->lag = new->last_store - new->first_load;
    for (unsigned i = watch->pending_count; i-- > 0;) {
        struct pending_flow *old = &watch->pending[i];
        if (old->distance_class != new->distance_class || !same_step(old->producer, new->producer))
            continue;
        old->distance = MIN(old->distance, new->distance);
        old->last_store = MAX(old->last_store, new->last_store);
        old->first_load = MIN(old->first_load, new->first_load);
        old->lag = MAX(old->lag, new->lag);
        old->address = old->address == new->address ? old->address : 0;
        return;
    }
    if (watch->pending_count < MOST_PENDING)
        watch->pending[watch->pending_count++] = *new;
}

/* The last of `count` steps that had begun by `time`. */
static const struct past_step *step_at(const struct past_step *steps, guint count, uint64_t time)
{
    for (; count > 1; count -= count / 2)
        steps += steps[count / 2].start <= time ? count / 2 : 0;
    return steps;
}

static void check_load(struct flows *flows, struct watch *watch, const struct past_step *history,
                       const struct flow_access *load, const struct shadow_cell *cell)
{
    uint64_t changed = cell->changed.time;
    if (changed < watch->earliest || (watch->is_busy && changed >= watch->consumer_start) ||
        (load->address < watch->stack_pointer && load->address >= load->stack_pointer))
        return;
    const struct past_step *step = step_at(history, watch->step_count, changed);
    bool is_direct = changed >= step->end;
    uint32_t distance = watch->trip - step->trip;
    /* From here on, even a silent store gives the consumer's thread a value of its own. */
    uint64_t own_from = watch->consumer.kind == STEP_RETURN ? watch->consumer_start
                        : distance                          ? watch->start
                        : is_direct                         ? changed + 1
                                                            : step->end;
    if (cell->written.time >= own_from)
        return;
    struct pending_flow pending = {
        .producer = is_direct ? (struct step_name){STEP_ACCESS, cell->site.block, cell->site.pc}
                              : step->name,
        .distance_class = distance ? 1 + length_class(distance) : 0,
        .distance = distance,
        .last_store = is_direct ? 0 : changed - step->start,
        .store = cell->site,
        .load = load->site,
        .address = load->address,
        .value = load->value,
    };
    add_pending(flows, watch, load, &pending);
}

void flows_load(struct flows *flows, const struct flow_access *load, const struct shadow_cell *cell)
{
    if (load->time > LAST_WATCHED_TIME)
        return;
    end_sequels(flows, load->time);
    for (unsigned i = 0; i < flows->sequel_count; i++)
        check_load(flows, &flows->sequels[i].watch, flows->sequels[i].history, load, cell);
    if (!flows->watches->len)
        return;
    struct watch *watch = watch_at(flows, 0);
    for (guint count = flows->watches->len; count > 1; count -= count / 2)
        watch += watch[count / 2].earliest <= cell->changed.time ? count / 2 : 0;
    check_load(flows, watch, flows->history + watch->first_step, load, cell);
}

void flows_wait(struct flows *flows, const struct flow_access *access)
{
    struct pending_flow pending = {
        .producer = {.kind = STEP_NONE}, .store = access->site, .load = access->site};
    end_sequels(flows, access->time);
    for (unsigned i = 0; i < flows->sequel_count; i++)
        add_pending(flows, &flows->sequels[i].watch, access, &pending);
    for (guint level = 0; level < flows->watches->len; level++)
        add_pending(flows, watch_at(flows, level), access, &pending);
}
