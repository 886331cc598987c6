/* What the static scheduler knows of the core. */
#pragma once

#include "isa/instruction.h"

struct core_model {
    /* A plain RISC pipeline: no templates and no nops, and each instruction is one operation. */
    bool is_unbundled;
    /* A fault undoes all that has run, so loads need not keep their order among themselves. */
    bool loads_pass_loads;
    unsigned issue_width;
    unsigned memory_ports, load_ports, store_ports, transfer_ports;
    unsigned integer_ports, shift_ports;
    unsigned float_ports, branch_ports;
    unsigned predication_limit;   /* instructions */
    unsigned latency[UNIT_COUNT]; /* cycles; for a load, those of a hit */
    unsigned load_to_address;     /* more cycles when a loaded value is an address */
};
