/* The SpMT hardware, as the cores and the chip see it. docs/spmt.md says what it does.
 *
 * Only the oldest thread is not speculative. It ends at its successor's join and sends it the
 * commit token, with its registers. All else, from predictions to early forwarding, may be wrong:
 * what the successor has used is checked when the token arrives. */
#pragma once

#include "sim/core/core.h"
#include "sim/process/program.h"

enum refusal {
#define REFUSAL(name, ...) REFUSED_##name,
#include "sim/spmt/refusals.def"
#undef REFUSAL
    REFUSALS
};

/* Of one spawn marker. A thread that restarts is one more that was spawned and squashed. */
struct spawn_counts {
    const struct marker *marker;
    uint64_t reached, refused[REFUSALS];
    uint64_t spawned, committed, squashed;
    uint64_t cancelled;    /* those of the squashed whose start was never reached */
    uint64_t instructions; /* of its retired threads, from their start to their end */
    uint64_t retired;
    /* While speculative: on a core and not waiting; waiting; on a core, and then squashed. */
    uint64_t overlap, cycles_waited, cycles_lost;
    uint64_t cycles_run; /* on a core, by threads that committed */
};

struct spmt_counts {
    uint64_t preemptions;
    uint64_t registers_predicted, registers_mispredicted, register_waits, deferred_saves;
    uint64_t loads_predicted, loads_mispredicted, load_waits;
};

/* NULL if the program has no spawns, or the machine cannot run them. Core 0 must be running. */
struct spmt *spmt_new(struct chip *chip);
void spmt_free(struct spmt *spmt);

const struct spmt_counts *spmt_counts(const struct spmt *spmt);
unsigned spmt_spawn_count(const struct spmt *spmt);
const struct spawn_counts *spmt_spawn_counts(const struct spmt *spmt, unsigned index);

/* Those of the sequential program, up to where the oldest thread is. */
uint64_t spmt_instructions(const struct spmt *spmt);

/* Leaves only the oldest thread, which is then on chip->main. `spmt` may be NULL. */
void spmt_end_speculation(struct spmt *spmt, int64_t now);

/* The rest are for a core that has an SpMT thread, in its turn. Those that return a bool give
 * false if the core cannot go on. */

bool spmt_run_marker(struct core *core, const struct op *op);
void spmt_defer_region_marker(struct core *core, const struct op *op);
void spmt_take_message(struct core *core, const struct bus_message *message);
void spmt_send_squash(struct core *sender, struct tls_thread *doomed);

/* Before a block that touches one of core->untouched. */
bool spmt_enter_block(struct core *core);

/* Before a speculative load of unsettled bytes, within one version. */
bool spmt_admit_load(struct core *core, struct version *version, uint64_t address, unsigned size);

/* Takes the place of a store while core->in_prelude. */
void spmt_predict_store(struct core *core, uint64_t address, unsigned size, uint64_t value);

/* After a store of one of core->saving, or by a store that the dependence predictor knows. */
void spmt_stored(struct core *core, uint64_t address);

/* The core has been held until its thread is the oldest, or for want of a way. */
void spmt_core_is_held(struct core *core, enum cycle_use why);
