#include "isa/schedule.h"

#include <limits.h>
#include <string.h>

bool unit_is_ordered(enum unit unit)
{
    return unit == UNIT_MARKER || (unit_slot(unit) == SLOT_M && unit != UNIT_TRANSFER);
}

unsigned operation_latency(const struct operation *producer, bool as_address,
                           const struct core_model *model)
{
    bool loaded_address = as_address && producer->unit == UNIT_LOAD;
    return model->latency[producer->unit] + (loaded_address ? model->load_to_address : 0);
}

/* From instructions to operations and their dependences */

static struct operation *add_operation(struct schedule *schedule, unsigned instruction,
                                       enum unit unit, enum operation_role role)
{
    struct operation *added = &schedule->operations[schedule->operation_count++];
    *added = (struct operation){
        .unit = unit, .role = role, .instruction = instruction, .predicate = NO_PRODUCER};
    return added;
}

static void read_register(const struct schedule *schedule, struct operation *operation,
                          unsigned reg, bool is_address)
{
    if (reg != REG_ZERO && reg != REG_SINK)
        operation->sources[operation->source_count++] =
            (struct source){schedule->last_writer[reg], reg, is_address};
}

static void read_result(struct operation *operation, unsigned producer)
{
    operation->sources[operation->source_count++] = (struct source){.producer = producer};
}

static struct operation *add_reader(struct schedule *schedule, unsigned index,
                                    const struct instruction *instruction, enum unit unit,
                                    enum operation_role role)
{
    bool addresses =
        unit == UNIT_LOAD || unit == UNIT_FLOAT_LOAD || unit == UNIT_STORE || unit == UNIT_ATOMIC;
    struct operation *operation = add_operation(schedule, index, unit, role);
    read_register(schedule, operation, instruction->rs1, addresses);
    read_register(schedule, operation, instruction->rs2, false);
    read_register(schedule, operation, instruction->rs3, false);
    return operation;
}

/* Adds an operation that takes the result of the one before it. */
static struct operation *add_follower(struct schedule *schedule, unsigned index, enum unit unit,
                                      enum operation_role role)
{
    struct operation *operation = add_operation(schedule, index, unit, role);
    read_result(operation, schedule->operation_count - 2);
    return operation;
}

static void add_multiply_steps(struct schedule *schedule, unsigned index,
                               const struct multiply_steps *steps)
{
    for (unsigned i = 0; i < steps->count; i++) {
        enum unit unit = steps->shifts >> i & 1 ? UNIT_SHIFT : UNIT_ALU;
        enum operation_role role = i + 1 == steps->count ? ROLE_WHOLE : ROLE_PART;
        if (i == 0)
            read_register(schedule, add_operation(schedule, index, unit, role), steps->operand,
                          false);
        else
            add_follower(schedule, index, unit, role);
    }
}

static void add_instruction(struct schedule *schedule, unsigned index,
                            const struct block_instruction *at, const struct core_model *model)
{
    const struct instruction *instruction = &at->instruction;
    enum unit unit = instruction_unit(instruction);
    bool splits = !model->is_unbundled;
    if (at->steps.count) {
        add_multiply_steps(schedule, index, &at->steps);
    } else if (unit == UNIT_BRANCH && (splits || at->predicates)) {
        unsigned compare = schedule->operation_count;
        add_reader(schedule, index, instruction, UNIT_ALU, ROLE_COMPARE);
        if (!at->predicates)
            add_operation(schedule, index, unit, ROLE_WHOLE)->predicate = compare;
    } else if ((unit == UNIT_TO_INTEGER || unit == UNIT_FROM_INTEGER) && splits) {
        bool converts_first = unit == UNIT_TO_INTEGER;
        add_reader(schedule, index, instruction, converts_first ? UNIT_FLOAT : UNIT_TRANSFER,
                   ROLE_PART);
        add_follower(schedule, index, converts_first ? UNIT_TRANSFER : UNIT_FLOAT, ROLE_WHOLE);
    } else {
        add_reader(schedule, index, instruction, unit, ROLE_WHOLE);
    }
}

static void build_operations(struct schedule *schedule, const struct basic_block *block,
                             const struct core_model *model)
{
    schedule->operation_count = 0;
    memset(schedule->last_writer, NO_PRODUCER, sizeof schedule->last_writer);
    unsigned predicate = NO_PRODUCER;
    unsigned predicated = 0;
    for (unsigned i = 0; i < block->count; i++) {
        const struct block_instruction *at = &block->at[i];
        add_instruction(schedule, i, at, model);
        unsigned last = schedule->operation_count - 1;
        unsigned rd = at->instruction.rd;
        if (predicated) {
            /* With a false predicate the old value is the result, so it is a source too. */
            struct operation *operation = &schedule->operations[last];
            operation->predicate = predicate;
            read_result(operation, predicate);
            read_register(schedule, operation, rd, false);
            predicated--;
        } else if (at->predicates) {
            predicate = last;
            predicated = at->predicates;
        }
        if (rd != REG_SINK)
            schedule->last_writer[rd] = last;
    }
}

/* List scheduling */

enum { UNPLACED = INT_MAX };

struct list_scheduler {
    struct schedule *schedule;
    const struct bundler *bundler;
    unsigned unplaced; /* operations, other than the closing branches */
    unsigned cycle_of[BLOCK_MAX_OPERATIONS];
    unsigned height[BLOCK_MAX_OPERATIONS]; /* cycles on the longest path to the block's end */
    uint8_t ordered_after[BLOCK_MAX_OPERATIONS];
    struct demand demands[BLOCK_MAX_OPERATIONS];
};

static bool closes_block(const struct operation *operation)
{
    return unit_slot(operation->unit) == SLOT_B;
}

static void raise_to(unsigned *value, unsigned least)
{
    if (*value < least)
        *value = least;
}

/* Such a load follows the last ordered operation, and the next one follows it. */
static bool is_free_load(const struct list_scheduler *list, unsigned index)
{
    enum unit unit = list->schedule->operations[index].unit;
    return list->bundler->model.loads_pass_loads && (unit == UNIT_LOAD || unit == UNIT_FLOAT_LOAD);
}

static void prepare(struct list_scheduler *list)
{
    const struct schedule *schedule = list->schedule;
    const struct core_model *model = &list->bundler->model;
    uint8_t last_ordered = NO_PRODUCER, last_counter = NO_PRODUCER;
    list->unplaced = 0;
    for (unsigned i = 0; i < schedule->operation_count; i++) {
        const struct operation *operation = &schedule->operations[i];
        list->cycle_of[i] = UNPLACED;
        list->height[i] = operation_latency(operation, false, model);
        list->ordered_after[i] = last_counter;
        list->unplaced += !closes_block(operation);
        if (unit_is_ordered(operation->unit)) {
            list->ordered_after[i] = last_ordered;
            last_ordered = is_free_load(list, i) ? last_ordered : i;
        }
        if (operation->unit == UNIT_COUNTER)
            last_counter = i;
    }
    unsigned ordered_height = 0;
    for (unsigned i = schedule->operation_count; i-- > 0;) {
        const struct operation *operation = &schedule->operations[i];
        if (is_free_load(list, i))
            raise_to(&list->height[i], ordered_height);
        else if (unit_is_ordered(operation->unit))
            ordered_height = list->height[i];
        if (list->ordered_after[i] != NO_PRODUCER)
            raise_to(&list->height[list->ordered_after[i]], list->height[i]);
        for (unsigned s = 0; s < operation->source_count; s++) {
            const struct source *source = &operation->sources[s];
            if (source->producer == NO_PRODUCER)
                continue;
            const struct operation *producer = &schedule->operations[source->producer];
            raise_to(&list->height[source->producer],
                     list->height[i] + operation_latency(producer, source->is_address, model));
        }
    }
}

/* The first cycle in which an operation's sources are ready; UNPLACED if that is not yet known. */
static unsigned earliest_cycle(const struct list_scheduler *list, unsigned index)
{
    const struct operation *operation = &list->schedule->operations[index];
    unsigned earliest = 0;
    if (list->ordered_after[index] != NO_PRODUCER)
        earliest = list->cycle_of[list->ordered_after[index]];
    if (list->bundler->model.loads_pass_loads && unit_is_ordered(operation->unit) &&
        !is_free_load(list, index)) {
        unsigned barrier = list->ordered_after[index];
        for (unsigned before = barrier == NO_PRODUCER ? 0 : barrier; before < index; before++)
            raise_to(&earliest, is_free_load(list, before) ? list->cycle_of[before] : 0);
    }
    for (unsigned before = 0; operation->unit == UNIT_COUNTER && before < index; before++)
        raise_to(&earliest, list->cycle_of[before]);
    for (unsigned s = 0; s < operation->source_count; s++) {
        const struct source *source = &operation->sources[s];
        if (source->producer == NO_PRODUCER)
            continue;
        if (list->cycle_of[source->producer] == UNPLACED)
            return UNPLACED;
        const struct operation *producer = &list->schedule->operations[source->producer];
        raise_to(&earliest,
                 list->cycle_of[source->producer] +
                     operation_latency(producer, source->is_address, &list->bundler->model));
    }
    return earliest;
}

static void place(struct list_scheduler *list, unsigned index)
{
    struct schedule *schedule = list->schedule;
    struct issue_group *group = &schedule->groups[schedule->group_count];
    list->cycle_of[index] = group->cycle;
    schedule->operations[index].group = schedule->group_count;
    group->operations[group->count++] = index;
    demand_add(&list->demands[schedule->group_count], schedule->operations[index].unit);
}

/* Adds the most urgent operation that is ready and fits; false if the group can take no more. */
static bool place_most_urgent(struct list_scheduler *list, unsigned cycle)
{
    const struct schedule *schedule = list->schedule;
    unsigned best = NO_PRODUCER;
    for (unsigned i = 0; i < schedule->operation_count; i++) {
        if (list->cycle_of[i] != UNPLACED || closes_block(&schedule->operations[i]) ||
            (best != NO_PRODUCER && list->height[i] <= list->height[best]) ||
            earliest_cycle(list, i) > cycle)
            continue;
        struct demand with = list->demands[schedule->group_count];
        demand_add(&with, schedule->operations[i].unit);
        if (bundler_fits(list->bundler, &with))
            best = i;
    }
    if (best == NO_PRODUCER)
        return false;
    place(list, best);
    list->unplaced--;
    return true;
}

/* The branches go last and together. A compare feeds a branch in its own group. */
static bool place_branches(struct list_scheduler *list, unsigned cycle)
{
    const struct schedule *schedule = list->schedule;
    struct demand with = list->demands[schedule->group_count];
    for (unsigned i = 0; i < schedule->operation_count; i++) {
        if (list->cycle_of[i] != UNPLACED)
            continue;
        if (earliest_cycle(list, i) > cycle)
            return false;
        demand_add(&with, schedule->operations[i].unit);
    }
    if (!bundler_fits(list->bundler, &with))
        return false;
    for (unsigned i = 0; i < schedule->operation_count; i++) {
        if (list->cycle_of[i] == UNPLACED)
            place(list, i);
    }
    return true;
}

/* Fills the next group at `cycle`. Returns whether that finished the block. */
static bool fill_group(struct list_scheduler *list, unsigned cycle)
{
    struct schedule *schedule = list->schedule;
    struct issue_group *group = &schedule->groups[schedule->group_count];
    *group = (struct issue_group){.cycle = cycle};
    list->demands[schedule->group_count] = (struct demand){0};
    bool split = false;
    while (!split && group->count < GROUP_MAX_SLOTS && place_most_urgent(list, cycle))
        split = schedule->operations[group->operations[group->count - 1]].unit == UNIT_ATOMIC;
    bool has_branches = closes_block(&schedule->operations[schedule->operation_count - 1]);
    bool finished = !list->unplaced && (!has_branches || (!split && place_branches(list, cycle)));
    schedule->group_count += group->count > 0;
    return finished;
}

void schedule_block(struct schedule *schedule, const struct basic_block *block,
                    const struct bundler *bundler)
{
    build_operations(schedule, block, &bundler->model);

    struct list_scheduler list;
    list.schedule = schedule;
    list.bundler = bundler;
    prepare(&list);
    schedule->group_count = 0;
    for (unsigned cycle = 0; !fill_group(&list, cycle); cycle++) {
    }
    schedule->bundle_count = 0;
    if (bundler->model.is_unbundled)
        return;

    const struct group_shape *shapes[BLOCK_MAX_OPERATIONS];
    schedule->bundle_count = bundler_pack(bundler, list.demands, schedule->group_count, shapes);
    for (unsigned i = 0; i < schedule->group_count; i++)
        schedule->groups[i].shape = shapes[i];
}
