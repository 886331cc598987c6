#include "compiler-support/choice/gain.h"

#include <math.h>

/* The run-time's own work, in cycles. */
enum {
    INVOCATION_CYCLES = 40,
    THREAD_CYCLES = 10,
    PLAN_CYCLES = 300, /* after an invocation that missed a row */
    COLD_MISSES = 40,  /* from memory, while the run-time and a worker's code first run */
};

#define LINE_BYTES (1 << PROFILE_LINE_SHIFT)
#define TRIP_CYCLES 0.5 /* for the countdown, and the look at the successor's row */
#define USABLE_L2 0.6   /* the share of its lines that is taken when a first set fills up */
/* The share of a transfer that nothing hides: for a line that others use, and any written one. */
#define SHARED_EXPOSED 0.65
#define WRITTEN_EXPOSED 0.1
/* Written lines that every chunk is taken to write, and to claim in turn as it commits. */
#define CONTENDED_LINES 2

double gain_overhead(const struct target *target)
{
    const struct machine *machine = &target->machine;
    double message = machine->message_latency + machine->bus_latency * machine->bus_stages;
    return INVOCATION_CYCLES + target->threads * THREAD_CYCLES + (target->threads + 1) * message;
}

/* A span's share of the whole, between the thread counts that were rehearsed. */
static double span_share(const struct loop_profile *loop, const uint64_t *spans, unsigned threads)
{
    double width = fmin(log2(threads), PROFILE_WIDTHS) - 1;
    double below = spans[(size_t)floor(width)], above = spans[(size_t)ceil(width)];
    return fmin(1, (below + (above - below) * (width - floor(width))) / loop->sampled_instructions);
}

static double per_invocation(const struct loop_profile *loop, uint64_t sampled)
{
    return (double)sampled / loop->sampled_invocations;
}

static double mean_trips(const struct loop_profile *loop)
{
    return (double)loop->trips / loop->invocations;
}

static double l2_lines(const struct machine *machine)
{
    return machine->l2_size / LINE_BYTES;
}

/* Every chunk has its own copy of a line that all segments visit. */
static double lines_per_chunk(const struct loop_profile *loop, unsigned threads)
{
    return fmin(per_invocation(loop, loop->lines),
                per_invocation(loop, loop->line_visits) / threads);
}

static double bus_cycles(const struct machine *machine)
{
    return machine->bus_latency * (2 * machine->bus_stages + LINE_BYTES / machine->bus_width);
}

/* Data that does not fit a cache is fetched from the next one in every invocation. */
static double miss_cycles(const struct loop_profile *loop, const struct machine *machine)
{
    double lines = per_invocation(loop, loop->lines), bytes = lines * LINE_BYTES;
    double cycles = 0;
    if (bytes > machine->l1_size)
        cycles += bytes / machine->l1_line * fmax(0, machine->l2_latency - machine->l1_latency);
    if (bytes > machine->l2_size)
        cycles += lines * (machine->l3_latency + bus_cycles(machine));
    if (bytes > machine->l3_size)
        cycles += lines * machine->memory_latency;
    return cycles;
}

static double sharing_cycles(const struct loop_profile *loop, const struct target *target)
{
    const struct machine *machine = &target->machine;
    double written = per_invocation(loop, loop->written_lines);
    double moved =
        SHARED_EXPOSED * per_invocation(loop, loop->shared_lines) + WRITTEN_EXPOSED * written;
    /* Sequential code would not have found more lines than its L2 holds either. */
    double each = fmin(moved, l2_lines(machine)) / target->threads + fmin(written, CONTENDED_LINES);
    return (target->threads - 1) * each * (2 * machine->l2_latency + bus_cycles(machine));
}

struct gain gain_estimate(const struct loop_profile *loop, const struct target *target,
                          double cycles_per_instruction)
{
    unsigned threads = target->threads;
    double cycles = cycles_per_instruction * loop->instructions / loop->invocations +
                    miss_cycles(loop, &target->machine);
    double ideal = 1.0 / threads;
    double even = fmax(span_share(loop, loop->even_span, threads), ideal);
    double planned = fmax(span_share(loop, loop->planned_span, threads), even);
    double dependent = fmax(span_share(loop, loop->dependent_span, threads), planned);
    double fitting =
        fmin(1, USABLE_L2 * l2_lines(&target->machine) / lines_per_chunk(loop, threads));
    double missed = even < 1 ? (planned - even) / (1 - even) : 0;

    struct gain gain = {.sequential = cycles, .parallel = cycles * ideal};
    gain.losses[LOSS_OVERHEAD] = gain_overhead(target) + TRIP_CYCLES * mean_trips(loop) * even +
                                 COLD_MISSES * target->machine.memory_latency / loop->invocations;
    gain.losses[LOSS_GRAIN] = cycles * (even - ideal);
    gain.losses[LOSS_PLANNING] = cycles * (planned - even) + PLAN_CYCLES * missed;
    gain.losses[LOSS_DEPENDENCE] = cycles * (dependent - planned);
    gain.losses[LOSS_CAPACITY] = cycles * (1 - dependent) * (1 - fitting);
    gain.losses[LOSS_SHARING] = sharing_cycles(loop, target);
    gain.chunk_bytes = lines_per_chunk(loop, threads) * LINE_BYTES;
    for (enum loss loss = 0; loss < LOSSES; loss++)
        gain.parallel += gain.losses[loss];
    return gain;
}
