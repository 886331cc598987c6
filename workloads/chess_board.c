#include "chess_board.h"

static const int knight_steps[8] = {2 * RANK + 1,  2 * RANK - 1,  RANK + 2,  RANK - 2,
                                    -2 * RANK + 1, -2 * RANK - 1, -RANK + 2, -RANK - 2};

static uint64_t hash_of(int piece, int square)
{
    uint64_t hash = (piece * SQUARES + square) * UINT64_C(0x9e3779b97f4a7c15);
    return hash * (hash >> 31 | 1);
}

static void place(struct position *position, int man, int piece, int square)
{
    position->piece_on[square] = piece;
    position->man_on[square] = man;
    position->square_of[man] = square;
    position->hash ^= hash_of(piece, square);
}

/* Returns the man who stood there. */
static int lift(struct position *position, int square)
{
    position->hash ^= hash_of(position->piece_on[square], square);
    position->piece_on[square] = VACANT;
    position->square_of[position->man_on[square]] = CAPTURED;
    return position->man_on[square];
}

void set_up(struct position *position)
{
    static const int back_rank[8] = {ROOK, KNIGHT, BISHOP, QUEEN, KING, BISHOP, KNIGHT, ROOK};
    *position = (struct position){.to_move = WHITE};
    for (int file = 0; file < 8; file++) {
        place(position, file, WHITE + back_rank[file], file);
        place(position, 8 + file, WHITE + PAWN, RANK + file);
        place(position, 16 + file, BLACK + PAWN, 6 * RANK + file);
        place(position, 24 + file, BLACK + back_rank[file], 7 * RANK + file);
    }
}

struct move_list {
    const struct position *position;
    struct move *moves;
    int count;
};

static void add_move(struct move_list *list, int from, int to)
{
    const struct position *position = list->position;
    struct move move = {from, to, position->piece_on[from], position->piece_on[to],
                        position->man_on[to]};
    int slot = list->count++;
    for (; slot > 0 && (list->moves[slot - 1].victim & KIND) < (move.victim & KIND); slot--)
        list->moves[slot] = list->moves[slot - 1];
    list->moves[slot] = move;
}

static bool holds_enemy(const struct position *position, int square)
{
    int piece = position->piece_on[square];
    return piece != VACANT && (piece & BLACK) != position->to_move;
}

static void add_pawn_moves(struct move_list *list, int from)
{
    const struct position *position = list->position;
    int step = forward(position->to_move);
    if (position->piece_on[from + step] == VACANT) {
        add_move(list, from, from + step);
        if (rank_for(position->to_move, from) == 1 && position->piece_on[from + 2 * step] == VACANT)
            add_move(list, from, from + 2 * step);
    }
    for (int to = from + step - 1; to <= from + step + 1; to += 2)
        if (!(to & OFF_BOARD) && holds_enemy(position, to))
            add_move(list, from, to);
}

static void add_steps(struct move_list *list, int from, const int *steps, int count, bool slides)
{
    for (int i = 0; i < count; i++) {
        for (int to = from + steps[i]; !(to & OFF_BOARD); to += steps[i]) {
            bool vacant = list->position->piece_on[to] == VACANT;
            if (vacant || holds_enemy(list->position, to))
                add_move(list, from, to);
            if (!vacant || !slides)
                break;
        }
    }
}

int list_moves(const struct position *position, struct move moves[MOST_MOVES])
{
    struct move_list list = {position, moves, 0};
    int first = position->to_move == WHITE ? 0 : MOST_MEN / 2;
    for (int man = first; man < first + MOST_MEN / 2; man++) {
        int from = position->square_of[man];
        if (from == CAPTURED)
            continue;
        int kind = position->piece_on[from] & KIND;
        if (kind == PAWN)
            add_pawn_moves(&list, from);
        if (kind == KNIGHT)
            add_steps(&list, from, knight_steps, 8, false);
        if (kind == BISHOP || kind >= QUEEN)
            add_steps(&list, from, diagonal_steps, 4, kind != KING);
        if (kind >= ROOK)
            add_steps(&list, from, straight_steps, 4, kind != KING);
    }
    return list.count;
}

void make_move(struct position *position, struct move move)
{
    int colour = position->to_move;
    bool promotes = move.piece == colour + PAWN && rank_for(colour, move.to) == 7;
    if (move.victim != VACANT)
        lift(position, move.to);
    place(position, lift(position, move.from), promotes ? colour + QUEEN : move.piece, move.to);
    position->to_move ^= BLACK;
}

void unmake_move(struct position *position, struct move move)
{
    place(position, lift(position, move.to), move.piece, move.from);
    if (move.victim != VACANT)
        place(position, move.victim_man, move.victim, move.to);
    position->to_move ^= BLACK;
}

bool recall_score(const struct score_cache *cache, uint64_t hash, int *score)
{
    if (cache->entries[hash % CACHE_ENTRIES].hash != hash)
        return false;
    *score = cache->entries[hash % CACHE_ENTRIES].score;
    return true;
}

void remember_score(struct score_cache *cache, uint64_t hash, int score)
{
    cache->entries[hash % CACHE_ENTRIES].hash = hash;
    cache->entries[hash % CACHE_ENTRIES].score = score;
}
