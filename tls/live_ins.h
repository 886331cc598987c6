/* The registers that an SpMT thread inherits.
 *
 * It starts with a value for each that is only assumed, or with none for one that is pending. The
 * real values are forwarded when its predecessor ends. One that differs is put right in place if
 * the thread has not used it, and otherwise the thread has to start again. */
#pragma once

#include "isa/hart.h"
#include "tls/value_predictor.h"

/* What the threads of one spawn have shown. All masks have a bit for each register. */
struct live_in_history {
    uint64_t late;    /* that the join names: always pending, and never predicted */
    uint64_t changed; /* between the end of the prelude and the predecessor's end */
    uint64_t needed;
};

struct live_ins {
    uint64_t *start;    /* the values */
    uint64_t pending;   /* that have none yet */
    uint64_t untouched; /* that still hold what was inherited, and have not been used */
    uint64_t used;
    uint64_t needed;   /* used or awaited by other than a save */
    uint64_t borrowed; /* pending already in the parent, and so no evidence about the spawn */
    uint64_t predicted, mispredicted;
    uint64_t replaced; /* whose value from the prelude is now in `original` */
    uint64_t original[REG_COUNT];
};

/* Names a spawn to the value predictor. */
struct live_in_source {
    struct live_in_history *history;
    struct value_predictor *predictor;
    uint64_t key;
};

/* At the end of the prelude, with its registers in `start`. Predicts those that the history expects
 * to change, or else makes them pending. `elders` are the spawn's older threads in flight. */
void live_ins_assume(struct live_ins *live_ins, uint64_t borrowed, struct live_in_source source,
                     unsigned elders);

/* The thread starts, or starts again. */
static inline void live_ins_reset(struct live_ins *live_ins)
{
    live_ins->untouched = ~UINT64_C(1);
    live_ins->used = 0;
}

/* Registers that hold no real value at present. */
static inline uint64_t live_ins_missing(const struct live_ins *live_ins)
{
    return live_ins->pending & live_ins->untouched;
}

struct forwarded {
    uint64_t arrived; /* were pending */
    uint64_t patched; /* in `present` */
    uint64_t wrong;   /* and used */
};

/* Takes the predecessor's `values`, but for those that it is `missing` itself. `present` is the
 * thread's register file. */
struct forwarded live_ins_forward(struct live_ins *live_ins, uint64_t *present,
                                  const uint64_t *values, uint64_t missing);

/* Once the values are final. */
void live_ins_learn(const struct live_ins *live_ins, struct live_in_source source);

/* A bit for each register that differs. */
uint64_t registers_differing(const uint64_t *first, const uint64_t *second);
