/* Reads the marker table, and holds each record against the code that it describes. */
#include "sim/process/image.h"

#include <stdlib.h>
#include <string.h>

enum { SLTI_X0_X0 = 0x2013, IMMEDIATE_SHIFT = 20, RECORD_ALIGNMENT = 8 };

static int compare_markers(const void *a, const void *b)
{
    return compare_numbers(((const struct marker *)a)->address,
                           ((const struct marker *)b)->address);
}

static bool holds_hint(const struct program *program, const struct marker *marker)
{
    uint32_t word;
    const struct segment *code = program_code_at(program, marker->address, sizeof word);
    return code && marker->address % 2 == 0 &&
           program_read(program, code->file_offset + marker->address - code->address, &word,
                        sizeof word) &&
           word == (SLTI_X0_X0 | (uint32_t)marker->kind << IMMEDIATE_SHIFT);
}

/* `known` maps a source location to its region's index plus one. */
static unsigned region_of(struct program *program, GHashTable *known,
                          const struct marker_record *record, const char *file)
{
    char *location = g_strdup_printf("%u:%u:%s", record->line, record->column, file);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(known, location));
    if (!number) {
        struct region region = {
            .source = {.file = g_string_chunk_insert_const(program->strings, file),
                       .line = record->line},
            .column = record->column,
        };
        number = g_array_append_val(program->regions, region)->len;
    }
    g_hash_table_insert(known, location, GUINT_TO_POINTER(number));
    if (record->scheme != SCHEME_NONE)
        g_array_index(program->regions, struct region, number - 1).scheme = record->scheme;
    return number - 1;
}

static bool add_marker(struct program *program, GHashTable *known,
                       const struct marker_record *record, struct marker_thread thread,
                       const char *file, GError **error)
{
    if (record->address == 0) /* the linker discarded its code */
        return true;
    bool of_thread = record->kind >= MARKER_SPAWN && record->kind <= MARKER_CANCEL;
    bool leads = record->kind == MARKER_GATE || record->kind == MARKER_SPAWN;
    if (record->kind < MARKER_GATE || record->kind > MARKER_ROI_END ||
        record->scheme > SCHEME_COPROC || thread.kind >= THREAD_KINDS ||
        of_thread != (record->format == MARKER_THREAD_FORMAT))
        return program_refuse(program, error,
                              "bad marker table: unknown kind %u or scheme %u at 0x%" PRIx64,
                              record->kind, record->scheme, record->address);
    struct marker marker = {
        .kind = record->kind,
        .address = record->address + program->bias,
        .target = leads ? record->target + program->bias : 0,
        .live_outs =
            record->kind == MARKER_REGION_END || record->kind == MARKER_JOIN ? record->target : 0,
        .point = thread.point,
        .thread_kind = thread.kind,
    };
    if (!holds_hint(program, &marker))
        return program_refuse(program, error,
                              "bad marker table: no marker instruction of kind %u at 0x%" PRIx64,
                              record->kind, record->address);
    if (leads && (marker.target % 2 || !program_code_at(program, marker.target, 2)))
        return program_refuse(program, error,
                              "bad marker table: the %s at 0x%" PRIx64 " leads outside the code",
                              of_thread ? "spawn" : "gate", record->address);
    if (marker.kind < MARKER_ROI_BEGIN)
        marker.region = region_of(program, known, record, file);
    g_array_append_val(program->markers, marker);
    return true;
}

static bool read_records(struct program *program, GHashTable *known, const char *bytes, size_t size,
                         GError **error)
{
    struct marker_record record;
    for (size_t at = 0; at < size; at += record.size) {
        record = (struct marker_record){0};
        memcpy(&record, bytes + at, MIN(sizeof record, size - at));
        if (record.format > MARKER_THREAD_FORMAT)
            return program_refuse(program, error,
                                  "its marker table has format %u, but this simulator reads only "
                                  "formats up to %u; rebuild it with the matching spmtcc",
                                  record.format, MARKER_THREAD_FORMAT);
        struct marker_thread thread = {0};
        size_t name = sizeof record + (record.format == MARKER_THREAD_FORMAT ? sizeof thread : 0);
        if (record.format < MARKER_FORMAT || record.size <= name || record.size > size - at ||
            record.size % RECORD_ALIGNMENT || bytes[at + record.size - 1] != '\0')
            return program_refuse(program, error, "bad marker table: malformed record at byte %zu",
                                  at);
        memcpy(&thread, bytes + at + sizeof record, name - sizeof record);
        if (!add_marker(program, known, &record, thread, bytes + at + name, error))
            return false;
    }
    return true;
}

/* A linker that folds identical functions leaves several records at one address. The first wins. */
static void drop_repeats(GArray *markers)
{
    struct marker *all = (struct marker *)markers->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < markers->len; i++)
        if (kept == 0 || all[i].address != all[kept - 1].address)
            all[kept++] = all[i];
    g_array_set_size(markers, kept);
}

bool program_read_markers(struct program *program, GError **error)
{
    size_t names;
    if (elf_getshdrstrndx(program->elf, &names) < 0)
        return program_refuse(program, error, "has malformed section headers: %s", elf_errmsg(-1));
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const char *name = header ? elf_strptr(program->elf, names, header->sh_name) : NULL;
        if (!name)
            return program_refuse(program, error, "has malformed section headers: %s",
                                  elf_errmsg(-1));
        if (strcmp(name, MARKER_SECTION) != 0 || header->sh_size == 0)
            continue;
        const Elf_Data *data = elf_rawdata(section, NULL);
        if (!data || !data->d_buf)
            return program_refuse(program, error, "bad marker table: it is not in the file");
        if (!read_records(program, known, data->d_buf, data->d_size, error))
            return false;
    }
    g_array_sort(program->markers, compare_markers);
    drop_repeats(program->markers);
    return true;
}

const struct marker *program_markers(const struct program *program, unsigned *count)
{
    *count = program->markers->len;
    return (const struct marker *)program->markers->data;
}

const struct marker *program_marker_at(const struct program *program, uint64_t address)
{
    struct marker key = {.address = address};
    if (program->markers->len == 0)
        return NULL;
    return bsearch(&key, program->markers->data, program->markers->len, sizeof key,
                   compare_markers);
}

bool program_has_marker(const struct program *program, enum marker_kind kind)
{
    for (unsigned i = 0; i < program->markers->len; i++)
        if (g_array_index(program->markers, struct marker, i).kind == kind)
            return true;
    return false;
}

const struct region *program_regions(const struct program *program, unsigned *count)
{
    *count = program->regions->len;
    return (const struct region *)program->regions->data;
}
