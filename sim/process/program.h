/* A static RV64 ELF executable: its segments, symbols, source lines and markers. */
#pragma once

#include "isa/marker.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct program;

struct function_symbol {
    const char *name;
    uint64_t address;
    uint64_t size;
};

struct address_range {
    uint64_t address;
    uint64_t size;
};

struct source_line {
    const char *file; /* without the folder it was compiled in; NULL when unknown */
    unsigned line, column;
};

/* What the compiler has said of a coprocessor thread, as in struct coproc_facts; 0 if nothing. */
struct thread_facts {
    unsigned first_line, last_line;
    unsigned code_share, break_even;
};

/* The code between the begin and end markers of one source location. */
struct region {
    struct source_line source;
    unsigned column;
    enum marker_scheme scheme;
    struct thread_facts facts;
};

struct marker {
    enum marker_kind kind;
    unsigned region; /* index into program_regions */
    uint64_t address;
    uint64_t target;    /* of a gate or a spawn */
    uint64_t live_outs; /* of a region's end, or a join's late registers; for marker_live_out */
    uint32_t point;     /* of a spawn, join or cancel */
    enum thread_kind thread_kind;
};

/* Refuses, naming the cause, whatever cannot be run. Strings live as long as the program. */
struct program *program_open(const char *path, GError **error);
void program_close(struct program *program);

/* NULL when there is none. */
const struct function_symbol *program_function_at(struct program *program, uint64_t address);
const struct function_symbol *program_function_named(struct program *program, const char *name);
/* In order of address. */
const struct marker *program_markers(const struct program *program, unsigned *count);
const struct marker *program_marker_at(const struct program *program, uint64_t address);

bool program_has_marker(const struct program *program, enum marker_kind kind);

/* The address of every function that the source calls `name`. The caller frees the array. */
GArray *program_function_entries(struct program *program, const char *name);
/* The address_range of each variable whose name starts with `prefix`. The caller frees the array.
 */
GArray *program_objects_named(struct program *program, const char *prefix);
/* The bytes of a section; NULL if there is none, or if it has none in the file. */
const void *program_section(struct program *program, const char *name, size_t *size);

/* The innermost function that was inlined there, or else the symbol; NULL if there is neither. */
const char *program_source_function(struct program *program, uint64_t address);
struct source_line program_source_line(struct program *program, uint64_t address);
const struct region *program_regions(const struct program *program, unsigned *count);
