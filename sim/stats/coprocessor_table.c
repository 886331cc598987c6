#include "sim/stats/coprocessor_table.h"

#include "sim/stats/fields.h"

enum { THREADS_SHOWN = 16 };

/* A figure that is not known is a dash. */
static void add_cell(GString *text, const json_t *thread, const char *name, int width, int decimals,
                     double scale, const char *unit)
{
    if (json_is_number(json_object_get(thread, name)))
        g_string_append_printf(text, " %*.*f%s", width - (int)strlen(unit), decimals,
                               scale * number(thread, name), unit);
    else
        g_string_append_printf(text, " %*s", width, "-");
}

static void add_row(GString *text, const json_t *thread)
{
    bool is_measured = json_object_get(thread, "speedup");
    add_cell(text, thread, "activations", 12, 0, 1, "");
    add_cell(text, thread, "aborts", 6, 0, 1, "");
    add_cell(text, thread, is_measured ? "baseline_coverage" : "time_coverage", 6, 1, 100, "%");
    add_cell(text, thread, "code_coverage", 6, 1, 100, "%");
    double each = 1 / MAX(number(thread, "launches"), 1);
    add_cell(text, thread, "bytes_in", 6, 0, each, "");
    add_cell(text, thread, "bytes_out", 6, 0, each, "");
    add_cell(text, thread, "communication_over_execution", 9, 2, 1, "");
    add_cell(text, thread, "mean_distance", 8, 0, 1, "");
    add_cell(text, thread, "local_memory", 6, 0, 1, "");
    add_cell(text, thread, is_measured ? "break_even" : "estimated_break_even", 10, 2, 1,
             is_measured ? "x" : "x?");
    add_cell(text, thread, "speedup", 8, 2, 1, "x");
    g_string_append_printf(text, "  %s:%.0f", json_string_value(json_object_get(thread, "file")),
                           number(thread, "first_line"));
    if (number(thread, "last_line") > number(thread, "first_line"))
        g_string_append_printf(text, "-%.0f", number(thread, "last_line"));
    append_causes(text, json_object_get(thread, "aborts_by_cause"));
}

static int longest_first(const void *first, const void *second)
{
    double more = number(*(const json_t *const *)second, "region_cycles") -
                  number(*(const json_t *const *)first, "region_cycles");
    return (more > 0) - (more < 0);
}

static bool was_visited(const json_t *counts)
{
    return number(counts, "activations") + number(counts, "skipped") > 0;
}

static void add_totals(GString *text, const json_t *coproc)
{
    g_string_append_printf(text, "coprocessor   %.0f activations, ", number(coproc, "activations"));
    if (number(coproc, "skipped") > 0)
        g_string_append_printf(text, "%.0f more skipped, ", number(coproc, "skipped"));
    g_string_append_printf(text, "%.0f aborted", number(coproc, "aborts"));
    append_causes(text, json_object_get(coproc, "aborts_by_cause"));
    g_string_append_printf(text, "              %.0f cycles running (IPC %.2f), %.0f copying",
                           number(coproc, "execution_cycles"),
                           number(coproc, "executed") / MAX(number(coproc, "execution_cycles"), 1),
                           number(coproc, "communication_cycles"));
    if (json_object_get(coproc, "baseline_coverage"))
        g_string_append_printf(text, "; covers %.1f%% of the baseline",
                               100 * number(coproc, "baseline_coverage"));
    g_string_append_c(text, '\n');
}

void coprocessor_table_append(GString *text, const json_t *statistics)
{
    const json_t *coproc = json_object_get(statistics, "coproc");
    if (!was_visited(coproc))
        return;
    add_totals(text, coproc);
    const json_t *threads = json_object_get(coproc, "threads");
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(threads); i++) {
        if (was_visited(json_array_get(threads, i)))
            g_ptr_array_add(used, json_array_get(threads, i));
    }
    g_ptr_array_sort(used, longest_first);
    if (used->len)
        g_string_append(text, "  activations aborts   time   code   B in  B out comm/exec distance"
                              "  local break-even speed-up  thread\n");
    for (unsigned i = 0; i < MIN(used->len, THREADS_SHOWN); i++)
        add_row(text, used->pdata[i]);
    if (used->len > THREADS_SHOWN)
        g_string_append_printf(text, "              and %u more, which --stats lists\n",
                               used->len - THREADS_SHOWN);
    if (used->len && !json_object_get(statistics, "baseline"))
        g_string_append(text, "              for speed-ups, give --baseline a build with "
                              "--markers-only\n");
}
