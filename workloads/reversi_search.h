/* A Reversi player: iterative deepening of an alpha-beta search, with a transposition table. */
#pragma once

#include "reversi_eval.h"

enum { TABLE_ENTRIES = 1 << 15 };

struct table_entry {
    uint64_t hash;
    short score;
    unsigned char depth, bound, move, age;
};

/* Starts zeroed, but for `evaluate`. */
struct player {
    evaluator *evaluate;
    long nodes, table_hits;
    unsigned char age;
    int history[SQUARES]; /* how much each move has been causing cut-offs */
    struct table_entry table[TABLE_ENTRIES];
};

struct choice {
    int move, score;
};

/* Near the end of the game it looks further than `depth`, to the last move. */
struct choice choose_move(struct player *player, struct board board, int depth);
