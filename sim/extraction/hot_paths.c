/* Hot paths by suffix array. The suffixes that begin with one sequence of keys are neighbours in
 * the array, so one pass for each length finds all sequences that recur and take enough time. The
 * trace is then read from its start, taking the longest such sequence at each place. */
#include "sim/extraction/trace.h"

#include <divsufsort.h>

struct suffix {
    uint32_t start;
    uint8_t shared; /* keys that it has in common with the one before, within one path */
};

/* The longest hot sequence that begins at a step. */
struct repeat {
    uint32_t first_rank; /* of the suffixes that begin with it */
    uint8_t length;      /* 0 if there is none */
};

struct search {
    const struct trace *trace;
    struct suffix *suffixes;
    uint64_t *elapsed; /* before each step, and at the end */
    struct repeat *repeats;
};

static uint8_t count_shared(const struct trace *trace, uint32_t first, uint32_t second)
{
    const struct trace_step *a = &trace->steps[first], *b = &trace->steps[second];
    uint32_t most = MIN(trace->length - MAX(first, second), LONGEST_PATH), count = 0;
    while (count < most && a[count].key == b[count].key && a[count].key != TRACE_GAP &&
           !(count && a[count].starts_path))
        count++;
    return count;
}

/* The library sorts bytes, so the suffixes that begin inside a key are dropped afterwards. */
static struct suffix *sort_suffixes(const struct trace *trace)
{
    saidx_t size = trace->length * TRACE_KEY_BYTES;
    sauchar_t *text = g_new(sauchar_t, size);
    saidx_t *order = g_new(saidx_t, size);
    for (saidx_t i = 0; i < size; i++)
        text[i] = trace->steps[i / TRACE_KEY_BYTES].key >> 8 * (i % TRACE_KEY_BYTES);
    if (divsufsort(text, order, size))
        g_error("no memory to sort the trace");
    struct suffix *suffixes = g_new0(struct suffix, trace->length);
    for (saidx_t i = 0, rank = 0; i < size; i++) {
        uint32_t start = order[i] / TRACE_KEY_BYTES;
        if (order[i] % TRACE_KEY_BYTES)
            continue;
        suffixes[rank] =
            (struct suffix){start, rank ? count_shared(trace, suffixes[rank - 1].start, start) : 0};
        rank++;
    }
    g_free(text);
    g_free(order);
    return suffixes;
}

static uint64_t time_of(const struct search *search, uint32_t start, unsigned length)
{
    return search->elapsed[start + length] - search->elapsed[start];
}

static bool is_hot(const struct search *search, uint64_t time)
{
    return time && time * HOT_PATH_SHARE >= search->elapsed[search->trace->length];
}

static void find_repeats(const struct search *search, uint8_t length)
{
    const struct suffix *suffixes = search->suffixes;
    for (uint32_t first = 0, end; first < search->trace->length; first = end) {
        uint64_t time = 0;
        for (end = first + 1; end < search->trace->length && suffixes[end].shared >= length; end++)
            time += time_of(search, suffixes[end].start, length);
        if (end - first < 2 ||
            !is_hot(search, time + time_of(search, suffixes[first].start, length)))
            continue;
        for (uint32_t rank = first; rank < end; rank++)
            search->repeats[suffixes[rank].start] = (struct repeat){first, length};
    }
}

static int by_falling_share(const void *first, const void *second)
{
    const struct hot_path *a = first, *b = second;
    return (a->share < b->share) - (a->share > b->share);
}

static void take_paths(const struct search *search, GArray *paths)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* 1 + the index in `paths` */
    uint32_t steps = search->trace->length;
    for (uint32_t at = 0; at < steps; at += MAX(search->repeats[at].length, 1)) {
        struct repeat repeat = search->repeats[at];
        void *name = GUINT_TO_POINTER(repeat.first_rank * (LONGEST_PATH + 1) + repeat.length);
        if (!repeat.length)
            continue;
        if (!g_hash_table_contains(places, name)) {
            struct hot_path path = {&search->trace->steps[at], .length = repeat.length};
            g_hash_table_insert(places, name,
                                GUINT_TO_POINTER(g_array_append_val(paths, path)->len));
        }
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, name));
        struct hot_path *path = &g_array_index(paths, struct hot_path, place - 1);
        path->occurrences++;
        path->share += (double)time_of(search, at, repeat.length) / search->elapsed[steps];
    }
}

GArray *trace_hot_paths(const struct trace *trace)
{
    GArray *paths = g_array_new(false, false, sizeof(struct hot_path));
    if (!trace->length)
        return paths;
    g_autofree struct suffix *suffixes = sort_suffixes(trace);
    g_autofree uint64_t *elapsed = g_new0(uint64_t, trace->length + 1);
    g_autofree struct repeat *repeats = g_new0(struct repeat, trace->length);
    for (uint32_t i = 0; i < trace->length; i++)
        elapsed[i + 1] = elapsed[i] + trace->steps[i].instructions;
    struct search search = {trace, suffixes, elapsed, repeats};
    for (unsigned length = 1; length <= LONGEST_PATH; length++)
        find_repeats(&search, length);
    take_paths(&search, paths);
    g_array_sort(paths, by_falling_share);
    /* Longer paths may have taken most of a sequence's occurrences. */
    while (paths->len &&
           g_array_index(paths, struct hot_path, paths->len - 1).share * HOT_PATH_SHARE < 1)
        g_array_set_size(paths, paths->len - 1);
    return paths;
}
