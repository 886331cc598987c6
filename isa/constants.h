/* Finds registers that hold a constant, as a compiler would have known. Compilers build a loop's
 * constants before the loop, so this follows the control flow of a whole function. Only timing
 * depends on the answer. */
#pragma once

#include "isa/basic_block.h"

struct flow_graph;

/* Decodes the code from `start` up to `end`. */
struct flow_graph *flow_graph_new(const struct code_reader *code, uint64_t start, uint64_t end);
void flow_graph_free(struct flow_graph *graph);

/* Whether every path to `pc` leaves the same constant in `reg`. */
bool flow_graph_constant(struct flow_graph *graph, uint64_t pc, unsigned reg, uint64_t *value);
