/* IA-64 bundle templates, and the rules by which an issue group disperses to the ports. */
#pragma once

#include "isa/core_model.h"

enum { BUNDLE_BYTES = 16, BUNDLE_SLOTS = 3, GROUP_MAX_SLOTS = 2 * BUNDLE_SLOTS };

/* An A operation goes in an M or an I slot. An L operation takes the L and X slots. */
enum slot_type { SLOT_M, SLOT_I, SLOT_F, SLOT_B, SLOT_L, SLOT_A, SLOT_TYPES };

enum slot_type unit_slot(enum unit unit);

/* What the operations of one group ask for. */
struct demand {
    uint8_t slots[SLOT_TYPES];
    uint8_t operations, loads, stores, transfers, shifts;
};

void demand_add(struct demand *demand, enum unit unit);

/* A group may start or end at the stop inside MI;I or M;MI. */
enum bundle_position { AT_BOUNDARY, BEFORE_I, BEFORE_MI, BUNDLE_POSITIONS };

/* A run of slots from one stop to the next, which issues in one cycle. */
struct group_shape {
    char slots[GROUP_MAX_SLOTS + 1];
    uint8_t offered[SLOT_TYPES]; /* B counts only the last bundle: a branch ends its group */
    uint8_t new_bundles;
    enum bundle_position from, to;
};

enum { MAX_GROUP_SHAPES = 160 };

struct bundler {
    struct core_model model;
    unsigned shape_count;
    struct group_shape shapes[MAX_GROUP_SHAPES];
};

void bundler_init(struct bundler *bundler, const struct core_model *model);

/* Whether there are ports and templates to issue these operations in one cycle. */
bool bundler_fits(const struct bundler *bundler, const struct demand *demand);

/* Chooses a shape for each of `count` groups, all of which fit, so as to take the fewest bundles.
 * Returns how many that is. */
unsigned bundler_pack(const struct bundler *bundler, const struct demand *groups, unsigned count,
                      const struct group_shape **shapes);
