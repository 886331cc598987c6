#include "sim/process/journal.h"

#include "sim/process/call_pointers.h"
#include "sim/process/calls.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* What a file starts with. A pipe, whose ends are one executable, has no need of it. */
static const char FILE_HEADER[] = "spmtsim journal, format 1\n";

/* In the stream, a call is this, then each of its writes with its bytes. */
struct entry {
    uint64_t number;
    int64_t result;
    uint64_t output_bytes;
    uint64_t slept; /* nanoseconds */
    uint32_t is_output;
    uint32_t writes;
};

struct recorded_write {
    int64_t pointer; /* NO_POINTER for an absolute address, as in a mapping */
    uint64_t offset;
    uint64_t size;
};

struct journal {
    FILE *stream;
    bool replays, diverged;
    bool has_next; /* `next` has been read, and not its writes */
    struct entry next;
    GChecksum *digests[OUTPUT_KINDS];
    struct call_pointers pointers;
    GArray *writes; /* of the call being recorded */
    space_observer *observer;
    void *observer_context;
};

struct journal *journal_new(FILE *stream, bool replays)
{
    struct journal *journal = g_new0(struct journal, 1);
    journal->stream = stream;
    journal->replays = replays;
    journal->writes = g_array_new(false, false, sizeof(struct buffer));
    for (int kind = 0; kind < OUTPUT_KINDS; kind++)
        journal->digests[kind] = g_checksum_new(G_CHECKSUM_MD5);
    return journal;
}

struct journal *journal_open(const char *path, bool replays, GError **error)
{
    FILE *stream = fopen(path, replays ? "re" : "we");
    if (!stream) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot open %s: %s", path,
                    g_strerror(errno));
        return NULL;
    }
    char header[sizeof FILE_HEADER];
    if (!replays) {
        fputs(FILE_HEADER, stream);
    } else if (!fgets(header, sizeof header, stream) || strcmp(header, FILE_HEADER) != 0) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "%s was not written by --record of this version of spmtsim", path);
        fclose(stream);
        return NULL;
    }
    return journal_new(stream, replays);
}

bool journal_flush(struct journal *journal)
{
    return fflush(journal->stream) == 0 && !ferror(journal->stream);
}

void journal_free(struct journal *journal)
{
    fclose(journal->stream);
    g_array_unref(journal->writes);
    for (int kind = 0; kind < OUTPUT_KINDS; kind++)
        g_checksum_free(journal->digests[kind]);
    g_free(journal);
}

bool journal_has_diverged(const struct journal *journal)
{
    return journal->diverged;
}

const char *journal_digest(struct journal *journal, enum output_kind kind)
{
    return g_checksum_get_string(journal->digests[kind]);
}

static void add_to_digest(void *digest, const uint8_t *bytes, uint64_t size)
{
    g_checksum_update(digest, bytes, (gssize)size);
}

static struct entry describe_call(struct journal *journal, const struct process *process)
{
    const struct hart *hart = process->hart;
    struct entry entry = {.number = hart->reg[REG_A7], .is_output = call_is_output(hart)};
    int descriptor = (int)hart->reg[REG_A0];
    enum output_kind kind = descriptor == STDOUT_FILENO   ? OUTPUT_STANDARD
                            : descriptor == STDERR_FILENO ? OUTPUT_ERROR
                                                          : OUTPUT_FILES;
    if (entry.is_output)
        entry.output_bytes =
            call_output(hart, process->space, add_to_digest, journal->digests[kind]);
    call_pointers_find(&journal->pointers, hart, process->space);
    if (entry.number == CALL_mmap)
        journal->pointers.count = 0;
    return entry;
}

/* Recording */

static void note_write(void *context, enum space_change change, uint64_t address, uint64_t size)
{
    struct journal *journal = context;
    GArray *writes = journal->writes;
    if (change == SPACE_WRITTEN) {
        struct buffer *last =
            writes->len ? &g_array_index(writes, struct buffer, writes->len - 1) : NULL;
        if (last && last->address + last->size == address &&
            journal->pointers.count <= CALL_ARGUMENTS)
            last->size += size;
        else
            g_array_append_vals(writes, &(struct buffer){address, size}, 1);
    }
    if (journal->observer)
        journal->observer(journal->observer_context, change, address, size);
}

/* If the other process has ended, nobody needs what cannot be written. */
static int64_t record(struct journal *journal, struct process *process, system_call *handler,
                      const uint64_t *argument)
{
    struct address_space *space = process->space;
    struct entry entry = describe_call(journal, process);
    journal->observer = space->observer;
    journal->observer_context = space->observer_context;
    space->observer = note_write;
    space->observer_context = journal;
    uint64_t slept = process->clock.slept;
    entry.result = handler(process, argument);
    entry.slept = process->clock.slept - slept;
    space->observer = journal->observer;
    space->observer_context = journal->observer_context;

    entry.writes = journal->writes->len;
    fwrite(&entry, sizeof entry, 1, journal->stream);
    for (unsigned i = 0; i < entry.writes; i++) {
        struct buffer buffer = g_array_index(journal->writes, struct buffer, i);
        int pointer =
            entry.is_output ? NO_POINTER : call_pointers_index(&journal->pointers, buffer.address);
        uint64_t origin = pointer == NO_POINTER ? 0 : journal->pointers.at[pointer];
        fwrite(&(struct recorded_write){pointer, buffer.address - origin, buffer.size},
               sizeof(struct recorded_write), 1, journal->stream);
        fwrite(space->base + buffer.address, 1, buffer.size, journal->stream);
    }
    fflush(journal->stream);
    g_array_set_size(journal->writes, 0);
    return entry.result;
}

/* Replaying */

static const struct entry *peek(struct journal *journal)
{
    if (!journal->has_next)
        journal->has_next = fread(&journal->next, sizeof journal->next, 1, journal->stream) == 1;
    return journal->has_next ? &journal->next : NULL;
}

static bool replay_writes(struct journal *journal, struct address_space *space)
{
    journal->has_next = false;
    for (unsigned i = 0; i < journal->next.writes; i++) {
        struct recorded_write write;
        if (fread(&write, sizeof write, 1, journal->stream) != 1 || write.pointer < NO_POINTER ||
            write.pointer >= (int64_t)journal->pointers.count)
            return false;
        uint64_t address =
            write.offset + (write.pointer == NO_POINTER ? 0 : journal->pointers.at[write.pointer]);
        if (!address_space_allows(space, address, write.size, PAGE_MAPPED) ||
            fread(space->base + address, 1, write.size, journal->stream) != write.size)
            return false;
        address_space_written(space, address, write.size);
    }
    return true;
}

static int64_t diverge(struct journal *journal, struct process *process)
{
    journal->diverged = true;
    process->status = (struct process_status){PROCESS_KILLED, SIGKILL};
    return -EIO;
}

/* The file's bytes come as writes, into plain memory at the same address. */
static bool map_in_place_of_file(struct process *process, const uint64_t *argument, int64_t address)
{
    const uint64_t plain[] = {
        argument[0], argument[1], argument[2], argument[3] | MAP_ANONYMOUS, 0, 0};
    return address < 0 || sys_mmap(process, plain) == address;
}

static int64_t replay(struct journal *journal, struct process *process, const uint64_t *argument)
{
    struct entry call = describe_call(journal, process);
    const struct entry *recorded = peek(journal);
    if (call.is_output && !(recorded && recorded->is_output))
        return (int64_t)call.output_bytes;
    for (; !call.is_output && recorded && recorded->is_output; recorded = peek(journal)) {
        if (!replay_writes(journal, process->space))
            return diverge(journal, process);
    }
    if (!recorded || (!call.is_output && recorded->number != call.number) ||
        (call.number == CALL_mmap && !map_in_place_of_file(process, argument, recorded->result)) ||
        !replay_writes(journal, process->space))
        return diverge(journal, process);
    process->clock.slept = time_add(process->clock.slept, recorded->slept);
    return recorded->output_bytes == call.output_bytes ? recorded->result
                                                       : (int64_t)call.output_bytes;
}

int64_t journal_call(struct process *process, system_call *handler, const uint64_t *argument)
{
    struct journal *journal = process->journal;
    if (process->hart->reg[REG_A7] == CALL_mmap && (argument[3] & MAP_ANONYMOUS))
        return handler(process, argument);
    return journal->replays ? replay(journal, process, argument)
                            : record(journal, process, handler, argument);
}
