/* What the static scheduler knows of the core. */
#pragma once

#include "isa/instruction.h"

struct core_model {
    unsigned issue_width;
    unsigned memory_ports, load_ports, store_ports, transfer_ports;
    unsigned integer_ports, shift_ports;
    unsigned float_ports, branch_ports;
    unsigned predication_limit;   /* instructions */
    unsigned latency[UNIT_COUNT]; /* cycles; for a load, those of a hit */
    unsigned load_to_address;     /* more cycles when a loaded value is an address */
};
