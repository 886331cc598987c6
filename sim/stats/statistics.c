#include "sim/stats/statistics.h"

#include "sim/coproc/coprocessor.h"
#include "sim/stats/coprocessor_threads.h"
#include "sim/stats/fields.h"
#include "sim/stats/spawns.h"

#include <sys/resource.h>

static void add_private_caches(json_t *object, const struct core *core)
{
    const struct private_cache_counts *caches = &core->caches.counts;
    json_object_set_new(object, "l1i", json_pack("{sI}", "misses", (json_int_t)caches->l1i_misses));
    json_object_set_new(object, "l1d",
                        pair("loads", core->counts.loads, "load_misses", caches->l1d_load_misses));
    json_t *l2 = pair("reads", caches->l2_reads, "read_misses", caches->l2_read_misses);
    set_count(l2, "writes", core->counts.stores);
    set_count(l2, "write_misses", caches->l2_write_misses);
    set_count(l2, "invalidations", caches->invalidations);
    json_object_set_new(object, "l2", l2);
}

static void add_shared_l1(json_t *object, const struct core_counts *counts)
{
    json_t *l1d = pair("loads", counts->loads, "load_misses", counts->shared_l1_misses);
    set_count(l1d, "stores", counts->stores);
    json_object_set_new(object, "l1d", l1d);
}

static json_t *core_statistics(const struct core *core)
{
    const struct core_counts *counts = &core->counts;
    json_t *stack = json_object();
#define USE(use, name, ...) set_count(stack, name, counts->cycles[USE_##use]);
#include "sim/core/cycle_uses.def"
#undef USE
    json_t *object =
        pair("instructions", counts->executed - counts->squashed, "executed", counts->executed);
    json_object_set_new(object, "cycle_stack", stack);
    set_count(object, "mispredictions", core->predictor.mispredictions);
    if (core->chip->config.l1d_shared)
        add_shared_l1(object, counts);
    else
        add_private_caches(object, core);
    return object;
}

static json_t *tls_statistics(const struct tls_counts *counts)
{
    json_t *causes = json_object();
#define CAUSE(cause, name, ...) set_count(causes, name, counts->squashes[SQUASH_##cause]);
#include "tls/squash_causes.def"
#undef CAUSE
    json_t *object = pair("spawned", counts->spawned, "committed", counts->committed);
    set_count(object, "squashed", counts->squashed);
    json_object_set_new(object, "squashes", causes);
    set_count(object, "cycles_lost", counts->cycles_lost);
    return object;
}

static json_t *all_threads(const struct chip *chip)
{
    struct tls_counts sum = chip->tls.counts;
    for (unsigned i = 0; i < chip->regions.count; i++) {
        const struct tls_counts *counts = &chip->region_threads[i];
        sum.spawned += counts->spawned;
        sum.committed += counts->committed;
        sum.squashed += counts->squashed;
        sum.cycles_lost += counts->cycles_lost;
        for (int cause = 0; cause < SQUASH_CAUSES; cause++)
            sum.squashes[cause] += counts->squashes[cause];
    }
    return tls_statistics(&sum);
}

static json_t *region_statistics(const struct chip *chip)
{
    static const char *const schemes[] = {[SCHEME_NONE] = "none",
                                          [SCHEME_SPICE] = "spice",
                                          [SCHEME_SPMT] = "spmt",
                                          [SCHEME_COPROC] = "coproc"};
    unsigned count;
    const struct region *regions = program_regions(chip->program, &count);
    json_t *list = json_array();
    for (unsigned i = 0; i < count; i++) {
        json_t *region = json_pack("{sosisiss}", "file", text(regions[i].source.file), "line",
                                   regions[i].source.line, "column", regions[i].column, "scheme",
                                   schemes[regions[i].scheme]);
        set_count(region, "invocations", chip->regions.clocks[i].invocations);
        set_count(region, "cycles", chip->regions.clocks[i].cycles);
        json_object_set_new(region, "tls", tls_statistics(&chip->region_threads[i]));
        json_array_append_new(list, region);
    }
    return list;
}

static json_t *site(struct program *program, uint32_t address)
{
    struct source_line source = program_source_line(program, address);
    return json_pack("{sosiso}", "file", text(source.file), "line", source.line, "function",
                     text(program_source_function(program, address)));
}

/* Instructions of one source line count as one; without a line, those of one function do. */
static char *site_key(struct program *program, uint32_t address)
{
    const struct function_symbol *function = program_function_at(program, address);
    struct source_line source = program_source_line(program, address);
    return source.file ? g_strdup_printf("%s:%u", source.file, source.line)
                       : g_strdup(function ? function->name : "");
}

static int lowest_sites_first(const void *first, const void *second)
{
    const struct conflict *a = first, *b = second;
    if (a->store_site != b->store_site)
        return a->store_site < b->store_site ? -1 : 1;
    return (a->load_site > b->load_site) - (a->load_site < b->load_site);
}

static int costliest_first(const void *first, const void *second)
{
    const struct conflict *a = first, *b = second;
    if (a->cycles_lost != b->cycles_lost)
        return a->cycles_lost > b->cycles_lost ? -1 : 1;
    return lowest_sites_first(first, second);
}

static json_t *conflict_statistics(const struct chip *chip)
{
    g_autoptr(GList) pairs =
        g_list_sort(g_hash_table_get_keys(chip->tls.conflicts), lowest_sites_first);
    g_autoptr(GHashTable) by_lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const GList *item = pairs; item; item = item->next) {
        const struct conflict *conflict = item->data;
        g_autofree char *store = site_key(chip->program, conflict->store_site);
        g_autofree char *load = site_key(chip->program, conflict->load_site);
        g_autofree char *key = g_strjoin("\n", store, load, NULL);
        struct conflict *sum = g_hash_table_lookup(by_lines, key);
        if (sum) {
            sum->squashes += conflict->squashes;
            sum->cycles_lost += conflict->cycles_lost;
        } else {
            g_hash_table_insert(by_lines, g_steal_pointer(&key),
                                g_memdup2(conflict, sizeof *conflict));
        }
    }

    g_autoptr(GList) conflicts = g_list_sort(g_hash_table_get_values(by_lines), costliest_first);
    json_t *list = json_array();
    for (const GList *item = conflicts; item; item = item->next) {
        const struct conflict *conflict = item->data;
        json_t *object = pair("squashes", conflict->squashes, "cycles_lost", conflict->cycles_lost);
        json_object_set_new(object, "store", site(chip->program, conflict->store_site));
        json_object_set_new(object, "load", site(chip->program, conflict->load_site));
        json_array_append_new(list, object);
    }
    return list;
}

static void add_platform(json_t *object, const struct platform_counts *counts)
{
    json_t *l3 = pair("reads", counts->l3_reads, "read_misses", counts->l3_read_misses);
    set_count(l3, "write_backs", counts->l3_write_backs);
    json_object_set_new(object, "l3", l3);
    json_t *bus = pair("transfers", counts->bus_transfers, "busy_cycles", counts->bus_busy_cycles);
    set_count(bus, "waited_cycles", counts->bus_waited_cycles);
    set_count(bus, "cache_to_cache", counts->cache_to_cache);
    set_count(bus, "messages", counts->messages);
    json_object_set_new(object, "bus", bus);
}

static json_t *timed_part_statistics(const struct timed_part *part)
{
    const struct timed_part_request *request = &part->request;
    json_t *object = json_pack("{sosb}", "roi", text(request->function), "marked", part->is_marked);
    set_count(object, "skip", request->skip);
    set_count(object, "max_instructions", request->limit);
    set_count(object, "entries", part->entries);
    set_count(object, "fast_forwarded", part->fast_forwarded);
    return object;
}

static json_t *host_statistics(const struct host_facts *host, const struct timed_part *part,
                               uint64_t instructions)
{
    double forwarding = (double)part->fast_forward_microseconds / G_USEC_PER_SEC;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return json_pack(
        "{sfsfsfsIsIsossss}", "seconds", host->seconds, "fast_forward_seconds", forwarding, "mips",
        (double)instructions / 1e6 / MAX(host->seconds - forwarding, 1e-6), "peak_memory_bytes",
        (json_int_t)usage.ru_maxrss * 1024, "check_comparisons", (json_int_t)host->comparisons,
        "program", text(host->program), "mode", host->mode, "version", SPMT_VERSION);
}

int statistics_exit_status(const struct ending *ending)
{
    if (ending->outcome == OUTCOME_DEADLOCK || ending->outcome == OUTCOME_CHECK_FAILED)
        return STATUS_SIMULATOR_ERROR;
    return ending->code + (ending->outcome == OUTCOME_FAULTED ? STATUS_SIGNAL_BASE : 0);
}

json_t *statistics_collect(struct chip *chip, const struct timed_part *part,
                           const struct platform_counts *platform, const struct host_facts *host)
{
    static const char *const outcomes[] = {[OUTCOME_EXITED] = "exited",
                                           [OUTCOME_FAULTED] = "faulted",
                                           [OUTCOME_LIMIT] = "limit",
                                           [OUTCOME_DEADLOCK] = "deadlock",
                                           [OUTCOME_CHECK_FAILED] = "check-failed"};
    json_t *cores = json_array();
    uint64_t executed = 0, squashed = 0;
    for (unsigned id = 0; id < chip->config.cores; id++) {
        json_array_append_new(cores, core_statistics(&chip->cores[id]));
        executed += chip->cores[id].counts.executed;
        squashed += chip->cores[id].counts.squashed;
    }
    if (chip->coprocessor) {
        executed += chip->coprocessor->core.counts.executed;
        squashed += chip->coprocessor->core.counts.squashed;
    }

    json_t *object =
        json_pack("{sisosssi}", "format", STATISTICS_FORMAT, "config",
                  config_to_json(&chip->config), "outcome", outcomes[chip->ending.outcome],
                  "exit_status", statistics_exit_status(&chip->ending));
    json_object_set_new(object, "timed_part", timed_part_statistics(part));
    set_count(object, "cycles", chip->cycles);
    set_count(object, "instructions", executed - squashed);
    set_count(object, "executed", executed);
    json_object_set_new(object, "cores", cores);
    if (chip->config.l1d_shared) {
        const struct shared_l1_counts *l1 = &chip->shared.l1.counts;
        json_object_set_new(object, "l1d",
                            pair("misses", l1->misses, "write_backs", l1->write_backs));
    } else {
        struct slot_counts slots = code_cache_slots_issued(&chip->code);
        json_object_set_new(object, "issued",
                            pair("bundles", slots.bundles, "operations", slots.operations));
        add_platform(object, platform);
    }
    json_object_set_new(object, "tls", all_threads(chip));
    json_object_set_new(object, "regions", region_statistics(chip));
    spawns_add_statistics(object, chip);
    json_object_set_new(object, "coproc", coprocessor_threads_statistics(chip));
    json_object_set_new(object, "conflicts", conflict_statistics(chip));
    json_object_set_new(object, "host", host_statistics(host, part, executed - squashed));
    return object;
}
