/* What a block does with the registers that it starts with. Each mask has a bit for each. */
#pragma once

#include "isa/basic_block.h"

struct register_use {
    uint64_t all;   /* reads, saves and writes */
    uint64_t reads; /* a predicated write counts, as the old value may stay */
    uint64_t saves; /* are stored whole, once, and not otherwise read */
    uint64_t writes;
    uint64_t restores; /* end the block as its one whole load of them left them, and unread */
};

struct register_use register_use_of(const struct basic_block *block);
