/* Reads what the compiler has said of the coprocessor's threads into their regions. */
#include "isa/coprocessor.h"
#include "sim/process/image.h"

#include <string.h>

static void merge(struct thread_facts *facts, const struct coproc_facts *record)
{
    facts->first_line =
        facts->first_line ? MIN(facts->first_line, record->first_line) : record->first_line;
    facts->last_line = MAX(facts->last_line, record->last_line);
    facts->code_share = MIN((uint64_t)facts->code_share + record->code_share, COPROC_MILLION);
    facts->break_even = MAX(facts->break_even, record->break_even);
}

/* A record has no region if the linker has discarded its code. */
static void add_facts(struct program *program, const struct coproc_facts *record, const char *file)
{
    for (unsigned i = 0; i < program->regions->len; i++) {
        struct region *region = &g_array_index(program->regions, struct region, i);
        if (region->source.line == record->line && region->column == record->column &&
            strcmp(region->source.file, file) == 0)
            merge(&region->facts, record);
    }
}

bool program_read_thread_facts(struct program *program, GError **error)
{
    size_t size = 0;
    const char *bytes = program_section(program, COPROC_FACTS_SECTION, &size);
    struct coproc_facts record;
    for (size_t at = 0; bytes && at < size; at += record.size) {
        record = (struct coproc_facts){0};
        memcpy(&record, bytes + at, MIN(sizeof record, size - at));
        if (record.format != COPROC_FACTS_FORMAT)
            return program_refuse(program, error,
                                  "its table of coprocessor threads has format %u, but this "
                                  "simulator reads only %u; rebuild it with the matching spmtcc",
                                  record.format, COPROC_FACTS_FORMAT);
        if (record.size <= sizeof record || record.size > size - at ||
            bytes[at + record.size - 1] != '\0')
            return program_refuse(program, error,
                                  "bad table of coprocessor threads: malformed record at byte %zu",
                                  at);
        add_facts(program, &record, bytes + at + sizeof record);
    }
    return true;
}
