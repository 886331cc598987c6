/* Chess positions, their moves, and a cache of their scores. There is no castling or capture en
 * passant, pawns promote to queens, and a game ends when a king is taken. */
#pragma once

#include "support.h"

#include <stdbool.h>

/* A square is 16 * rank + file, so a step off the board sets a bit of OFF_BOARD. */
enum { RANK = 16, SQUARES = 8 * RANK, OFF_BOARD = 0x88, CAPTURED = -1 };
enum { MOST_MEN = 32, MOST_MOVES = 320, CACHE_ENTRIES = 4096 };

/* A piece is a kind plus a colour. */
enum { VACANT, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, KIND = 7 };
enum { WHITE = 0, BLACK = 8, PIECES = 16 };

static const int straight_steps[4] = {1, -1, RANK, -RANK};
static const int diagonal_steps[4] = {RANK + 1, RANK - 1, -RANK + 1, -RANK - 1};

struct position {
    unsigned char piece_on[SQUARES];
    unsigned char man_on[SQUARES];
    int square_of[MOST_MEN];
    int to_move;
    uint64_t hash;
};

struct move {
    unsigned char from, to;
    unsigned char piece, victim, victim_man;
};

struct score_cache {
    struct {
        uint64_t hash;
        int score;
    } entries[CACHE_ENTRIES];
};

static inline int forward(int colour)
{
    return colour == WHITE ? RANK : -RANK;
}

/* From 0 at the colour's own edge. */
static inline int rank_for(int colour, int square)
{
    return colour == WHITE ? square / RANK : 7 - square / RANK;
}

void set_up(struct position *position);

/* Captures come first, the dearest victim foremost. Returns how many moves there are. */
int list_moves(const struct position *position, struct move moves[MOST_MOVES]);
void make_move(struct position *position, struct move move);
void unmake_move(struct position *position, struct move move);

bool recall_score(const struct score_cache *cache, uint64_t hash, int *score);
void remember_score(struct score_cache *cache, uint64_t hash, int score);
