#include "sim/spmt/ledger.h"

void ledger_open(struct ledger *ledger, const struct core *core)
{
    memcpy(ledger->opened.cycles, core->counts.cycles, sizeof ledger->opened.cycles);
    ledger->opened_at = core->cycle;
    ledger->opened.executed = core->counts.executed;
    if (!(ledger->cores >> core->id & 1))
        ledger->entries[core->id] = (struct ledger_entry){0};
    ledger->cores |= UINT64_C(1) << core->id;
}

void ledger_close(struct ledger *ledger, const struct core *core)
{
    struct ledger_entry *entry = &ledger->entries[core->id];
    for (unsigned use = 0; use < CYCLE_USES; use++)
        entry->cycles[use] += core->counts.cycles[use] - ledger->opened.cycles[use];
    ledger->cycles += core->cycle - ledger->opened_at;
    entry->executed += core->counts.executed - ledger->opened.executed;
    ledger->instructions += core->counts.executed - ledger->opened.executed;
}

void ledger_disown_instructions(struct ledger *ledger, struct core *cores)
{
    for (uint64_t left = ledger->cores; left; left &= left - 1) {
        struct ledger_entry *entry = &ledger->entries[__builtin_ctzll(left)];
        cores[__builtin_ctzll(left)].counts.squashed += entry->executed;
        entry->executed = 0;
    }
    ledger->instructions = 0;
}

void ledger_squash(struct ledger *ledger, struct core *cores)
{
    ledger_disown_instructions(ledger, cores);
    for (uint64_t left = ledger->cores; left; left &= left - 1) {
        const struct ledger_entry *entry = &ledger->entries[__builtin_ctzll(left)];
        uint64_t *cycles = cores[__builtin_ctzll(left)].counts.cycles;
        for (unsigned use = 0; use < CYCLE_USES; use++) {
            cycles[use] -= entry->cycles[use];
            cycles[USE_SQUASHED] += entry->cycles[use];
        }
    }
    ledger_clear(ledger);
}
