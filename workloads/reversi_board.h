/* Reversi positions as sets of squares, and their moves. Square 0 is a1, 7 is h1 and 63 is h8. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SQUARES = 64, DIRECTIONS = 8, PASS = SQUARES };

typedef uint64_t square_set;

/* `own` is the side to move. */
struct board {
    square_set own, other;
};

#define FILE_A UINT64_C(0x0101010101010101)
#define FILE_H UINT64_C(0x8080808080808080)

static inline square_set only(int square)
{
    return (square_set)1 << square;
}

static inline int size_of(square_set set)
{
    return __builtin_popcountll(set);
}

static inline int first_of(square_set set)
{
    return __builtin_ctzll(set);
}

static inline square_set empty_squares(struct board board)
{
    return ~(board.own | board.other);
}

static inline struct board passed(struct board board)
{
    return (struct board){board.other, board.own};
}

/* Moves every square one step, dropping those that leave the board. The opposite of direction d is
 * d + DIRECTIONS / 2. */
static inline square_set step(square_set set, int direction)
{
    static const int distances[DIRECTIONS / 2] = {1, 9, 8, 7};
    static const square_set wrapped[DIRECTIONS] = {FILE_A, FILE_A, 0, FILE_H,
                                                   FILE_H, FILE_H, 0, FILE_A};
    int distance = distances[direction % (DIRECTIONS / 2)];
    return (direction < DIRECTIONS / 2 ? set << distance : set >> distance) & ~wrapped[direction];
}

struct board opening_board(void);
square_set legal_moves(struct board board);
bool game_is_over(struct board board);

/* The move is a legal square, or PASS. */
struct board play(struct board board, int move);

/* How many discs the side to move has won by. The winner gets the empty squares. */
int final_margin(struct board board);

uint64_t board_hash(struct board board);
