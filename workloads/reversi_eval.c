#include "reversi_eval.h"

enum { LINES = DIRECTIONS / 2, EDGE_LENGTH = 8, REGIONS = 4 };

// clang-format off
const signed char square_worth[SQUARES] = {
     90, -14,  11,   6,   6,  11, -14,  90,
    -14, -38,  -4,  -3,  -3,  -4, -38, -14,
     11,  -4,   3,   1,   1,   3,  -4,  11,
      6,  -3,   1,   0,   0,   1,  -3,   6,
      6,  -3,   1,   0,   0,   1,  -3,   6,
     11,  -4,   3,   1,   1,   3,  -4,  11,
    -14, -38,  -4,  -3,  -3,  -4, -38, -14,
     90, -14,  11,   6,   6,  11, -14,  90,
};
// clang-format on

/* Going round the board, each corner with the step along the edge that leaves it. */
static const struct corner {
    int square, diagonal, along;
    square_set region;
} corners[REGIONS] = {
    {0, 9, 1, 0x000000000f0f0f0f},
    {7, 14, 8, 0x00000000f0f0f0f0},
    {63, 54, -1, 0xf0f0f0f000000000},
    {56, 49, -8, 0x0f0f0f0f00000000},
};

static const square_set corner_squares = 0x8100000000000081;

static const struct weights {
    int mobility, frontier, stable, disc, parity;
} opening = {22, 9, 40, -3, 0}, middle_game = {18, 7, 34, -1, 4}, ending = {12, 2, 26, 5, 20};

static square_set around(square_set set)
{
    square_set neighbours = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        neighbours |= step(set, direction);
    return neighbours;
}

/* The squares whose line in this direction has no empty square. */
static square_set on_full_lines(square_set empty, int line)
{
    square_set open = empty, grown;
    while ((grown = open | step(open, line) | step(open, line + LINES)) != open)
        open = grown;
    return ~open;
}

/* A disc can never be flipped if, on each of its lines, the line is full or the disc touches the
 * rim or a stable disc of its own colour. */
static int count_stable(square_set discs, const square_set full[LINES])
{
    square_set stable = 0, known;
    do {
        known = stable;
        stable = discs;
        for (int line = 0; line < LINES; line++)
            stable &= full[line] | ~(step(~known, line) & step(~known, line + LINES));
    } while (stable != known);
    return size_of(stable);
}

static int stability(struct board board)
{
    if (!(corner_squares & ~empty_squares(board)))
        return 0;
    square_set full[LINES];
    for (int line = 0; line < LINES; line++)
        full[line] = on_full_lines(empty_squares(board), line);
    return count_stable(board.own, full) - count_stable(board.other, full);
}

/* 1 for the side to move, -1 for the other, 0 if empty. */
static int owner(struct board board, int square)
{
    return (int)(board.own >> square & 1) - (int)(board.other >> square & 1);
}

static int edge_score(struct board board, const struct corner *corner)
{
    int cells[EDGE_LENGTH], held = 0, score = 0;
    for (int i = 0; i < EDGE_LENGTH; i++)
        cells[i] = owner(board, corner->square + i * corner->along);
    for (int i = 1; i < EDGE_LENGTH - 1; i++) {
        held += cells[i];
        /* A lone gap between two discs of one colour lets the other wedge in, and a disc that has
         * wedged in is safe. */
        if (cells[i - 1] && cells[i - 1] == cells[i + 1] && cells[i] != cells[i - 1])
            score -= cells[i - 1] * (cells[i] ? 30 : 18);
    }
    if (!cells[0])
        score -= 35 * cells[1];
    if (!cells[EDGE_LENGTH - 1])
        score -= 35 * cells[EDGE_LENGTH - 2];
    if (!cells[0] && !cells[EDGE_LENGTH - 1]) {
        if (held == 6 || held == -6)
            score += 20 * held; /* a balanced edge */
        else if (held == 5 || held == -5)
            score -= 8 * held; /* an unbalanced one invites a sacrifice of the corner */
    }
    return score + 4 * held;
}

static int rim_score(struct board board)
{
    int score = 0;
    for (const struct corner *corner = corners; corner < corners + REGIONS; corner++) {
        int holder = owner(board, corner->square);
        score += holder ? 220 * holder : -110 * owner(board, corner->diagonal);
        score += edge_score(board, corner);
    }
    return score;
}

/* Whoever moves first into a region with an odd number of empty squares may also move last. */
static int parity(struct board board, square_set own_moves, square_set other_moves)
{
    int score = 0;
    for (int i = 0; i < REGIONS; i++) {
        square_set region = corners[i].region & empty_squares(board);
        if (size_of(region) % 2 == 0)
            continue;
        if (region & own_moves)
            score += region & other_moves ? 1 : 2;
        else if (region & other_moves)
            score -= 2;
    }
    return score;
}

int evaluate_strategy(struct board board)
{
    square_set empty = empty_squares(board), frontier = around(empty);
    square_set own_moves = legal_moves(board), other_moves = legal_moves(passed(board));
    int empties = size_of(empty);
    const struct weights *weights = empties > 42 ? &opening : empties > 18 ? &middle_game : &ending;

    int score = rim_score(board);
    score += weights->mobility * (size_of(own_moves) - size_of(other_moves));
    score += weights->frontier * (size_of(frontier & board.other) - size_of(frontier & board.own));
    score += weights->stable * stability(board);
    score += weights->disc * (size_of(board.own) - size_of(board.other));
    if (weights->parity)
        score += weights->parity * parity(board, own_moves, other_moves);
    if (own_moves & corner_squares)
        score += 120;
    return score;
}

static int worth_of(square_set discs)
{
    int worth = 0;
    for (; discs; discs &= discs - 1)
        worth += square_worth[first_of(discs)];
    return worth;
}

int evaluate_territory(struct board board)
{
    int mobility = size_of(legal_moves(board)) - size_of(legal_moves(passed(board)));
    return 3 * (worth_of(board.own) - worth_of(board.other)) + 14 * mobility;
}
