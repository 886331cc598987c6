/* Plays a match of Reversi between two searchers that judge positions differently. Each game starts
 * with random moves, and they take turns to go first.
 *
 * Arguments: games, random moves at the start, depth, seed. */
#include "reversi_search.h"
#include "support.h"

enum { PLAYERS = 2 };

struct match {
    struct player *players[PLAYERS];
    int games, depth;
    struct board *openings;
    int *margins; /* of the first player */
    uint64_t checksum;
};

static struct board random_opening(int length, struct random *random)
{
    struct board board = opening_board();
    for (int i = 0; i < length; i++) {
        square_set moves = legal_moves(board);
        for (int skip = random_below(random, size_of(moves)); skip > 0; skip--)
            moves &= moves - 1;
        board = play(board, moves ? first_of(moves) : PASS);
    }
    return board;
}

static int play_game(struct match *match, struct board board, int turn)
{
    for (; !game_is_over(board); turn = !turn) {
        struct choice choice = choose_move(match->players[turn], board, match->depth);
        match->checksum = checksum_add(checksum_add(match->checksum, choice.move), choice.score);
        board = play(board, choice.move);
    }
    return turn == 0 ? final_margin(board) : -final_margin(board);
}

__attribute__((noinline)) static void play_match(struct match *match)
{
    for (int game = 0; game < match->games; game++)
        match->margins[game] = play_game(match, match->openings[game], game % PLAYERS);
}

int main(int argc, char **argv)
{
    static evaluator *const styles[PLAYERS] = {evaluate_strategy, evaluate_territory};
    struct match match = {0};
    match.games = argument(argc, argv, 1, (struct parameter){"games", 2, 1, 100000});
    int opening = argument(argc, argv, 2, (struct parameter){"random moves", 8, 0, 60});
    match.depth = argument(argc, argv, 3, (struct parameter){"depth", 3, 1, 20});
    struct random random = seed_argument(argc, argv, 4);

    for (int i = 0; i < PLAYERS; i++) {
        match.players[i] = allocate(1, sizeof(struct player));
        match.players[i]->evaluate = styles[i];
    }
    match.margins = allocate(match.games, sizeof *match.margins);
    match.openings = allocate(match.games, sizeof *match.openings);
    for (int game = 0; game < match.games; game++)
        match.openings[game] = random_opening(opening, &random);

    play_match(&match);

    printf("margins");
    for (int game = 0; game < match.games; game++)
        printf(" %+d", match.margins[game]);
    printf(", checksum %016" PRIx64 "\n", match.checksum);
    for (int i = 0; i < PLAYERS; i++) {
        printf("player %d: %ld nodes, %ld table hits\n", i + 1, match.players[i]->nodes,
               match.players[i]->table_hits);
        free(match.players[i]);
    }
    free(match.margins);
    free(match.openings);
    return 0;
}
