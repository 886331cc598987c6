#include "reversi_board.h"

#include "support.h"

struct board opening_board(void)
{
    return (struct board){only(28) | only(35), only(27) | only(36)};
}

square_set legal_moves(struct board board)
{
    square_set moves = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        square_set run = step(board.own, direction) & board.other;
        while (run) {
            run = step(run, direction);
            moves |= run;
            run &= board.other;
        }
    }
    return moves & empty_squares(board);
}

bool game_is_over(struct board board)
{
    return !legal_moves(board) && !legal_moves(passed(board));
}

static square_set flipped_by(struct board board, int square)
{
    square_set flipped = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        square_set run = 0, next = step(only(square), direction);
        for (; next & board.other; next = step(next, direction))
            run |= next;
        if (next & board.own)
            flipped |= run;
    }
    return flipped;
}

struct board play(struct board board, int move)
{
    if (move == PASS)
        return passed(board);
    square_set flipped = flipped_by(board, move);
    if (!flipped) {
        fprintf(stderr, "illegal move %c%d\n", 'a' + move % 8, 1 + move / 8);
        exit(1);
    }
    return (struct board){board.other ^ flipped, board.own | flipped | only(move)};
}

int final_margin(struct board board)
{
    int margin = size_of(board.own) - size_of(board.other);
    int empties = size_of(empty_squares(board));
    return margin > 0 ? margin + empties : margin < 0 ? margin - empties : 0;
}

static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return bits ^ bits >> 29;
}

uint64_t board_hash(struct board board)
{
    return scramble(scramble(board.own) + board.other);
}
