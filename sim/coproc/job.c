#include "sim/coproc/job.h"

#include "sim/core/chip.h"

static bool is_well_formed(const struct coproc_descriptor *descriptor)
{
    return descriptor->format == COPROC_DESCRIPTOR_FORMAT && !descriptor->reserved &&
           descriptor->segment_count <= COPROC_MOST_SEGMENTS &&
           MAX(descriptor->integers_in, descriptor->floats_in) <= COPROC_MOST_REGISTERS &&
           MAX(descriptor->integers_out, descriptor->floats_out) <= COPROC_MOST_REGISTERS &&
           descriptor->code_begin <= descriptor->entry &&
           descriptor->entry < descriptor->code_end &&
           (descriptor->code_begin | descriptor->entry | descriptor->code_end) % 2 == 0;
}

static uint64_t local_end(const struct coproc_segment *segment)
{
    return segment->local_address + segment->bytes;
}

static enum coproc_cause check_segment(struct job *job, const struct chip *chip,
                                       const struct coproc_segment *segment)
{
    uint64_t room = chip->config.coproc_local_memory;
    if ((segment->access & ~COPROC_RUNTIME) > (COPROC_COPY_IN | COPROC_SCRATCH))
        return COPROC_DESCRIPTOR;
    if (segment->bytes > room || local_end(segment) > room)
        return COPROC_CAPACITY;
    for (const struct coproc_segment *other = job->segments; other < segment; other++) {
        if (other->local_address < local_end(segment) && segment->local_address < local_end(other))
            return COPROC_DESCRIPTOR;
    }
    job->segments_end = MAX(job->segments_end, local_end(segment));
    return COPROC_DONE;
}

/* An empty segment's other fields mean nothing. */
static void drop_empty_segments(struct job *job)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < job->descriptor.segment_count; i++) {
        if (job->segments[i].bytes)
            job->segments[kept++] = job->segments[i];
    }
    job->descriptor.segment_count = kept;
}

static bool fetch(const struct chip *chip, uint64_t address, void *to, uint64_t size,
                  struct dma *dma)
{
    if (!address_space_read(&chip->space, address, to, size))
        return false;
    dma_add_memory(dma, address, size);
    return true;
}

enum coproc_cause job_read(struct job *job, const struct chip *chip, uint64_t address,
                           struct dma *dma)
{
    struct coproc_descriptor *descriptor = &job->descriptor;
    if (!fetch(chip, address, descriptor, sizeof *descriptor, dma) || !is_well_formed(descriptor) ||
        !fetch(chip, address + sizeof *descriptor, job->segments,
               descriptor->segment_count * sizeof *job->segments, dma))
        return COPROC_DESCRIPTOR;
    drop_empty_segments(job);
    job->segments_end = 0;
    for (unsigned i = 0; i < descriptor->segment_count; i++) {
        enum coproc_cause cause = check_segment(job, chip, &job->segments[i]);
        if (cause != COPROC_DONE)
            return cause;
    }
    uint64_t free = chip->config.coproc_local_memory - job->segments_end;
    job->stack_bytes = descriptor->stack_bytes ? descriptor->stack_bytes : free;
    return job->stack_bytes > free ? COPROC_CAPACITY : COPROC_DONE;
}

static void copy_in(const struct coproc_segment *segment, const struct chip *chip,
                    struct local_memory *local, struct dma *dma)
{
    unsigned state = segment->access & (COPROC_WRITABLE | COPROC_SCRATCH) ? BYTE_WRITABLE : 0;
    for (uint64_t offset = 0, part; offset < segment->bytes; offset += part) {
        uint64_t from = segment->main_address + offset, to = segment->local_address + offset;
        part = MIN(segment->bytes - offset, SPACE_PAGE_SIZE - from % SPACE_PAGE_SIZE);
        bool is_copied =
            segment->access & COPROC_COPY_IN && fetch(chip, from, local->bytes + to, part, dma);
        local_memory_mark(local, to, part, is_copied ? state | BYTE_DEFINED : state);
    }
}

void job_copy_in(const struct job *job, const struct chip *chip, struct local_memory *local,
                 struct dma *dma)
{
    for (unsigned i = 0; i < job->descriptor.segment_count; i++)
        copy_in(&job->segments[i], chip, local, dma);
    local_memory_mark(local, local->size - job->stack_bytes, job->stack_bytes, BYTE_WRITABLE);
}

/* Walks over the runs of bytes that have to be copied back. */
struct written_run {
    unsigned segment;
    uint64_t offset, bytes;
    uint64_t main_address, local_address;
};

static bool next_run(const struct job *job, const struct local_memory *local,
                     struct written_run *run)
{
    run->offset += run->bytes;
    for (; run->segment < job->descriptor.segment_count; run->segment++, run->offset = 0) {
        const struct coproc_segment *segment = &job->segments[run->segment];
        if (!(segment->access & COPROC_WRITABLE))
            continue;
        run->local_address = segment->local_address + run->offset;
        run->bytes = local_memory_next_written(local, &run->local_address, local_end(segment));
        run->offset = run->local_address - segment->local_address;
        run->main_address = segment->main_address + run->offset;
        if (run->bytes)
            return true;
    }
    return false;
}

static void write_back(struct chip *chip, uint64_t address, const uint8_t *bytes, uint64_t size)
{
    memcpy(chip->space.base + address, bytes, size);
    if (chip->tls.store.live)
        version_store_written(&chip->tls.store, address, size, VIOLATION_STORE,
                              chip->main->op->site);
}

static void report_commit(const struct watcher *watcher, uint64_t address, uint64_t size)
{
    for (uint64_t end = address + size, part; address < end; address += part) {
        unsigned offset = address % GRANULE_BYTES;
        part = MIN(end - address, GRANULE_BYTES - offset);
        watcher->commit(watcher->context, address - offset,
                        UINT64_MAX >> (GRANULE_BYTES - part) << offset);
    }
}

enum coproc_cause job_copy_out(const struct job *job, struct chip *chip,
                               const struct local_memory *local, struct dma *dma)
{
    for (struct written_run run = {0}; next_run(job, local, &run);) {
        if (!address_space_allows(&chip->space, run.main_address, run.bytes, PAGE_WRITE))
            return COPROC_MAIN_MEMORY;
    }
    for (struct written_run run = {0}; next_run(job, local, &run);) {
        write_back(chip, run.main_address, local->bytes + run.local_address, run.bytes);
        dma_add_memory(dma, run.main_address, run.bytes);
        if (chip->watcher.commit && !(job->segments[run.segment].access & COPROC_RUNTIME))
            report_commit(&chip->watcher, run.main_address, run.bytes);
    }
    return COPROC_DONE;
}

uint64_t job_close(const struct job *job, struct local_memory *local)
{
    uint64_t deepest = local->size - job->stack_bytes;
    uint64_t used =
        local_memory_next_written(local, &deepest, local->size) ? local->size - deepest : 0;
    local_memory_mark(local, local->size - job->stack_bytes, job->stack_bytes, BYTE_CLOSED);
    for (unsigned i = 0; i < job->descriptor.segment_count; i++) {
        const struct coproc_segment *segment = &job->segments[i];
        local_memory_mark(local, segment->local_address, segment->bytes, BYTE_CLOSED);
        used += segment->bytes;
    }
    return used;
}
