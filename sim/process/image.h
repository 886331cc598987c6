/* What the parts of the program reader share, and what the loader needs of them. */
#pragma once

#include "sim/process/program.h"

#include <elfutils/libdw.h>
#include <inttypes.h>
#include <libelf.h>

/* Segments and mappings lie between these. Above are the stack's guard gap and the stack. */
#define LOWEST_MAPPING UINT64_C(0x1000)
#define MAPPING_CEILING (UINT64_C(250) << 30)

struct segment {
    uint64_t address;
    uint64_t size;
    uint64_t file_offset;
    uint64_t file_size;
    unsigned permissions; /* page_flags */
};

/* Every address here is a run-time one: `bias` has been added. */
struct program {
    char *path;
    int descriptor;
    uint64_t file_size;
    Elf *elf;
    uint64_t bias; /* where a position-independent program is put */
    uint64_t entry;
    uint64_t headers_address;
    unsigned header_count;
    bool executable_stack;
    GArray *segments; /* by address */

    GArray *markers; /* by address */
    GArray *regions;
    GStringChunk *strings;

    /* Read at first use, as most runs need none of them. */
    GArray *functions;
    GArray *unit_ranges;
    Dwarf *dwarf;
};

/* Sets `error` to the program's path and the cause, and returns false. */
bool program_refuse(const struct program *program, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* False if the file ends first. */
bool program_read(const struct program *program, uint64_t offset, void *to, uint64_t size);

/* The executable segment whose file bytes hold the whole range, or NULL. */
const struct segment *program_code_at(const struct program *program, uint64_t address,
                                      uint64_t size);

bool program_read_markers(struct program *program, GError **error);
/* After the markers. */
bool program_read_thread_facts(struct program *program, GError **error);

static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}
