/* Two opinions of a Reversi position, each from the point of view of the side to move. */
#pragma once

#include "reversi_board.h"

/* No opinion reaches WON, the score of a game that is known to be won. */
enum { WON = 20000 };

typedef int evaluator(struct board board);

/* Weighs mobility, frontier, stable discs, corners, edges and parity by the stage of the game. */
int evaluate_strategy(struct board board);

/* Weighs the squares held, and mobility. */
int evaluate_territory(struct board board);

/* What holding each square is usually worth. */
extern const signed char square_worth[SQUARES];
