/* How often a function's blocks run and its branches go each way. Unlike the facts that they come
 * from, the odds follow a branch when its block is split. */
#pragma once

#include "compiler-support/dependence/facts.h"

struct odds;

struct odds *odds_new(const struct facts *facts, LLVMValueRef function);
void odds_free(struct odds *odds);

/* Runs for each call of the function, or `otherwise` for a new block. */
double odds_frequency(const struct odds *odds, LLVMBasicBlockRef block, double otherwise);
/* The share of the block's runs that take a successor; 1 for a new branch. */
double odds_probability(const struct odds *odds, LLVMBasicBlockRef block, unsigned successor);
/* The same, but an edge that leaves a loop has its share of the loop's invocations. */
double odds_importance(const struct odds *odds, LLVMBasicBlockRef block, unsigned successor);

/* In machine instructions, with all of a call. */
double odds_length(const struct odds *odds, LLVMValueRef instruction);

typedef struct odds Odds;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Odds, odds_free)
