#include "sim/extraction/tracer.h"
#include "sim/profile/records.h"

/* The number of blocks in the table's functions, or 0 if it is not as spmtcc writes it. */
static uint32_t count_blocks(json_t *table, json_t **functions)
{
    int format = 0;
    if (json_unpack(table, "{si so}", "format", &format, "functions", functions) ||
        format != PROBE_FORMAT)
        return 0;
    uint32_t total = 0;
    for (size_t i = 0; i < json_array_size(*functions); i++) {
        const char *hash, *name;
        json_int_t blocks = 0;
        if (json_unpack(json_array_get(*functions, i), "{ss ss sI}", "hash", &hash, "name", &name,
                        "blocks", &blocks) ||
            blocks < 1 || blocks > PROBE_MAX_BLOCKS - total)
            return 0;
        total += blocks;
    }
    return total;
}

struct profiler *profiler_attach(struct chip *chip, GError **error)
{
    size_t size = 0;
    const char *text = program_section(chip->program, PROBE_SECTION, &size);
    if (!text)
        return NULL;
    json_auto_t *table = json_loadb(text, size, 0, NULL);
    json_t *functions = NULL;
    uint32_t block_count = count_blocks(table, &functions);
    if (!block_count) {
        g_set_error(error, g_quark_from_static_string("profiler"), 0,
                    "the program's table of probes is damaged, or not of format %d; build it again "
                    "with spmtcc --profile-generate",
                    PROBE_FORMAT);
        return NULL;
    }
    struct profiler *profiler = g_new0(struct profiler, 1);
    profiler->chip = chip;
    profiler->functions = json_incref(functions);
    profiler->blocks = g_new0(struct block_record, block_count);
    profiler->block_count = block_count;
    profiler->activations = g_array_new(false, false, sizeof(struct activation));
    profiler->open_loops = g_ptr_array_new();
    profiler->sampled = g_ptr_array_new();
    profiler->random = g_rand_new_with_seed(1);
    profiler->tick = 1;
    profiler->dependences = accesses_new_dependences();
    profiler->numbers_steps = json_is_true(json_object_get(table, "steps"));
    for (size_t i = 0, block = 0; i < json_array_size(functions); i++) {
        profiler->blocks[block].is_entry = true;
        block += json_integer_value(json_object_get(json_array_get(functions, i), "blocks"));
    }
    edges_init(&profiler->edges);
    scopes_init(&profiler->scopes);
    if (!tracer_attach(profiler, error)) {
        g_free(profiler_finish(profiler));
        return NULL;
    }
    chip_watch(chip,
               (struct watcher){.context = profiler,
                                .load = accesses_load,
                                .store = accesses_store,
                                .probe = profiler->tracer ? tracer_handle_probe : probes_handle,
                                .trap = accesses_trap});
    return profiler;
}

static void block_record_destroy(struct block_record *record)
{
    g_clear_pointer(&record->calls, g_array_unref);
    g_free(record->scope);
    if (!record->loop)
        return;
    g_array_unref(record->loop->nestings);
    g_free(record->loop->analyzer);
    g_free(record->loop);
}

char *profiler_finish(struct profiler *profiler)
{
    char *text = writer_text(profiler, probes_finish(profiler));
    chip_watch(profiler->chip, (struct watcher){0});
    for (uint32_t block = 0; block < profiler->block_count; block++)
        block_record_destroy(&profiler->blocks[block]);
    g_free(profiler->blocks);
    json_decref(profiler->functions);
    g_array_unref(profiler->activations);
    g_ptr_array_unref(profiler->open_loops);
    g_ptr_array_unref(profiler->sampled);
    g_rand_free(profiler->random);
    shadow_destroy(&profiler->shadow);
    g_hash_table_unref(profiler->dependences);
    edges_destroy(&profiler->edges);
    scopes_destroy(&profiler->scopes);
    g_clear_pointer(&profiler->tracer, tracer_free);
    g_free(profiler);
    return text;
}
