/* Reads the guest's instructions, with its markers in place of their HINTs. */
#pragma once

#include "isa/constants.h"
#include "mem/address_space.h"
#include "sim/process/program.h"

/* What a coprocessor has of the program. Code outside the range is unfetchable, arithmetic in a
 * precision that it lacks is illegal, and markers stay HINTs. */
struct code_subset {
    struct address_range range;
    bool has_single, has_double;
};

struct guest_code {
    struct code_reader reader;
    const struct address_space *space;
    struct program *program;
    const struct code_subset *subset; /* NULL for a core */
    bool reads_roi_marks;             /* otherwise they stay HINTs */
    /* The function that was last asked about a constant. */
    const struct function_symbol *function;
    struct flow_graph *flow;
};

/* `code` must stay where it is. */
void guest_code_init(struct guest_code *code, const struct address_space *space,
                     struct program *program);

/* Drops what was learnt from the code's bytes. */
void guest_code_forget(struct guest_code *code);
