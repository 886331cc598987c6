/* What a thread has added to the counts of each core that it has run on, so that a squash can
 * take it back. */
#pragma once

#include "sim/core/core.h"

struct ledger_entry {
    uint64_t cycles[CYCLE_USES];
    uint64_t executed;
};

struct ledger {
    struct ledger_entry *entries; /* for each core */
    uint64_t cores;               /* a bit for each entry in use */
    uint64_t instructions;        /* of the sequential program, up to the last close */
    uint64_t cycles;              /* the same */
    int64_t opened_at;
    struct ledger_entry opened; /* the counts of the core that the thread is on */
};

/* As the thread comes to a core, and as it leaves. */
void ledger_open(struct ledger *ledger, const struct core *core);
void ledger_close(struct ledger *ledger, const struct core *core);

/* `core` is the one that the thread is on, or NULL. */
static inline uint64_t ledger_instructions(const struct ledger *ledger, const struct core *core)
{
    return ledger->instructions +
           (core ? core_instructions_so_far(core) - ledger->opened.executed : 0);
}

static inline uint64_t ledger_cycles(const struct ledger *ledger, const struct core *core)
{
    return ledger->cycles + (core ? core->cycle - ledger->opened_at : 0);
}

/* These two are for a closed ledger. The first counts its instructions as squashed, and the second
 * its cycles too. */
void ledger_disown_instructions(struct ledger *ledger, struct core *cores);
void ledger_squash(struct ledger *ledger, struct core *cores);

static inline void ledger_clear(struct ledger *ledger)
{
    ledger->cores = ledger->instructions = ledger->cycles = 0;
}
