#include "sim/spmt/thread.h"

/* From each point to its join. */
static GHashTable *index_joins(const struct marker *markers, unsigned count)
{
    GHashTable *joins = g_hash_table_new(NULL, NULL);
    for (const struct marker *marker = markers; marker < markers + count; marker++) {
        if (marker->kind == MARKER_JOIN)
            g_hash_table_insert(joins, GUINT_TO_POINTER(marker->point), (void *)marker);
    }
    return joins;
}

static uint64_t late_registers(const struct marker *join)
{
    uint64_t late = 0;
    for (unsigned i = 0; join && marker_live_out(join->live_outs, i); i++)
        late |= UINT64_C(1) << marker_live_out(join->live_outs, i);
    return late & ~(UINT64_C(1) << REG_SP);
}

static unsigned list_spawns(struct spmt *spmt)
{
    unsigned marker_count;
    const struct marker *markers = program_markers(spmt->chip->program, &marker_count);
    g_autoptr(GHashTable) joins = index_joins(markers, marker_count);
    GArray *spawns = g_array_new(false, false, sizeof(struct spawn));
    spmt->spawn_of_marker = g_new(unsigned, marker_count);
    for (unsigned i = 0; i < marker_count; i++) {
        struct spawn spawn = {.counts.marker = &markers[i]};
        spmt->spawn_of_marker[i] = spawns->len;
        if (markers[i].kind != MARKER_SPAWN)
            continue;
        spawn.history.late =
            late_registers(g_hash_table_lookup(joins, GUINT_TO_POINTER(markers[i].point)));
        g_array_append_val(spawns, spawn);
    }
    spmt->spawn_count = spawns->len;
    spmt->spawns = (struct spawn *)g_array_free(spawns, false);
    return spmt->spawn_count;
}

static void make_threads(struct spmt *spmt)
{
    struct chip *chip = spmt->chip;
    unsigned count = chip->config.spmt_threads;
    spmt->threads = g_new0(struct spmt_thread, count);
    for (unsigned id = 0; id < count; id++) {
        struct spmt_thread *thread = &spmt->threads[id];
        thread->tls = &chip->tls.threads[id];
        thread->place.versions = &thread->tls->versions;
        thread->live_ins.start = thread->tls->checkpoint.reg;
        thread->ledger.entries = g_new(struct ledger_entry, chip->config.cores);
        thread->region_marks = g_array_new(false, false, sizeof(struct region_mark));
    }
    spmt->free = UINT64_MAX >> (64 - count) & ~UINT64_C(1);

    struct spmt_thread *first = &spmt->threads[0];
    sequence_init(&spmt->sequence, &first->place);
    first->state = THREAD_RUNNING;
    first->core = &chip->cores[0];
    first->core->spmt = first;
    ledger_open(&first->ledger, first->core);
}

struct spmt *spmt_new(struct chip *chip)
{
    if (!chip->speculates || chip->config.cores == 1)
        return NULL;
    struct spmt *spmt = g_new0(struct spmt, 1);
    spmt->chip = chip;
    if (!list_spawns(spmt)) {
        spmt_free(spmt);
        return NULL;
    }
    make_threads(spmt);
    value_predictor_init(&spmt->values, chip->config.spmt_value_entries);
    throttle_init(&spmt->throttle, chip->config.spmt_throttle_entries);
    return spmt;
}

void spmt_free(struct spmt *spmt)
{
    if (!spmt)
        return;
    for (unsigned id = 0; spmt->threads && id < spmt->chip->config.spmt_threads; id++) {
        g_free(spmt->threads[id].ledger.entries);
        g_array_unref(spmt->threads[id].region_marks);
    }
    value_predictor_destroy(&spmt->values);
    throttle_destroy(&spmt->throttle);
    g_free(spmt->threads);
    g_free(spmt->spawns);
    g_free(spmt->spawn_of_marker);
    g_free(spmt);
}

const struct spmt_counts *spmt_counts(const struct spmt *spmt)
{
    return &spmt->counts;
}

unsigned spmt_spawn_count(const struct spmt *spmt)
{
    return spmt->spawn_count;
}

const struct spawn_counts *spmt_spawn_counts(const struct spmt *spmt, unsigned index)
{
    return &spmt->spawns[index].counts;
}

uint64_t spmt_instructions(const struct spmt *spmt)
{
    return thread_position(spmt, thread_at(spmt->sequence.oldest));
}
