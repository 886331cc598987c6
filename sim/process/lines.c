/* Finds source lines in DWARF. libdw's own search by address needs .debug_aranges, which clang
 * does not write, so the units' ranges are indexed here. */
#include "sim/process/image.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

struct unit_range {
    uint64_t start, end; /* link-time addresses */
    Dwarf_Die unit;
};

static int compare_ranges(const void *a, const void *b)
{
    return compare_numbers(((const struct unit_range *)a)->start,
                           ((const struct unit_range *)b)->start);
}

static int locate_in_range(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const struct unit_range *range = element;
    return (address >= range->end) - (address < range->start);
}

static void index_units(struct program *program)
{
    program->unit_ranges = g_array_new(FALSE, FALSE, sizeof(struct unit_range));
    program->dwarf = dwarf_begin_elf(program->elf, DWARF_C_READ, NULL);
    struct unit_range range;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(program->dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;) {
        Dwarf_Addr base;
        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0;)
            /* Functions that the linker discarded keep ranges, but outside the code. */
            if (range.start && range.start < range.end &&
                program_code_at(program, range.start + program->bias, range.end - range.start))
                g_array_append_val(program->unit_ranges, range);
    }
    g_array_sort(program->unit_ranges, compare_ranges);
}

/* Relative to the folder of the compilation; of a file outside it, only the name. */
static const char *portable_name(Dwarf_Die *unit, const char *path)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (folder && folder[0] && g_str_has_prefix(path, folder) && path[strlen(folder)] == '/')
        path += strlen(folder) + 1;
    while (g_str_has_prefix(path, "./"))
        path += 2;
    return path[0] == '/' ? strrchr(path, '/') + 1 : path;
}

/* `address` is a link-time one. */
static struct unit_range *range_at(struct program *program, uint64_t address)
{
    if (!program->unit_ranges)
        index_units(program);
    if (program->unit_ranges->len == 0)
        return NULL;
    return bsearch(&address, program->unit_ranges->data, program->unit_ranges->len,
                   sizeof(struct unit_range), locate_in_range);
}

/* dwarf_getscopes would lose a function that was inlined from another unit. */
const char *program_source_function(struct program *program, uint64_t address)
{
    const struct function_symbol *symbol = program_function_at(program, address);
    const char *name = symbol ? symbol->name : NULL;
    address -= program->bias;
    struct unit_range *range = range_at(program, address);
    Dwarf_Die scope;
    for (bool found = range && dwarf_child(&range->unit, &scope) == 0; found;) {
        bool inside = dwarf_haspc(&scope, address) > 0;
        if (inside && dwarf_tag(&scope) == DW_TAG_inlined_subroutine && dwarf_diename(&scope))
            name = dwarf_diename(&scope);
        found = (inside ? dwarf_child(&scope, &scope) : dwarf_siblingof(&scope, &scope)) == 0;
    }
    return name;
}

struct source_line program_source_line(struct program *program, uint64_t address)
{
    address -= program->bias;
    struct unit_range *range = range_at(program, address);
    /* Line 0 marks code merged from several lines; the nearest line before it is the best guide. */
    while (range && address >= range->start) {
        Dwarf_Line *row = dwarf_getsrc_die(&range->unit, address);
        const char *path = dwarf_linesrc(row, NULL, NULL);
        int line, column = 0;
        if (!path || dwarf_lineno(row, &line) < 0 || dwarf_lineaddr(row, &address) < 0)
            break;
        dwarf_linecol(row, &column);
        if (line > 0)
            return (struct source_line){portable_name(&range->unit, path), line, column};
        if (address-- == 0)
            break;
    }
    return (struct source_line){0};
}
