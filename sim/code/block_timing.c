#include "sim/code/block_timing.h"

#include <glib.h>

struct builder {
    struct block *block;
    const struct schedule *schedule;
    const struct core_model *model;
    uint16_t load_time[BLOCK_MAX_OPERATIONS];
    uint16_t awaited[TIMES]; /* one more than the longest delay that an earlier wait has covered */
    bool timed_group[BLOCK_MAX_OPERATIONS]; /* its issue time is needed */
    unsigned wait_count;
    struct wait waits[2 * BLOCK_MAX_OPERATIONS * OPERATION_MAX_SOURCES];
};

static bool loads(enum unit unit)
{
    return unit == UNIT_LOAD || unit == UNIT_FLOAT_LOAD || unit == UNIT_ATOMIC;
}

/* Floating point waits for its turn only to fault, and then in the turn of what came before it. */
static void time_operations(struct builder *builder)
{
    const struct schedule *schedule = builder->schedule;
    struct block *block = builder->block;
    unsigned group = 0;
    for (unsigned i = 0; i < schedule->operation_count; i++) {
        const struct operation *operation = &schedule->operations[i];
        struct op *op = &block->ops[operation->instruction];
        builder->load_time[i] = TIME_ZERO;
        if (loads(operation->unit)) {
            op->load = block->timing.load_count++;
            builder->load_time[i] = TIME_OF_LOAD + op->load;
        }
        if (unit_is_ordered(operation->unit) || operation->unit == UNIT_SYSTEM ||
            op->code == OP_COPROC_ABORT) {
            group = operation->group;
            block->takes_turns |= operation->predicate == NO_PRODUCER;
        } else if (unit_slot(operation->unit) != SLOT_F) {
            continue;
        }
        op->group = group;
        op->cycle = schedule->groups[group].cycle;
    }
}

static void add_wait(struct builder *builder, unsigned group, unsigned time, unsigned delay)
{
    if (time == TIME_ZERO || builder->awaited[time] > delay)
        return;
    builder->awaited[time] = delay + 1;
    builder->waits[builder->wait_count++] = (struct wait){time, delay, group};
}

static void add_waits(struct builder *builder, const struct source *source, unsigned group)
{
    if (source->producer == NO_PRODUCER) {
        builder->block->touches |= UINT64_C(1) << source->reg;
        add_wait(builder, group,
                 (source->is_address ? TIME_OF_ADDRESS : TIME_OF_VALUE) + source->reg, 0);
        return;
    }
    const struct operation *producer = &builder->schedule->operations[source->producer];
    unsigned latency = operation_latency(producer, source->is_address, builder->model);
    /* Each group between them takes a cycle anyway. */
    if (latency > group - producer->group) {
        add_wait(builder, group, TIME_OF_GROUP + producer->group, latency);
        builder->timed_group[producer->group] = true;
    }
    add_wait(builder, group, builder->load_time[source->producer],
             latency - operation_latency(producer, false, builder->model));
}

static struct wait *list_waits(const struct builder *builder, unsigned first_time)
{
    unsigned groups = builder->schedule->group_count;
    struct wait *list = g_new(struct wait, builder->wait_count + groups + 1);
    struct wait *to = list;
    for (unsigned g = 0, from = 0; g < groups; g++) {
        const struct wait *first = to;
        for (; from < builder->wait_count && builder->waits[from].group == g; from++) {
            if (builder->waits[from].time >= first_time)
                *to++ = builder->waits[from];
        }
        if (to == first && builder->timed_group[g])
            *to++ = (struct wait){TIME_ZERO, 0, g};
    }
    *to = (struct wait){.group = NO_GROUP};
    return list;
}

static void build_waits(struct builder *builder)
{
    const struct schedule *schedule = builder->schedule;
    for (unsigned g = 0; g < schedule->group_count; g++) {
        const struct issue_group *group = &schedule->groups[g];
        for (unsigned i = 0; i < group->count; i++) {
            const struct operation *operation = &schedule->operations[group->operations[i]];
            for (unsigned s = 0; s < operation->source_count; s++)
                add_waits(builder, &operation->sources[s], g);
        }
    }
    builder->block->timing.waits = list_waits(builder, TIME_OF_VALUE);
    builder->block->timing.inner_waits = list_waits(builder, TIME_OF_LOAD);
}

static void build_results(struct builder *builder)
{
    const struct schedule *schedule = builder->schedule;
    struct block *block = builder->block;
    struct result results[REG_COUNT];
    unsigned count = 0;
    for (unsigned reg = 0; reg < REG_COUNT; reg++) {
        unsigned writer = schedule->last_writer[reg];
        if (writer == NO_PRODUCER)
            continue;
        block->timing.writes |= UINT64_C(1) << reg;
        const struct operation *producer = &schedule->operations[writer];
        unsigned latency = operation_latency(producer, false, builder->model);
        unsigned as_address = operation_latency(producer, true, builder->model);
        unsigned cycle = schedule->groups[producer->group].cycle;
        bool late = cycle + as_address > block->cycles;
        /* A stall may take the place of the schedule's own; only the later groups are sure. */
        bool may_be_late = as_address > schedule->group_count - producer->group;
        if (!may_be_late && builder->load_time[writer] == TIME_ZERO)
            continue;
        struct result result = {reg,     producer->group,     cycle, builder->load_time[writer],
                                latency, as_address - latency};
        builder->timed_group[producer->group] = true;
        unsigned place = late ? block->late_results++ : count;
        memmove(&results[place + 1], &results[place], (count++ - place) * sizeof result);
        results[place] = result;
    }
    block->touches |= block->timing.writes;
    block->timing.result_count = count;
    block->timing.results = g_memdup2(results, count * sizeof *results);
}

void block_timing_build(struct block *block, const struct schedule *schedule,
                        const struct core_model *model)
{
    block->cycles = schedule->groups[schedule->group_count - 1].cycle + 1;
    block->issue_cycles = schedule->group_count;
    block->stall_cycles = block->cycles - schedule->group_count;
    block->timing.group_count = schedule->group_count;
    block->timing.bundles = schedule->bundle_count;
    block->timing.fetch_bytes =
        model->is_unbundled ? block->end - block->pc : schedule->bundle_count * BUNDLE_BYTES;
    block->timing.operations = schedule->operation_count;

    struct builder builder;
    builder.block = block;
    builder.schedule = schedule;
    builder.model = model;
    builder.wait_count = 0;
    memset(builder.awaited, 0, sizeof builder.awaited);
    memset(builder.timed_group, 0, sizeof builder.timed_group);
    time_operations(&builder);
    build_results(&builder);
    build_waits(&builder);
}

void block_timing_free(struct block *block)
{
    g_free(block->timing.waits);
    g_free(block->timing.inner_waits);
    g_free(block->timing.results);
}
