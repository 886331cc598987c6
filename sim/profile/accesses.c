/* Finds the memory dependences between the segments of sampled invocations, and counts the lines
 * that they use. Every access also goes to the flows. */
#include "mem/bytes.h"
#include "sim/profile/records.h"

static guint hash_dependence(const void *pointer)
{
    const struct dependence_key *key = pointer;
    return (key->load.pc * 31 + key->store.pc * 17 + key->load.block * 7 + key->header) / 2;
}

static bool same_site(struct access_site a, struct access_site b)
{
    return a.pc == b.pc && a.block == b.block;
}

static gboolean same_dependence(const void *a, const void *b)
{
    const struct dependence_key *first = a, *second = b;
    return same_site(first->store, second->store) && same_site(first->load, second->load) &&
           first->header == second->header && first->is_system_call == second->is_system_call;
}

GHashTable *accesses_new_dependences(void)
{
    return g_hash_table_new_full(hash_dependence, same_dependence, g_free, NULL);
}

static void count_dependence(struct profiler *profiler, struct dependence_key key, bool is_near)
{
    struct dependence **recent = &profiler->recent[hash_dependence(&key) % RECENT_DEPENDENCES];
    if (!*recent || !same_dependence(*recent, &key)) {
        *recent = g_hash_table_lookup(profiler->dependences, &key);
        if (!*recent) {
            *recent = g_memdup2(&(struct dependence){.key = key}, sizeof **recent);
            g_hash_table_add(profiler->dependences, *recent);
        }
    }
    (*recent)->reads++;
    (*recent)->near_reads += is_near;
}

static struct loop_record *sampled_loop(const struct profiler *profiler, guint level)
{
    return profiler->sampled->pdata[level];
}

/* A chunk has a stack of its own for what it calls, and a register for each reduction. */
static bool is_private(const struct profiler *profiler, const struct analyzer *analyzer,
                       uint64_t address)
{
    bool found =
        address < analyzer->stack_pointer && address >= profiler->chip->cores[0].hart.reg[REG_SP];
    for (unsigned i = 0; i < analyzer->reduction_count; i++)
        found |= analyzer->reductions[i] == address;
    return found;
}

/* Only the innermost invocation that had begun before the store can carry the dependence. */
static void check_read(struct profiler *profiler, const struct shadow_cell *cell, uint64_t address,
                       uint32_t pc)
{
    guint level = profiler->sampled->len - 1;
    while (sampled_loop(profiler, level)->analyzer->first_tick > cell->changed.tick)
        level--;
    const struct loop_record *loop = sampled_loop(profiler, level);
    struct analyzer *analyzer = loop->analyzer;
    if (cell->written.tick >= analyzer->segment_tick || is_private(profiler, analyzer, address))
        return;
    unsigned distance = segments_depend(&analyzer->present->segments, cell->changed.tick);
    struct dependence_key key = {cell->site, {pc, profiler->block}, loop->header, false};
    count_dependence(profiler, key, distance == 1);
}

static bool is_shared(const struct analyzer *analyzer, const struct shadow_line *line)
{
    const struct invocation *previous = analyzer->previous;
    return analyzer->follows
               ? line->touched > previous->last_tick && line->written >= previous->first_tick
               : line->written != 0;
}

static void touch_line(struct profiler *profiler, struct shadow_line *line)
{
    for (guint level = profiler->sampled->len; level-- > 0;) {
        struct analyzer *analyzer = sampled_loop(profiler, level)->analyzer;
        if (line->touched >= analyzer->segment_tick)
            break;
        analyzer->line_visits++;
        if (line->touched >= analyzer->first_tick)
            break;
        analyzer->lines++;
        analyzer->shared_lines += is_shared(analyzer, line);
    }
    line->touched = profiler->tick;
}

static void write_line(struct profiler *profiler, struct shadow_line *line)
{
    for (guint level = profiler->sampled->len; level-- > 0;) {
        struct analyzer *analyzer = sampled_loop(profiler, level)->analyzer;
        if (line->written >= analyzer->first_tick)
            break;
        analyzer->written_lines++;
    }
    line->written = profiler->tick;
}

static bool crosses_pages(uint64_t address, unsigned size)
{
    return address % SPACE_PAGE_SIZE + size > SPACE_PAGE_SIZE;
}

/* Instrumented code reaches its variables through other registers, so this is a spill or a saved
 * register: no part of the source's data flow. */
static bool is_spill(const struct op *op)
{
    return op->rs1 == REG_SP;
}

static uint64_t time_of(const struct profiler *profiler, const struct op *op)
{
    const struct core *core = &profiler->chip->cores[0];
    return core->counts.executed + (op - core->block->ops) - profiler->probe_instructions;
}

static struct flow_access access_at(const struct profiler *profiler, uint64_t time, uint32_t pc)
{
    return (struct flow_access){.time = time,
                                .site = {pc, profiler->block},
                                .stack_pointer = profiler->chip->cores[0].hart.reg[REG_SP]};
}

/* A value depends on the last change to any of its bytes. */
static void follow_flows(struct profiler *profiler, const struct op *op, struct shadow_page *page,
                         uint64_t address, unsigned size)
{
    struct flow_access load = access_at(profiler, time_of(profiler, op), op->site);
    load.address = address;
    load.value = bytes_read(profiler->chip->space.base + address, size);
    const struct shadow_cell *latest = shadow_cell_at(page, address + size - 1), *end = latest;
    for (const struct shadow_cell *cell = shadow_cell_at(page, address); cell < end; cell++)
        latest = cell->changed.time > latest->changed.time ? cell : latest;
    if (latest->changed.time)
        flows_load(&profiler->scopes.flows, &load, latest);
}

void accesses_load(void *context, const struct op *op, uint64_t address, unsigned size)
{
    struct profiler *profiler = context;
    if (is_spill(op))
        return;
    if (G_UNLIKELY(crosses_pages(address, size))) {
        for (unsigned i = 0; i < size; i++)
            accesses_load(context, op, address + i, 1);
        return;
    }
    struct shadow_page *page = shadow_page_at(&profiler->shadow, address);
    struct shadow_line *line = shadow_line_at(page, address);
    if (line->touched != profiler->tick)
        touch_line(profiler, line);
    if (!page->cells)
        return;
    if (flows_want_load(&profiler->scopes.flows, time_of(profiler, op)))
        follow_flows(profiler, op, page, address, size);
    if (!profiler->sampled->len)
        return;
    uint32_t too_old = sampled_loop(profiler, 0)->analyzer->first_tick - 1;
    const struct shadow_cell *last = shadow_cell_at(page, address + size - 1);
    uint32_t checked = 0;
    for (const struct shadow_cell *cell = shadow_cell_at(page, address); cell <= last; cell++) {
        if (cell->changed.tick > too_old && cell->changed.tick != checked &&
            cell->written.tick != profiler->tick) {
            check_read(profiler, cell, address, op->site);
            checked = cell->changed.tick;
        }
    }
}

void accesses_store(void *context, const struct op *op, uint64_t address, unsigned size,
                    uint64_t value)
{
    struct profiler *profiler = context;
    if (is_spill(op))
        return;
    if (G_UNLIKELY(crosses_pages(address, size))) {
        for (unsigned i = 0; i < size; i++)
            accesses_store(context, op, address + i, 1, value >> 8 * i);
        return;
    }
    struct shadow_page *page = shadow_page_at(&profiler->shadow, address);
    struct shadow_line *line = shadow_line_at(page, address);
    if (line->written != profiler->tick) {
        touch_line(profiler, line);
        write_line(profiler, line);
    }
    uint64_t flipped = value ^ bytes_read(profiler->chip->space.base + address, size);
    shadow_store(page, address, size, flipped,
                 (struct moment){profiler->tick, time_of(profiler, op)},
                 (struct access_site){op->site, profiler->block});
}

/* A system call waits until its thread is the oldest. */
void accesses_trap(void *context, struct core *core, const struct trap *trap)
{
    struct profiler *profiler = context;
    for (guint level = 0; trap->kind == TRAP_SYSTEM_CALL && level < profiler->sampled->len;
         level++) {
        const struct loop_record *loop = sampled_loop(profiler, level);
        struct access_site site = {trap->pc, profiler->block};
        segments_serialise(&loop->analyzer->present->segments);
        count_dependence(profiler, (struct dependence_key){site, site, loop->header, true}, true);
    }
    struct flow_access call = access_at(
        profiler, core_instructions_so_far(core) - profiler->probe_instructions, trap->pc);
    if (trap->kind == TRAP_SYSTEM_CALL)
        flows_wait(&profiler->scopes.flows, &call);
    chip_enter_process(profiler->chip, core, trap);
}
