/* The architectural state of one RV64GC hardware thread. */
#pragma once

#include <stdint.h>

/* Integer and floating-point registers share one numbering, so that one mask covers both. */
enum {
    REG_ZERO = 0,
    REG_RA = 1,
    REG_SP = 2,
    REG_GP = 3,
    REG_TP = 4,
    REG_T0 = 5,
    REG_A0 = 10,
    REG_A7 = 17,
    REG_F0 = 32,
    REG_FA0 = 42,
    REG_COUNT = 64,
    REG_SINK = REG_COUNT, /* takes the writes to x0 */
};

struct hart {
    uint64_t reg[REG_COUNT + 1];
    uint64_t pc;
    uint64_t reserved_address; /* of the last lr; 0 when there is none */
    uint64_t reserved_value;
    uint32_t fflags;
    uint32_t frm;
};
