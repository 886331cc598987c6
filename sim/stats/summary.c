#include "sim/stats/summary.h"

#include "sim/stats/coprocessor_table.h"
#include "sim/stats/fields.h"

#include <stdbool.h>

enum { CONFLICTS_SHOWN = 5, SPAWNS_SHOWN = 8 };
static const double LEAST_PERCENT_SHOWN = 0.5;

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static double over_cores(const json_t *statistics, const char *cache, const char *name)
{
    const json_t *cores = json_object_get(statistics, "cores");
    double sum = 0;
    for (size_t i = 0; i < json_array_size(cores); i++)
        sum += number(json_object_get(json_array_get(cores, i), cache), name);
    return sum;
}

static void add_miss_rates(GString *text, const json_t *statistics)
{
    const json_t *l3 = json_object_get(statistics, "l3");
    g_string_append_printf(text, "read misses   L1D %.1f%%",
                           percent(over_cores(statistics, "l1d", "load_misses"),
                                   over_cores(statistics, "l1d", "loads")));
    if (l3)
        g_string_append_printf(text, ", L2 %.1f%%, L3 %.1f%%; bus %.1f%% busy",
                               percent(over_cores(statistics, "l2", "read_misses"),
                                       over_cores(statistics, "l2", "reads")),
                               percent(number(l3, "read_misses"), number(l3, "reads")),
                               percent(number(json_object_get(statistics, "bus"), "busy_cycles"),
                                       number(statistics, "cycles")));
    g_string_append_c(text, '\n');
}

static void add_cycle_stacks(GString *text, const json_t *statistics)
{
    const json_t *cores = json_object_get(statistics, "cores");
    for (size_t i = 0; i < json_array_size(cores); i++) {
        const json_t *core = json_array_get(cores, i);
        if (number(core, "executed") == 0)
            continue;
        g_string_append_printf(text, "core %-8zu", i);
        const char *separator = " ", *use;
        json_t *cycles;
        json_object_foreach(json_object_get(core, "cycle_stack"), use, cycles)
        {
            double share = percent(json_number_value(cycles), number(statistics, "cycles"));
            if (share < LEAST_PERCENT_SHOWN)
                continue;
            g_string_append_printf(text, "%s%s %.0f%%", separator, use, share);
            separator = ", ";
        }
        g_string_append_c(text, '\n');
    }
}

static void add_threads(GString *text, const char *label, const json_t *tls)
{
    if (number(tls, "spawned") == 0)
        return;
    g_string_append_printf(text, "%-14s%.0f committed, %.0f squashed", label,
                           number(tls, "committed"), number(tls, "squashed"));
    append_causes(text, json_object_get(tls, "squashes"));
}

static void add_place(GString *text, const json_t *place)
{
    const char *file = json_string_value(json_object_get(place, "file"));
    const char *function = json_string_value(json_object_get(place, "function"));
    if (file)
        g_string_append_printf(text, "%s:%.0f", file, number(place, "line"));
    else
        g_string_append(text, function ? function : "an unknown place");
}

static void add_thread_mix(GString *text, const json_t *spmt)
{
    g_string_append_printf(text, "thread size   %.0f instructions", number(spmt, "mean_size"));
    const char *separator = "; ", *name;
    json_t *kind;
    json_object_foreach(json_object_get(spmt, "kinds"), name, kind)
    {
        if (number(kind, "committed") == 0)
            continue;
        g_string_append_printf(text, "%s%.0f%% %s", separator,
                               percent(number(kind, "committed"), number(spmt, "committed")), name);
        separator = ", ";
    }
    g_string_append_c(text, '\n');
}

static void add_predictions(GString *text, const json_t *spmt, const char *of)
{
    const json_t *counts = json_object_get(spmt, of);
    double predicted = number(counts, "predicted");
    if (predicted + number(counts, "waits") == 0)
        return;
    g_string_append_printf(text, "%-14s%.0f waits, %.0f predicted", of, number(counts, "waits"),
                           predicted);
    if (predicted > 0)
        g_string_append_printf(text, " (%.1f%% right)",
                               100 - percent(number(counts, "mispredicted"), predicted));
    g_string_append_c(text, '\n');
}

static int busiest_first(const void *first, const void *second)
{
    const json_t *a = *(const json_t *const *)first, *b = *(const json_t *const *)second;
    double more = number(b, "cycles_run") + number(b, "cycles_lost") - number(a, "cycles_run") -
                  number(a, "cycles_lost");
    return (more > 0) - (more < 0);
}

static void add_spawn_table(GString *text, const json_t *statistics)
{
    const json_t *spawns = json_object_get(statistics, "spawns");
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(spawns); i++) {
        if (number(json_array_get(spawns, i), "spawned") > 0)
            g_ptr_array_add(used, json_array_get(spawns, i));
    }
    g_ptr_array_sort(used, busiest_first);
    if (used->len)
        g_string_append(
            text,
            "              committed  squashed     size overlap   lost  kind         spawn\n");
    for (unsigned i = 0; i < MIN(used->len, SPAWNS_SHOWN); i++) {
        const json_t *spawn = used->pdata[i];
        g_string_append_printf(text, "%23.0f %9.0f %8.0f %6.0f%% %5.0f%%  %-13s",
                               number(spawn, "committed"), number(spawn, "squashed"),
                               number(spawn, "mean_size"),
                               percent(number(spawn, "overlap"), number(statistics, "cycles")),
                               percent(number(spawn, "cycles_lost"), number(statistics, "cycles")),
                               json_string_value(json_object_get(spawn, "kind")));
        add_place(text, spawn);
        g_string_append_c(text, '\n');
    }
    if (used->len > SPAWNS_SHOWN)
        g_string_append_printf(text, "              and %u more, which --stats lists\n",
                               used->len - SPAWNS_SHOWN);
}

static void add_spmt(GString *text, const json_t *statistics)
{
    const json_t *spmt = json_object_get(statistics, "spmt");
    if (number(spmt, "reached") == 0)
        return;
    if (number(spmt, "retired") > 0)
        add_thread_mix(text, spmt);
    add_predictions(text, spmt, "registers");
    add_predictions(text, spmt, "loads");
    if (number(spmt, "preemptions") > 0)
        g_string_append_printf(text, "pre-emptions  %.0f\n", number(spmt, "preemptions"));
    double refused = 0;
    const char *why;
    json_t *count;
    json_object_foreach(json_object_get(spmt, "refused"), why, count)
    {
        refused += json_number_value(count);
    }
    g_string_append_printf(text, "spawns        %.0f reached, %.0f refused",
                           number(spmt, "reached"), refused);
    append_causes(text, json_object_get(spmt, "refused"));
    add_spawn_table(text, statistics);
}

static bool has_entered_regions(const json_t *statistics)
{
    const json_t *regions = json_object_get(statistics, "regions");
    for (size_t i = 0; i < json_array_size(regions); i++) {
        if (number(json_array_get(regions, i), "invocations") > 0)
            return true;
    }
    return false;
}

static bool is_in_table(const json_t *statistics, const json_t *region)
{
    const json_t *threads = json_object_get(json_object_get(statistics, "coproc"), "threads");
    for (size_t i = 0; i < json_array_size(threads); i++) {
        if (same_region(json_array_get(threads, i), region))
            return true;
    }
    return false;
}

static void add_regions(GString *text, const json_t *statistics)
{
    const json_t *regions = json_object_get(statistics, "regions");
    for (size_t i = 0; i < json_array_size(regions); i++) {
        const json_t *region = json_array_get(regions, i);
        if (percent(number(region, "cycles"), number(statistics, "cycles")) < LEAST_PERCENT_SHOWN ||
            is_in_table(statistics, region))
            continue;
        g_string_append(text, "region        ");
        add_place(text, region);
        g_string_append_printf(text, ": %.0f invocations, %.1f%% of the cycles\n",
                               number(region, "invocations"),
                               percent(number(region, "cycles"), number(statistics, "cycles")));
        if (json_array_size(regions) > 1)
            add_threads(text, "", json_object_get(region, "tls"));
    }
}

static void add_conflicts(GString *text, const json_t *conflicts)
{
    for (size_t i = 0; i < MIN(json_array_size(conflicts), CONFLICTS_SHOWN); i++) {
        const json_t *conflict = json_array_get(conflicts, i);
        g_string_append(text, "conflict      store at ");
        add_place(text, json_object_get(conflict, "store"));
        g_string_append(text, ", load at ");
        add_place(text, json_object_get(conflict, "load"));
        g_string_append_printf(text, ": %.0f squashes, %.0f cycles lost\n",
                               number(conflict, "squashes"), number(conflict, "cycles_lost"));
    }
}

/* NULL if there is none. */
static const char *region_of_interest(const json_t *statistics)
{
    const json_t *part = json_object_get(statistics, "timed_part");
    return json_is_true(json_object_get(part, "marked"))
               ? "the marked region"
               : json_string_value(json_object_get(part, "roi"));
}

static void add_timed_part(GString *text, const json_t *statistics)
{
    const json_t *part = json_object_get(statistics, "timed_part");
    const char *region = region_of_interest(statistics);
    if (region)
        g_string_append_printf(text, "timed         %s, entered %.0f time%s\n", region,
                               number(part, "entries"), number(part, "entries") == 1 ? "" : "s");
    if (number(part, "fast_forwarded") > 0)
        g_string_append_printf(text, "skipped       %.0f instructions\n",
                               number(part, "fast_forwarded"));
    if (g_str_equal(json_string_value(json_object_get(statistics, "outcome")), "limit"))
        g_string_append(text, "stopped       by --max-instructions\n");
}

static void add_speedups(GString *text, const json_t *statistics)
{
    const json_t *baseline = json_object_get(statistics, "baseline");
    if (number(baseline, "speedup") == 0)
        return;
    const char *part = region_of_interest(statistics);
    g_string_append_printf(text, "speed-up      %.2fx, %s%s (baseline: %.0f cycles)\n",
                           number(baseline, "speedup"), part ? "in " : "whole program",
                           part ? part : "", number(baseline, "cycles"));
    const json_t *regions = json_object_get(baseline, "regions");
    for (size_t i = 0; i < json_array_size(regions); i++) {
        const json_t *region = json_array_get(regions, i);
        if (100 * number(region, "share") < LEAST_PERCENT_SHOWN || is_in_table(statistics, region))
            continue;
        g_string_append_printf(text, "speed-up      %.2fx, region ", number(region, "speedup"));
        add_place(text, region);
        g_string_append_printf(text, " (%.1f%% of the baseline)\n", 100 * number(region, "share"));
    }
    if (!json_array_size(regions) && has_entered_regions(statistics))
        g_string_append(text,
                        "              for regions, build the baseline with --markers-only\n");
}

char *summary_of_differences(const json_t *statistics)
{
    const json_t *differences =
        json_object_get(json_object_get(statistics, "baseline"), "differences");
    if (!json_array_size(differences))
        return NULL;
    GString *text = g_string_new("the baseline's output differs from the program's");
    for (size_t i = 0; i < json_array_size(differences); i++)
        g_string_append_printf(text, "%s %s", i ? "," : ":",
                               json_string_value(json_array_get(differences, i)));
    return g_string_free(text, false);
}

char *summary_of_unequal_parts(const json_t *statistics)
{
    const json_t *baseline = json_object_get(statistics, "baseline");
    double entries = number(json_object_get(statistics, "timed_part"), "entries");
    if (!json_object_get(baseline, "entries") || number(baseline, "entries") == entries)
        return NULL;
    return g_strdup_printf("the speed-up compares different work: the program enters %s %.0f "
                           "times, and the baseline %.0f; one of them may have inlined it",
                           region_of_interest(statistics), entries, number(baseline, "entries"));
}

char *summary_text(const json_t *statistics)
{
    GString *text = g_string_new(NULL);
    double cycles = number(statistics, "cycles");
    double instructions = number(statistics, "instructions");
    add_timed_part(text, statistics);
    g_string_append_printf(text, "instructions  %.0f\n", instructions);
    if (cycles > 0) {
        g_string_append_printf(text, "cycles        %.0f (IPC %.2f)\n", cycles,
                               instructions / cycles);
        add_miss_rates(text, statistics);
        add_cycle_stacks(text, statistics);
        add_threads(text, "threads", json_object_get(statistics, "tls"));
        add_spmt(text, statistics);
        coprocessor_table_append(text, statistics);
        add_regions(text, statistics);
        add_conflicts(text, json_object_get(statistics, "conflicts"));
        add_speedups(text, statistics);
    }
    const json_t *host = json_object_get(statistics, "host");
    if (number(host, "check_comparisons") > 0)
        g_string_append_printf(text, "check         %.0f comparisons with sequential execution\n",
                               number(host, "check_comparisons"));
    g_string_append_printf(text, "host          %.2f s, %.0f MIPS\n", number(host, "seconds"),
                           number(host, "mips"));
    return g_string_free(text, false);
}
