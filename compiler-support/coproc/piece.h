/* The piece of the program that a thread stands for: a loop, or the body of a function. Values
 * cross its bounds in a frame of words. */
#pragma once

#include "compiler-support/bridge/ir.h"

struct piece {
    struct loop *region; /* a body is as a loop with no latch */
    GPtrArray *inputs;   /* the header's phis, then the values from outside */
    GPtrArray *locals;   /* addresses in variables that live only inside */
    unsigned carried;    /* how many of the inputs are phis */
    GPtrArray *exits;    /* the blocks behind it */
    unsigned first_result, words;
};

struct piece *piece_of_loop(struct analysis *analysis, LLVMBasicBlockRef header);
/* Gives the function a new entry, and a block for its return. Call it before any piece_of_loop. */
struct piece *piece_of_function(struct analysis *analysis, LLVMValueRef function);
void piece_free(struct piece *piece);

static inline bool piece_is_loop(const struct piece *piece)
{
    return piece->region->latch;
}

/* The index of the frame's trips and of the first input, among a copy's parameters. */
enum { COPY_FRAME, COPY_TRIPS, COPY_FIRST_INPUT };

/* A function that runs the region, and leaves its exit and results in the frame. A loop pauses
 * after its trips. `copies` gains the copy of each block, and `*goes_on` is the test for another
 * trip. */
LLVMValueRef piece_copy(const struct piece *piece, const char *suffix, GHashTable *copies,
                        LLVMValueRef *goes_on);
/* Loads what a copy takes as its parameter `index`. */
LLVMValueRef piece_load_parameter(const struct piece *piece, LLVMBuilderRef builder,
                                  LLVMValueRef frame, unsigned index);
/* Makes a copy load its parameters, and ignore all but the frame. */
void piece_read_parameters(const struct piece *piece, LLVMValueRef copy, LLVMValueRef frame);
LLVMValueRef piece_call(const struct piece *piece, LLVMBuilderRef builder, LLVMValueRef copy,
                        LLVMValueRef frame);
/* What an input is as the region is entered. */
LLVMValueRef piece_first_value(const struct piece *piece, unsigned input);

void piece_store_inputs(const struct piece *piece, LLVMBuilderRef builder, LLVMValueRef frame);
/* Ends the builder's block with a way to the exit that the frame names. */
void piece_leave(const struct piece *piece, LLVMBuilderRef builder, LLVMValueRef frame);
