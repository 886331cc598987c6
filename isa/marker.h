/* Markers: HINT instructions whose operands lie in an ELF section. See docs/instructions.md. */
#pragma once

#include <stdint.h>

/* Of the names of variables that the compiler adds, and that --check does not compare. No C name
 * holds a dot. */
#define RUNTIME_PREFIX "spmt."

#define MARKER_SECTION ".spmt.markers"

/* Format 2 is format 1 with a struct marker_thread after the record. SpMT's markers need it. */
enum { MARKER_FORMAT = 1, MARKER_THREAD_FORMAT = 2, MARKER_BYTES = 4 };

/* A marker is `slti x0, x0, KIND`. Without a record at its address it stays an ordinary HINT. */
enum marker_kind {
    MARKER_GATE = 1,         /* branches to `target` where speculation is available */
    MARKER_REGION_BEGIN = 2, /* statistics only */
    MARKER_REGION_END = 3,
    MARKER_SPAWN = 4,     /* may start a thread at `target`, which runs a prelude up to its join */
    MARKER_JOIN = 5,      /* where that thread starts, and its predecessor ends */
    MARKER_CANCEL = 6,    /* control has left every path to the join */
    MARKER_ROI_BEGIN = 7, /* the guest's own, from spmt_roi.h; they belong to no region */
    MARKER_ROI_END = 8,
};

enum marker_scheme { SCHEME_NONE = 0, SCHEME_SPICE = 1, SCHEME_SPMT = 2, SCHEME_COPROC = 3 };

enum thread_kind { THREAD_LOOP, THREAD_INDEPENDENT, THREAD_SPECULATIVE, THREAD_KINDS };

/* A little-endian record of the section. The region's source file follows it, NUL-terminated and
 * padded with NULs to a multiple of 8 bytes. Markers with the same file, line and column belong to
 * one region. */
struct marker_record {
    uint16_t format;
    uint16_t size; /* bytes, with the file name and its padding */
    uint16_t kind;
    uint16_t scheme;
    uint32_t line;
    uint32_t column;
    uint64_t address;
    uint64_t target; /* where a gate or a spawn leads; for a region's end, its live-outs;
                      * for a join, in the same form, the registers that its thread must wait for */
};

struct marker_thread {
    uint32_t point; /* names a join, and so ties spawns and cancels to it */
    uint32_t kind;  /* of a spawn's threads */
};

/* The registers that hold a region's results, in the numbering of hart.h, from the low bits up and
 * ended by a 0. The top bit says that the list leaves none out. */
enum { MARKER_LIVE_OUT_BITS = 6, MARKER_MOST_LIVE_OUTS = 10 };
#define MARKER_ALL_LIVE_OUTS (UINT64_C(1) << 63)

static inline unsigned marker_live_out(uint64_t live_outs, unsigned index)
{
    if (index >= MARKER_MOST_LIVE_OUTS)
        return 0;
    return live_outs >> index * MARKER_LIVE_OUT_BITS & ((1 << MARKER_LIVE_OUT_BITS) - 1);
}
