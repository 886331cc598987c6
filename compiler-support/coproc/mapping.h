/* A thread's memory mapping. Each access derives from a root, a pointer that is known at launch,
 * and goes to a window: the part of that root's set which lies in local memory. Pointers keep their
 * values in main memory, and only an access is translated. */
#pragma once

#include "compiler-support/coproc/ranges.h"
#include "compiler-support/runtime/launch.h"

enum { MOST_ROOTS = 4 }; /* of one access */

struct root {
    LLVMValueRef value; /* known at launch, or a load of a scalar pointer that the thread moves */
    uint64_t object_bytes;       /* if it is a global of known size */
    const struct base *base;     /* NULL if training did not see it */
    bool is_trained, is_written; /* by the blocks that training reached */
};

struct window {
    struct root *root;
    struct interval bytes;          /* from the root; for a guess, where its accesses start */
    const struct expression *start; /* of its first access, if it is neither constant nor a guess */
    unsigned access;                /* of enum coproc_access */
    bool is_guess, is_scalar, is_guarded, holds_pin;
    struct window *kin; /* on the way to the first of those that may be the same memory */

    /* As the thread sees them. The last three are for guards, and `brim` for a cursor's. */
    uint64_t local_address; /* 0 unless it is the same in every launch */
    LLVMValueRef distance, begin, length, brim;
};

struct access {
    LLVMValueRef instruction;
    unsigned operand;
    LLVMValueRef length; /* an i64 */
    bool is_write, is_untrained, needs_guard;
    unsigned count; /* 0 for the thread's own variables */
    struct root *roots[MOST_ROOTS];
    struct window *windows[MOST_ROOTS];
    struct offsets exactly; /* what it can touch, if that is constant and needs no guard */
};

struct mapping {
    struct thread *thread;
    struct ranges *ranges;
    GPtrArray *roots, *windows;
    GArray *accesses; /* those of a block are together, and in order */
};

static inline struct access *mapping_access(const struct mapping *mapping, guint index)
{
    return &g_array_index(mapping->accesses, struct access, index);
}

static inline LLVMValueRef access_pointer(const struct access *access)
{
    return LLVMGetOperand(access->instruction, access->operand);
}

static inline struct window *window_family(struct window *window)
{
    while (window->kin)
        window = window->kin;
    return window;
}

/* What training saw through the root, or NULL. */
static inline const struct extent *root_extent(const struct mapping *mapping,
                                               const struct root *root)
{
    const struct extent *extent =
        root->base ? &mapping->thread->trace->table.extents[root->base->index] : NULL;
    return extent && extent->activations ? extent : NULL;
}

/* The steps, in order. Each of the first two may decline the thread. */
bool roots_find(struct mapping *mapping);
bool windows_choose(struct mapping *mapping);
/* Ends the thread's `measure`, and fills its plans. */
void windows_place(struct mapping *mapping);
void guards_insert(struct mapping *mapping);

/* The bytes of a guessed window, and in `*brim` the offset past which its cursor should pause. */
struct interval reach_guess(const struct mapping *mapping, const struct window *window,
                            LLVMValueRef *brim);
/* Whether the mapping table for the present history has the window; NULL if all tables do. */
LLVMValueRef reach_is_mapped(const struct mapping *mapping, const struct window *window);
/* Sets the thread's estimates of bytes. */
void footprint_estimate(const struct mapping *mapping);
/* Whether it moves on with the trips of the loop that is cut into launches. */
bool window_moves(const struct mapping *mapping, const struct window *window);
