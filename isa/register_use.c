#include "isa/register_use.h"

static uint64_t bit_of(unsigned reg)
{
    return reg == REG_ZERO || reg == REG_SINK ? 0 : UINT64_C(1) << reg;
}

struct register_use register_use_of(const struct basic_block *block)
{
    struct register_use use = {0};
    uint64_t loaded = 0;
    unsigned predicated_until = 0;
    for (unsigned i = 0; i < block->count; i++) {
        const struct instruction *at = &block->at[i].instruction;
        bool predicated = i < predicated_until;
        bool saves = !predicated && (at->opcode == OP_SD || at->opcode == OP_FSD);
        bool loads = at->opcode == OP_LD || at->opcode == OP_FLD;
        uint64_t written = bit_of(at->rd);
        uint64_t saved = saves ? bit_of(at->rs2) : 0;
        uint64_t read = bit_of(at->rs1) | bit_of(at->rs3) | (saves ? 0 : bit_of(at->rs2)) |
                        (saved & use.saves) | (predicated ? written : 0);
        use.reads |= read & ~use.writes;
        use.saves |= saved & ~use.writes;
        use.writes |= written;
        use.restores &= ~(read | saved | written);
        if (loads && !predicated)
            use.restores |= written & ~loaded;
        loaded |= loads ? written : 0;
        if (block->at[i].predicates)
            predicated_until = i + 1 + block->at[i].predicates;
    }
    use.saves &= ~use.reads;
    use.all = use.reads | use.saves | use.writes;
    return use;
}
