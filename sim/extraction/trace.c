#include "sim/extraction/trace.h"

#include <string.h>

void trace_init(struct trace *trace)
{
    *trace = (struct trace){g_new(struct trace_step, TRACE_WINDOW * TRACE_WINDOWS), .stride = 1};
}

void trace_destroy(struct trace *trace)
{
    g_free(trace->steps);
}

/* Keeps the later window of each pair, so that the next one is a whole stride after the last. */
static void thin(struct trace *trace)
{
    for (size_t window = 0; window < TRACE_WINDOWS / 2; window++)
        memcpy(&trace->steps[window * TRACE_WINDOW], &trace->steps[(2 * window + 1) * TRACE_WINDOW],
               TRACE_WINDOW * sizeof *trace->steps);
    trace->length /= 2;
    trace->stride *= 2;
}

void trace_record(struct trace *trace, uint32_t key, bool heads_loop, uint64_t time)
{
    if (trace->length % TRACE_WINDOW)
        trace->steps[trace->length - 1].instructions = MIN(time - trace->time, INT32_MAX);
    trace->time = time;
    trace->steps[trace->length++] = (struct trace_step){key, .starts_path = heads_loop};
    if (trace->length % TRACE_WINDOW)
        return;
    trace->steps[trace->length - 1] = (struct trace_step){TRACE_GAP, .starts_path = true};
    if (trace->length == TRACE_WINDOW * TRACE_WINDOWS)
        thin(trace);
    trace->skipped = (trace->stride - 1) * TRACE_WINDOW;
}
