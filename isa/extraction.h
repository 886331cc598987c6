/* The terms of thread extraction that the compiler and the simulator share.
 * docs/coprocessor-extraction.md describes them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum set_kind { SET_FOREIGN, SET_GLOBAL, SET_STACK, SET_HEAP, SET_KINDS };
enum content_type { CONTENT_VALUE = 1, CONTENT_ADDRESS = 2 };
enum access_mode { MODE_READ = 1, MODE_WRITE = 2 };

enum base_kind {
    BASE_PRIVATE, /* stands for the variables of the thread's own calls, and has no extent */
    BASE_STRAY,   /* stands for the addresses that no other base leads to, and has no extent */
    BASE_LIVE_IN,
    BASE_GLOBAL,
    BASE_SCALAR_POINTER,
    BASE_KINDS
};

enum { MOST_BASES = 64, MOST_SHAPES = 32 };

/* The bytes from `least` up to `end`, which is one past the greatest. */
struct offsets {
    int64_t least, end;
};

static inline bool offsets_are_empty(struct offsets offsets)
{
    return offsets.least >= offsets.end;
}

static inline uint64_t offsets_span(struct offsets offsets)
{
    return offsets_are_empty(offsets) ? 0 : (uint64_t)offsets.end - (uint64_t)offsets.least;
}

static inline void offsets_include(struct offsets *offsets, struct offsets more)
{
    if (offsets_are_empty(*offsets)) {
        *offsets = more;
    } else if (!offsets_are_empty(more)) {
        offsets->least = more.least < offsets->least ? more.least : offsets->least;
        offsets->end = more.end > offsets->end ? more.end : offsets->end;
    }
}

struct abstract_memory_set;

/* What single activations touched through one base. Offsets are from its value at the entry. */
struct extent {
    uint64_t activations; /* that touched anything; if 0, the rest is empty */
    struct offsets touched, read_first, written; /* read_first: before the activation wrote it */
    struct offsets block; /* the part of the base's memory block that was there every time */
    uint64_t most_bytes;  /* from the least to the greatest offset of one activation */
    uint64_t bytes, bytes_in, bytes_out; /* the spans of the three, summed over activations */
    /* Of the greatest address so far in an activation: the most by which one trip raised it, and
     * the furthest that an access fell below it. A function's activation is one trip. */
    uint64_t advance, lag;
    const struct abstract_memory_set *set; /* NULL if there were several */
};

static inline void extent_include(struct extent *extent, const struct extent *more)
{
    if (!more->activations)
        return;
    if (!extent->activations) {
        *extent = *more;
        return;
    }
    extent->activations += more->activations;
    offsets_include(&extent->touched, more->touched);
    offsets_include(&extent->read_first, more->read_first);
    offsets_include(&extent->written, more->written);
    extent->block.least = MAX(extent->block.least, more->block.least);
    extent->block.end = MIN(extent->block.end, more->block.end);
    extent->most_bytes = MAX(extent->most_bytes, more->most_bytes);
    extent->advance = MAX(extent->advance, more->advance);
    extent->lag = MAX(extent->lag, more->lag);
    extent->bytes += more->bytes;
    extent->bytes_in += more->bytes_in;
    extent->bytes_out += more->bytes_out;
    if (extent->set != more->set)
        extent->set = NULL;
}

/* JSON: the format, a checksum, and a row of five numbers for each site. */
#define SITE_SECTION ".spmt.sites"

enum { SITE_FORMAT = 1, NO_SITE = -1, SEVERAL_SITES = -2 };

/* A site that has a probe sends PROBE_SITE, with its own number in place of a block's.
 *
 *                  probe's value   owner       origin             number
 *   SITE_SCOPE     none                                           its first block
 *   SITE_LIVE_IN   the pointer     its scope   around the loop    which argument
 *   SITE_LENGTH    the bytes of the next site whose number is 0
 *   SITE_ACCESS    the address     its scope   of the address     bytes
 *   SITE_CALL      none            its scope
 *   SITE_ARGUMENT  no probe        its call    of the pointer     which argument
 *   SITE_RETURN    none            its scope
 *   SITE_BRANCH    the condition
 *   SITE_KEY       no probe                                       the block
 *   SITE_GLOBAL    the address                                    bytes
 *   SITE_VARIABLE  the address                                    bytes
 *   SITE_ALLOCATE  the address
 *   SITE_FREE      the address
 *
 * An origin is the live-in, global, variable or load of a pointer from which a pointer derives. */
enum site_kind {
    SITE_SCOPE,
    SITE_LIVE_IN,
    SITE_LENGTH,
    SITE_ACCESS,
    SITE_CALL,
    SITE_ARGUMENT,
    SITE_RETURN,
    SITE_BRANCH,
    SITE_KEY,
    SITE_GLOBAL,
    SITE_VARIABLE,
    SITE_ALLOCATE,
    SITE_FREE,
    SITE_KINDS
};

/* The flags of an access also have its access_mode. */
enum site_flag {
    SITE_MOVES_VALUE = 1 << 2,
    SITE_MOVES_ADDRESS = 1 << 3,
    SITE_IS_LOOP = 1 << 4,        /* a scope, or a key that heads one */
    SITE_WRAPS_ALLOCATE = 1 << 5, /* a function that returns a new block */
    SITE_WRAPS_FREE = 1 << 6,     /* one that frees its argument */
    SITE_IS_HISTORY = 1 << 7,     /* a call that may be a bit of a history */
};

struct site {
    enum site_kind kind;
    int32_t owner, origin;
    uint32_t flags;
    uint64_t number;
};
