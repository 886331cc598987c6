#include "isa/bundle.h"

#include "isa/basic_block.h"

#include <limits.h>
#include <string.h>

/* The part of a bundle that lies between two stops. */
struct piece {
    const char *slots;
    enum bundle_position from, to;
    bool splits; /* issue stops after it */
};

static const struct piece pieces[] = {
    {"MII", AT_BOUNDARY, AT_BOUNDARY, false}, {"MMI", AT_BOUNDARY, AT_BOUNDARY, false},
    {"MIB", AT_BOUNDARY, AT_BOUNDARY, false}, {"MMB", AT_BOUNDARY, AT_BOUNDARY, false},
    {"MFI", AT_BOUNDARY, AT_BOUNDARY, false}, {"MMF", AT_BOUNDARY, AT_BOUNDARY, false},
    {"MFB", AT_BOUNDARY, AT_BOUNDARY, false}, {"MLX", AT_BOUNDARY, AT_BOUNDARY, false},
    {"MBB", AT_BOUNDARY, AT_BOUNDARY, true},  {"BBB", AT_BOUNDARY, AT_BOUNDARY, true},
    {"MI", AT_BOUNDARY, BEFORE_I, true},      {"I", BEFORE_I, AT_BOUNDARY, false},
    {"M", AT_BOUNDARY, BEFORE_MI, true},      {"MI", BEFORE_MI, AT_BOUNDARY, false},
};

enum { PIECE_COUNT = sizeof pieces / sizeof *pieces };

enum slot_type unit_slot(enum unit unit)
{
    switch (unit) {
    case UNIT_ALU:
    case UNIT_MARKER:
        return SLOT_A;
    case UNIT_LONG_IMMEDIATE:
        return SLOT_L;
    case UNIT_SHIFT:
    case UNIT_EXTEND:
    case UNIT_VARIABLE_SHIFT:
        return SLOT_I;
    case UNIT_LOAD:
    case UNIT_FLOAT_LOAD:
    case UNIT_STORE:
    case UNIT_ATOMIC:
    case UNIT_TRANSFER:
    case UNIT_CONTROL:
    case UNIT_COUNTER:
    case UNIT_SEND:
        return SLOT_M;
    case UNIT_BRANCH:
    case UNIT_JUMP:
    case UNIT_SYSTEM:
        return SLOT_B;
    default:
        return SLOT_F;
    }
}

void demand_add(struct demand *demand, enum unit unit)
{
    bool transfers = unit == UNIT_TRANSFER || unit == UNIT_SEND;
    demand->operations++;
    demand->slots[unit_slot(unit)]++;
    demand->loads +=
        unit == UNIT_LOAD || unit == UNIT_ATOMIC || unit == UNIT_CONTROL || unit == UNIT_COUNTER;
    demand->stores += unit == UNIT_STORE || transfers;
    demand->transfers += transfers;
    demand->shifts += unit == UNIT_SHIFT;
}

static void extend_shape(struct group_shape *shape, const struct piece *piece)
{
    static const char letters[] = "MIFBL";
    size_t length = strlen(shape->slots);
    shape->offered[SLOT_B] = 0;
    for (const char *slot = piece->slots; *slot; slot++) {
        shape->slots[length++] = *slot;
        if (*slot != 'X')
            shape->offered[strchr(letters, *slot) - letters]++;
    }
    shape->new_bundles += piece->from == AT_BOUNDARY;
    shape->to = piece->to;
}

void bundler_init(struct bundler *bundler, const struct core_model *model)
{
    *bundler = (struct bundler){.model = *model};
    for (unsigned i = 0; i < PIECE_COUNT; i++) {
        struct group_shape *single = &bundler->shapes[bundler->shape_count++];
        single->from = pieces[i].from;
        extend_shape(single, &pieces[i]);
    }
    if (model->issue_width <= BUNDLE_SLOTS)
        return;
    for (unsigned first = 0; first < PIECE_COUNT; first++) {
        for (unsigned second = 0; second < PIECE_COUNT; second++) {
            if (pieces[first].splits || pieces[second].from != AT_BOUNDARY)
                continue;
            struct group_shape *pair = &bundler->shapes[bundler->shape_count++];
            *pair = bundler->shapes[first];
            extend_shape(pair, &pieces[second]);
        }
    }
}

static bool shape_holds(const struct group_shape *shape, const struct demand *demand)
{
    for (enum slot_type type = SLOT_M; type < SLOT_A; type++) {
        if (demand->slots[type] > shape->offered[type])
            return false;
    }
    return demand->slots[SLOT_M] + demand->slots[SLOT_I] + demand->slots[SLOT_A] <=
           shape->offered[SLOT_M] + shape->offered[SLOT_I];
}

static bool ports_suffice(const struct core_model *model, const struct demand *demand)
{
    const uint8_t *slots = demand->slots;
    unsigned on_alus = slots[SLOT_M] + slots[SLOT_I] + slots[SLOT_A];
    return demand->operations <= model->issue_width && slots[SLOT_M] <= model->memory_ports &&
           slots[SLOT_I] <= model->integer_ports &&
           on_alus <= model->memory_ports + model->integer_ports &&
           slots[SLOT_F] <= model->float_ports && slots[SLOT_B] <= model->branch_ports &&
           demand->loads <= model->load_ports && demand->stores <= model->store_ports &&
           demand->transfers <= model->transfer_ports && demand->shifts <= model->shift_ports;
}

bool bundler_fits(const struct bundler *bundler, const struct demand *demand)
{
    if (!ports_suffice(&bundler->model, demand))
        return false;
    if (bundler->model.is_unbundled)
        return true;
    for (unsigned i = 0; i < bundler->shape_count; i++) {
        const struct group_shape *shape = &bundler->shapes[i];
        if (shape->from == AT_BOUNDARY && shape->to == AT_BOUNDARY && shape_holds(shape, demand))
            return true;
    }
    return false;
}

/* A shortest path whose states are the positions in a bundle at which a group can end. */
unsigned bundler_pack(const struct bundler *bundler, const struct demand *groups, unsigned count,
                      const struct group_shape **shapes)
{
    enum { UNREACHED = INT_MAX / 2 };
    uint8_t arrived_by[BLOCK_MAX_OPERATIONS][BUNDLE_POSITIONS];
    unsigned bundles[BUNDLE_POSITIONS] = {0, UNREACHED, UNREACHED};
    memset(arrived_by, 0, count * sizeof *arrived_by);
    for (unsigned group = 0; group < count; group++) {
        unsigned after[BUNDLE_POSITIONS] = {UNREACHED, UNREACHED, UNREACHED};
        for (unsigned i = 0; i < bundler->shape_count; i++) {
            const struct group_shape *shape = &bundler->shapes[i];
            unsigned total = bundles[shape->from] + shape->new_bundles;
            if (total < after[shape->to] && shape_holds(shape, &groups[group])) {
                after[shape->to] = total;
                arrived_by[group][shape->to] = i;
            }
        }
        memcpy(bundles, after, sizeof bundles);
    }
    enum bundle_position position = AT_BOUNDARY;
    for (unsigned group = count; group-- > 0;) {
        shapes[group] = &bundler->shapes[arrived_by[group][position]];
        position = shapes[group]->from;
    }
    return bundles[AT_BOUNDARY];
}
