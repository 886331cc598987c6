/* Plays chess against itself from random openings, by alpha-beta search over an evaluation of
 * material, pawn structure, mobility and the king's shelter. Scores are in hundredths of a pawn.
 *
 * Arguments: games, half-moves in each, search depth, seed. */
#include "chess_board.h"

enum { RANDOM_OPENING = 6, WIN = 100000 };

struct engine {
    struct position position;
    struct score_cache cache;
    long nodes;
};

/* For each file, with a spare one at either edge. */
struct pawn_files {
    int count[10];
    int rearmost[10]; /* rank, from the owner's side; 7 if there is no pawn */
};

/* What one colour has shown so far in the pass over the men. */
struct army {
    int pawns, bishops, rooks;
    int first_bishop, first_rook; /* their squares, once there is one */
};

static inline int file_of(int square)
{
    return square % RANK + 1;
}

/* From 0 in a corner to 6 in the middle. */
static inline int centrality(int square)
{
    return 7 - (abs(2 * (square % RANK) - 7) + abs(2 * (square / RANK) - 7)) / 2;
}

static void survey_pawns(const struct position *position, struct pawn_files files[2])
{
    for (int file = 0; file < 10; file++) {
        files[0].count[file] = files[1].count[file] = 0;
        files[0].rearmost[file] = files[1].rearmost[file] = 7;
    }
    for (int man = 8; man < 24; man++) {
        int square = position->square_of[man];
        if (square == CAPTURED || (position->piece_on[square] & KIND) != PAWN)
            continue;
        int colour = position->piece_on[square] & BLACK;
        struct pawn_files *own = &files[colour == BLACK];
        own->count[file_of(square)]++;
        if (rank_for(colour, square) < own->rearmost[file_of(square)])
            own->rearmost[file_of(square)] = rank_for(colour, square);
    }
}

static inline int mobility(const struct position *position, int square, const int steps[4])
{
    int reach = 0;
    for (int i = 0; i < 4; i++)
        for (int to = square + steps[i]; !(to & OFF_BOARD) && position->piece_on[to] == VACANT;
             to += steps[i])
            reach++;
    return reach;
}

static inline int pawn_score(const struct pawn_files files[2], int colour, int square,
                             struct army *army)
{
    const struct pawn_files *own = &files[colour == BLACK];
    const struct pawn_files *enemy = &files[colour == WHITE];
    int file = file_of(square);
    int rank = rank_for(colour, square);
    int score = 100 + 2 * centrality(square);
    if (++army->pawns == 8) /* no file is open for the rooks */
        score -= 10;
    if (own->count[file] > 1)
        score -= 8;
    if (!own->count[file - 1] && !own->count[file + 1])
        score -= enemy->count[file] ? 12 : 20;
    else if (own->rearmost[file - 1] > rank && own->rearmost[file + 1] > rank)
        score -= 6;
    if (enemy->rearmost[file - 1] >= 7 - rank && enemy->rearmost[file] >= 7 - rank &&
        enemy->rearmost[file + 1] >= 7 - rank)
        score += 3 * rank * rank;
    return score;
}

static inline int knight_score(const struct pawn_files files[2], int colour, int square)
{
    const struct pawn_files *enemy = &files[colour == WHITE];
    int file = file_of(square);
    int rank = rank_for(colour, square);
    bool outpost =
        rank >= 3 && enemy->rearmost[file - 1] >= 7 - rank && enemy->rearmost[file + 1] >= 7 - rank;
    return 295 + 6 * centrality(square) + (outpost ? 15 : 0);
}

static inline int bishop_score(const struct position *position, int square)
{
    return 310 + 3 * mobility(position, square, diagonal_steps);
}

/* A pair counts if it covers both colours of square. */
static inline int bishop_pair_score(struct army *army, int square)
{
    if (army->bishops++ > 0)
        return (square + square / RANK + army->first_bishop + army->first_bishop / RANK) % 2 * 35;
    army->first_bishop = square;
    return 0;
}

static inline int rook_score(const struct position *position, const struct pawn_files files[2],
                             int colour, int square)
{
    int file = file_of(square);
    int score = 490 + 2 * mobility(position, square, straight_steps);
    if (!files[colour == BLACK].count[file])
        score += files[colour == WHITE].count[file] ? 8 : 18;
    if (rank_for(colour, square) == 6)
        score += 20;
    return score;
}

static inline int doubled_rook_score(struct army *army, int square)
{
    if (army->rooks++ > 0)
        return file_of(square) == file_of(army->first_rook) ? 15 : 0;
    army->first_rook = square;
    return 0;
}

static inline int queen_score(const struct position *position, int square)
{
    return 920 + mobility(position, square, straight_steps) +
           mobility(position, square, diagonal_steps);
}

static inline int king_score(const struct pawn_files files[2], int colour, int square)
{
    const struct pawn_files *own = &files[colour == BLACK];
    int score = -8 * centrality(square);
    for (int file = file_of(square) - 1; file <= file_of(square) + 1; file++)
        if (file >= 1 && file <= 8)
            score -= own->count[file] ? 4 * (own->rearmost[file] - 1) : 18;
    return score;
}

/* From White's side. */
static int evaluate(const struct position *position, struct score_cache *cache)
{
    int score;
    if (recall_score(cache, position->hash, &score))
        return score;

    struct pawn_files files[2];
    survey_pawns(position, files);
    struct army white, black;
    white.pawns = white.bishops = white.rooks = 0;
    black.pawns = black.bishops = black.rooks = 0;
    score = 0;
    for (int man = 0; man < MOST_MEN; man++) {
        int square = position->square_of[man];
        if (square == CAPTURED)
            continue;
        switch (position->piece_on[square]) {
        case WHITE + PAWN:
            score += pawn_score(files, WHITE, square, &white);
            break;
        case BLACK + PAWN:
            score -= pawn_score(files, BLACK, square, &black);
            break;
        case WHITE + KNIGHT:
            score += knight_score(files, WHITE, square);
            break;
        case BLACK + KNIGHT:
            score -= knight_score(files, BLACK, square);
            break;
        case WHITE + BISHOP:
            score += bishop_score(position, square) + bishop_pair_score(&white, square);
            break;
        case BLACK + BISHOP:
            score -= bishop_score(position, square) + bishop_pair_score(&black, square);
            break;
        case WHITE + ROOK:
            score +=
                rook_score(position, files, WHITE, square) + doubled_rook_score(&white, square);
            break;
        case BLACK + ROOK:
            score -=
                rook_score(position, files, BLACK, square) + doubled_rook_score(&black, square);
            break;
        case WHITE + QUEEN:
            score += queen_score(position, square);
            break;
        case BLACK + QUEEN:
            score -= queen_score(position, square);
            break;
        case WHITE + KING:
            score += king_score(files, WHITE, square);
            break;
        case BLACK + KING:
            score -= king_score(files, BLACK, square);
            break;
        default:
            fail("a man stands on a vacant square");
        }
    }
    /* Without pawns, a small lead seldom wins. */
    if ((score > 0 ? white.pawns : black.pawns) == 0 && abs(score) < 400)
        score /= 4;
    remember_score(cache, position->hash, score);
    return score;
}

/* From the mover's side. Past the depth limit, the mover may only capture or stand still. */
static int search(struct engine *engine, int depth, int alpha, int beta, struct move *best)
{
    struct position *position = &engine->position;
    engine->nodes++;
    if (depth <= 0) {
        int score = evaluate(position, &engine->cache) * (position->to_move == WHITE ? 1 : -1);
        if (score >= beta)
            return beta;
        if (score > alpha)
            alpha = score;
    }
    struct move moves[MOST_MOVES];
    int count = list_moves(position, moves);
    for (int i = 0; i < count && alpha < beta && (depth > 0 || moves[i].victim != VACANT); i++) {
        int score = WIN + depth;
        if ((moves[i].victim & KIND) != KING) {
            struct move reply;
            make_move(position, moves[i]);
            score = -search(engine, depth - 1, -beta, -alpha, &reply);
            unmake_move(position, moves[i]);
        }
        if (score > alpha) {
            alpha = score;
            *best = moves[i];
        }
    }
    return alpha;
}

static void play(struct engine *engine, int length, int depth, struct random *random)
{
    set_up(&engine->position);
    int score = 0;
    for (int played = -RANDOM_OPENING; played < length; played++) {
        struct move moves[MOST_MOVES];
        int count = list_moves(&engine->position, moves);
        if (count == 0 || (moves[0].victim & KIND) == KING)
            break;
        struct move move = moves[random_below(random, count)];
        if (played >= 0)
            score = search(engine, depth, -2 * WIN, 2 * WIN, &move);
        make_move(&engine->position, move);
        printf("%c%d%c%d ", 'a' + move.from % RANK, 1 + move.from / RANK, 'a' + move.to % RANK,
               1 + move.to / RANK);
    }
    printf("(%+d)\n", score);
}

int main(int argc, char **argv)
{
    int games = argument(argc, argv, 1, (struct parameter){"games", 2, 1, 100000});
    int length = argument(argc, argv, 2, (struct parameter){"half-moves", 10, 1, 1000});
    int depth = argument(argc, argv, 3, (struct parameter){"depth", 2, 1, 10});
    struct random random = seed_argument(argc, argv, 4);

    struct engine *engine = allocate(1, sizeof *engine);
    for (int game = 0; game < games; game++)
        play(engine, length, depth, &random);
    printf("%ld positions searched\n", engine->nodes);
    free(engine);
    return 0;
}
