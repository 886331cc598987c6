/* The wire that a placement needs, estimated from each net's bounding box. */
#pragma once

#include "placer_circuit.h"

/* Works out every net's box and cost afresh, and returns the total. */
double cost_of_placement(struct circuit *circuit);

/* What it adds to the cost that `cell` has just gone from `from` to its place, and `displaced`, if
 * not NULL, the other way. The nets stay as they were unless keep_move() follows. */
double cost_of_move(const struct cell *cell, const struct cell *displaced, struct point from);
void keep_move(void);
