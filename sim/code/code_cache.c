#include "sim/code/code_cache.h"

#include "isa/semantics.h"
#include "sim/code/block_timing.h"

/* Bundles lie in the order of their first use, above all of the guest's data. Unbundled code lies
 * there too, as it does in the program. */
#define FIRST_BUNDLE SPACE_SIZE

static void free_block(void *pointer)
{
    struct block *block = pointer;
    block_timing_free(block);
    g_free(block);
}

void code_cache_init(struct code_cache *cache, const struct address_space *space,
                     struct program *program, const struct core_model *model, unsigned cores,
                     unsigned histories)
{
    memset(cache, 0, sizeof *cache);
    cache->blocks = g_hash_table_new(g_int64_hash, g_int64_equal);
    cache->outdated = g_ptr_array_new();
    cache->old_bundles = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    cache->cores = cores;
    cache->history_mask = histories - 1;
    cache->next_bundle = FIRST_BUNDLE;
    guest_code_init(&cache->code, space, program);
    bundler_init(&cache->bundler, model);
}

void code_cache_destroy(struct code_cache *cache)
{
    code_cache_flush(cache, NULL, 0);
    g_hash_table_unref(cache->old_bundles);
    g_hash_table_unref(cache->blocks);
    g_ptr_array_unref(cache->outdated);
    g_free(cache->single);
    g_clear_pointer(&cache->entries, g_array_unref);
}

static uint8_t skip_code(enum opcode branch)
{
    static const uint8_t codes[] = {
#define ROW(...)
#define BRANCH(name, ...) [OP_##name] = OP_SKIP_##name,
#include "isa/instructions.def"
    };
    return codes[branch];
}

static bool is_float(enum opcode opcode)
{
    static const bool floats[OPCODE_COUNT] = {
#define ROW(...)
#define FLOAT(name, ...) [OP_##name] = true,
#include "isa/instructions.def"
    };
    return floats[opcode];
}

static int32_t gate_operand(const struct program *program, uint64_t pc)
{
    unsigned count, region = program_marker_at(program, pc)->region;
    return program_regions(program, &count)[region].scheme == SCHEME_COPROC ? (int32_t)region
                                                                            : SPECULATION_GATE;
}

static void lower_exit(const struct code_cache *cache, struct block *block, struct op *op,
                       const struct block_instruction *at)
{
    op->link = NULL;
    block->exit_pcs[block->ops + block->count - op] = at->pc + at->instruction.immediate;
    if (instruction_unit(&at->instruction) == UNIT_BRANCH)
        op->immediate = at->pc / 2 & cache->history_mask;
    if (op->code == OP_GATE)
        op->immediate = gate_operand(cache->code.program, at->pc);
    if (op->code == OP_JALR && op->rd == REG_SINK && is_link_register(op->rs1))
        op->code = OP_RETURN;
}

static void lower(const struct code_cache *cache, struct block *block, struct op *op,
                  const struct block_instruction *at)
{
    const struct instruction *instruction = &at->instruction;
    enum unit unit = instruction_unit(instruction);
    *op = (struct op){
        .code = instruction->opcode,
        .rd = instruction->rd,
        .rs1 = instruction->rs1,
        .rs2 = instruction->rs2,
        .rs3 = instruction->rs3,
        .immediate = instruction->immediate | instruction->csr_immediate << CSR_NUMBER_BITS,
        .site = at->pc,
    };
    if (at->predicates) {
        op->code = skip_code(instruction->opcode);
        op->immediate = at->predicates;
    } else if (unit == UNIT_BRANCH || unit == UNIT_JUMP) {
        lower_exit(cache, block, op, at);
    } else if (op->code == OP_LUI || op->code == OP_AUIPC) {
        meaning_evaluate(instruction, at->pc, 0, 0, &op->constant);
    } else if (op->code == OP_SLT && op->rd == REG_SINK) {
        op->code = OP_PROBE;
    } else if (is_float(instruction->opcode)) {
        op->immediate = instruction->rounding;
    }
}

/* A flush is the simulator's own business, so code that is translated again stays in the caches. */
static uint64_t place_bundles(struct code_cache *cache, uint64_t pc, uint64_t size)
{
    if (cache->bundler.model.is_unbundled)
        return FIRST_BUNDLE + pc;
    const struct address_range *old = g_hash_table_lookup(cache->old_bundles, GSIZE_TO_POINTER(pc));
    if (old && size <= old->size)
        return old->address;
    cache->next_bundle += size;
    return cache->next_bundle - size;
}

/* Under --roi any return may end the timed part. It is scheduled as ever, and takes its turn last.
 */
static void watch_boundaries(const struct code_cache *cache, struct block *block,
                             const struct basic_block *source)
{
    for (unsigned i = 0; i < cache->entries->len; i++)
        block->is_entry |= g_array_index(cache->entries, uint64_t, i) == block->pc;
    struct op *last = &block->ops[block->count - 1];
    if (last->code != OP_RETURN || last->rs1 != REG_RA)
        return;
    last->code = OP_WATCHED_RETURN;
    last->group = block->timing.group_count - 1;
    last->cycle = block->cycles - 1;
    last->site = source->at[block->count - 1].pc;
}

static struct block *build_block(struct code_cache *cache, const struct basic_block *source,
                                 bool timed)
{
    uint64_t pc = source->at[0].pc;
    struct block *block = g_malloc0(sizeof *block + (source->count + 1) * sizeof(struct op) +
                                    cache->cores * sizeof *block->fetched);
    block->pc = pc;
    block->end = source->end;
    block->count = source->count;
    block->fetched = (uint64_t *)&block->ops[source->count + 1];
    for (unsigned i = 0; i < source->count; i++)
        lower(cache, block, &block->ops[i], &source->at[i]);
    block->ops[source->count].code = OP_FALL_THROUGH;
    block->exit_pcs[0] = source->end;

    if (timed) {
        struct schedule schedule;
        schedule_block(&schedule, source, &cache->bundler);
        block_timing_build(block, &schedule, &cache->bundler.model);
        block->registers = register_use_of(source);
        block->bundle_address = place_bundles(cache, pc, block->timing.fetch_bytes);
    }
    if (cache->entries)
        watch_boundaries(cache, block, source);
    return block;
}

static __attribute__((noinline)) struct block *translate(struct code_cache *cache, uint64_t pc)
{
    struct basic_block source;
    basic_block_read(&source, &cache->code.reader, &cache->bundler.model, pc);
    return build_block(cache, &source, cache->cores > 0);
}

struct block *code_cache_single(struct code_cache *cache, uint64_t pc)
{
    const struct code_reader *reader = &cache->code.reader;
    struct instruction instruction = reader->instruction_at(reader->context, pc);
    struct basic_block source = {
        1, pc + instruction.length, {{.instruction = instruction, .pc = pc}}};
    g_free(cache->single);
    return cache->single = build_block(cache, &source, false);
}

struct block *code_cache_block(struct code_cache *cache, uint64_t pc)
{
    struct block *block = code_cache_recent(cache, pc);
    if (block)
        return block;
    block = g_hash_table_lookup(cache->blocks, &pc);
    if (!block) {
        block = translate(cache, pc);
        g_hash_table_insert(cache->blocks, &block->pc, block);
    }
    cache->jumps[pc / 2 % JUMP_CACHE_ENTRIES].pc = pc;
    cache->jumps[pc / 2 % JUMP_CACHE_ENTRIES].block = block;
    return block;
}

static void count_slots(struct slot_counts *counts, const struct block *block)
{
    counts->bundles += block->runs * block->timing.bundles;
    counts->operations += block->runs * block->timing.operations;
}

static void unlink_exits(struct block *block)
{
    for (struct op *op = block->ops; op <= &block->ops[block->count]; op++) {
        if (op->code == OP_FALL_THROUGH || op->code == OP_JAL || op->code == OP_GATE ||
            (op->code < OPCODE_COUNT && instruction_rows[op->code].unit == UNIT_BRANCH))
            op->link = NULL;
    }
}

static void outdate(struct code_cache *cache, struct block *block)
{
    struct address_range bundles = {block->bundle_address, block->timing.fetch_bytes};
    g_hash_table_insert(cache->old_bundles, GSIZE_TO_POINTER(block->pc),
                        g_memdup2(&bundles, sizeof bundles));
    g_ptr_array_add(cache->outdated, block);
}

void code_cache_flush(struct code_cache *cache, struct block *const *running, unsigned count)
{
    GHashTableIter blocks;
    g_hash_table_iter_init(&blocks, cache->blocks);
    for (void *block; g_hash_table_iter_next(&blocks, NULL, &block);)
        outdate(cache, block);
    g_hash_table_remove_all(cache->blocks);
    memset(cache->jumps, 0, sizeof cache->jumps);
    guest_code_forget(&cache->code);

    for (unsigned i = cache->outdated->len; i-- > 0;) {
        struct block *block = cache->outdated->pdata[i];
        bool is_running = false;
        for (unsigned core = 0; core < count; core++)
            is_running |= running[core] == block;
        if (is_running) {
            unlink_exits(block);
        } else {
            count_slots(&cache->flushed, block);
            free_block(g_ptr_array_remove_index_fast(cache->outdated, i));
        }
    }
}

struct slot_counts code_cache_slots_issued(const struct code_cache *cache)
{
    struct slot_counts counts = cache->flushed;
    GHashTableIter blocks;
    g_hash_table_iter_init(&blocks, cache->blocks);
    for (void *block; g_hash_table_iter_next(&blocks, NULL, &block);)
        count_slots(&counts, block);
    for (unsigned i = 0; i < cache->outdated->len; i++)
        count_slots(&counts, cache->outdated->pdata[i]);
    return counts;
}
