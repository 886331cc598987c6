/* A circuit of cells joined by nets, and where its cells are on a square chip. Logic cells take
 * the inner sites, and pads those of the rim, but for its corners. A site holds one cell. */
#pragma once

#include "support.h"

#include <stdbool.h>

enum { X, Y, AXES };
enum { MOST_INPUTS = 4, MOST_NETS_ON_CELL = MOST_INPUTS + 1 };

enum cell_kind { LOGIC, INPUT_PAD, OUTPUT_PAD };

struct point {
    int on[AXES];
};

struct cell {
    enum cell_kind kind;
    struct point place;
    int net_count;
    struct net *nets[MOST_NETS_ON_CELL];
};

/* A net's reach along one axis, and how many of its pins are at each end. */
struct span {
    int low, high, pins_at_low, pins_at_high;
};

struct net {
    int pin_count;
    struct cell **pins; /* the driver is first, and no cell is there twice */
    double weight;      /* wire for each unit of the bounding box's half perimeter */
    struct span box[AXES];
    double cost;
};

struct circuit {
    int cell_count, net_count;
    struct cell *cells;
    struct net *nets;
    int side;            /* sites across, with the rim */
    struct cell **sites; /* NULL where vacant */
};

static inline struct cell **site_at(const struct circuit *circuit, struct point point)
{
    return &circuit->sites[point.on[Y] * circuit->side + point.on[X]];
}

/* Whether the point is on the chip, and is a site for that kind of cell. */
bool site_suits(const struct circuit *circuit, struct point point, enum cell_kind kind);

/* A random circuit, placed at random. */
struct circuit make_circuit(int logic_cells, struct random *random);
void free_circuit(struct circuit *circuit);
