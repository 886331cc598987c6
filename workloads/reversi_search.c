#include "reversi_search.h"

#include <limits.h>

enum { UNBEATABLE = WON + SQUARES + 1, ENDING_LOOKAHEAD = 3, DEEP_ENOUGH_TO_ORDER = 3 };
enum { AT_LEAST = 1, AT_MOST = 2, EXACT = AT_LEAST | AT_MOST };

struct move_list {
    int count;
    struct candidate {
        int move, promise;
    } candidates[SQUARES];
};

static int final_score(struct board board)
{
    int margin = final_margin(board);
    return margin > 0 ? margin + WON : margin < 0 ? margin - WON : 0;
}

static bool settles(const struct table_entry *entry, int depth, int alpha, int beta)
{
    if (entry->depth < depth)
        return false;
    return entry->bound == EXACT || (entry->bound == AT_LEAST && entry->score >= beta) ||
           (entry->bound == AT_MOST && entry->score <= alpha);
}

/* A deeper result is kept, unless it is from the search for an earlier move. */
static void remember(struct table_entry *slot, struct table_entry entry)
{
    if (slot->age != entry.age || slot->depth <= entry.depth)
        *slot = entry;
}

static void list_moves(const struct player *player, struct board board, square_set moves,
                       int favourite, int depth, struct move_list *list)
{
    list->count = 0;
    for (; moves; moves &= moves - 1) {
        int move = first_of(moves);
        int promise = player->history[move] + 4 * square_worth[move];
        if (move == favourite)
            promise = INT_MAX;
        else if (depth >= DEEP_ENOUGH_TO_ORDER)
            promise -= 60 * size_of(legal_moves(play(board, move)));
        list->candidates[list->count++] = (struct candidate){move, promise};
    }
}

/* Most nodes are cut off after a move or two, so the rest are never put in order. */
static int take_most_promising(struct move_list *list)
{
    int best = 0;
    for (int i = 1; i < list->count; i++)
        if (list->candidates[i].promise > list->candidates[best].promise)
            best = i;
    int move = list->candidates[best].move;
    list->candidates[best] = list->candidates[--list->count];
    return move;
}

/* Moves after the first are tried with a null window, and again in full if they prove better. */
static struct choice search(struct player *player, struct board board, int depth, int alpha,
                            int beta)
{
    player->nodes++;
    if (!empty_squares(board))
        return (struct choice){PASS, final_score(board)};
    if (depth == 0)
        return (struct choice){PASS, player->evaluate(board)};

    uint64_t hash = board_hash(board);
    struct table_entry *entry = &player->table[hash % TABLE_ENTRIES];
    int favourite = PASS;
    if (entry->hash == hash) {
        player->table_hits++;
        if (settles(entry, depth, alpha, beta))
            return (struct choice){entry->move, entry->score};
        favourite = entry->move;
    }

    square_set moves = legal_moves(board);
    if (!moves) {
        if (!legal_moves(passed(board)))
            return (struct choice){PASS, final_score(board)};
        return (struct choice){PASS, -search(player, passed(board), depth, -beta, -alpha).score};
    }

    struct move_list list;
    list_moves(player, board, moves, favourite, depth, &list);
    struct choice best = {PASS, -UNBEATABLE};
    int bound = AT_MOST;
    while (list.count > 0) {
        int move = take_most_promising(&list);
        struct board next = play(board, move);
        int ceiling = best.move == PASS ? beta : alpha + 1;
        int score = -search(player, next, depth - 1, -ceiling, -alpha).score;
        if (score >= ceiling && score < beta)
            score = -search(player, next, depth - 1, -beta, -alpha).score;
        if (score > best.score)
            best = (struct choice){move, score};
        if (score >= beta) {
            player->history[move] += depth * depth;
            bound = AT_LEAST;
            break;
        }
        if (score > alpha) {
            alpha = score;
            bound = EXACT;
        }
    }
    remember(entry, (struct table_entry){hash, best.score, depth, bound, best.move, player->age});
    return best;
}

struct choice choose_move(struct player *player, struct board board, int depth)
{
    player->age++;
    for (int square = 0; square < SQUARES; square++)
        player->history[square] /= 4;

    int empties = size_of(empty_squares(board));
    if (empties <= depth + ENDING_LOOKAHEAD)
        depth = empties;
    for (int shallower = 1; shallower < depth; shallower++)
        search(player, board, shallower, -UNBEATABLE, UNBEATABLE);
    return search(player, board, depth, -UNBEATABLE, UNBEATABLE);
}
