#include "sim/stats/coprocessor_threads.h"

#include "sim/coproc/coprocessor.h"
#include "sim/stats/fields.h"

static const double THOUSAND = 1000;

static void set_ratio(json_t *object, const char *name, double above, double below)
{
    json_object_set_new(object, name, below > 0 ? json_real(above / below) : json_null());
}

static void add_counts(json_t *object, const struct thread_counts *counts)
{
    json_t *causes = json_object();
    uint64_t aborts = 0;
#define CAUSE(cause, name, ...)                                                                    \
    set_count(causes, name, counts->aborts[COPROC_##cause]);                                       \
    aborts += counts->aborts[COPROC_##cause];
#include "isa/coprocessor_aborts.def"
    set_count(object, "activations", counts->launches + counts->refusals);
    set_count(object, "aborts", aborts);
    json_object_set_new(object, "aborts_by_cause", causes);
    set_count(object, "launches", counts->launches);
    set_count(object, "skipped", counts->skipped);
    set_count(object, "instructions", counts->instructions);
    set_count(object, "cycles", counts->communication_cycles + counts->execution_cycles);
    set_count(object, "execution_cycles", counts->execution_cycles);
    set_count(object, "aborted_cycles", counts->aborted_cycles);
    set_count(object, "communication_cycles", counts->communication_cycles);
    set_ratio(object, "communication_over_execution", (double)counts->communication_cycles,
              (double)counts->execution_cycles);
    set_count(object, "bytes_in", counts->bytes_in);
    set_count(object, "bytes_out", counts->bytes_out);
    set_count(object, "local_memory", counts->local_bytes);
    set_count(object, "code_bytes", counts->code_bytes);
}

static void accumulate(struct thread_counts *sum, const struct thread_counts *counts)
{
    sum->launches += counts->launches;
    sum->refusals += counts->refusals;
    sum->skipped += counts->skipped;
    for (int cause = 0; cause < COPROC_CAUSES; cause++)
        sum->aborts[cause] += counts->aborts[cause];
    sum->instructions += counts->instructions;
    sum->communication_cycles += counts->communication_cycles;
    sum->execution_cycles += counts->execution_cycles;
    sum->aborted_cycles += counts->aborted_cycles;
    sum->bytes_in += counts->bytes_in;
    sum->bytes_out += counts->bytes_out;
    sum->local_bytes = MAX(sum->local_bytes, counts->local_bytes);
    sum->code_bytes += counts->code_bytes;
}

static json_t *thread_statistics(const struct chip *chip, const struct region *region,
                                 unsigned index)
{
    const struct thread_counts *counts = &chip->coprocessor->threads[index];
    const struct region_clock *clock = &chip->regions.clocks[index];
    const struct thread_facts *facts = &region->facts;
    unsigned line = region->source.line;
    json_t *thread =
        json_pack("{sosisisisi}", "file", text(region->source.file), "line", line, "column",
                  region->column, "first_line", facts->first_line ? facts->first_line : line,
                  "last_line", facts->last_line ? facts->last_line : line);
    add_counts(thread, counts);
    set_count(thread, "invocations", clock->invocations);
    set_count(thread, "region_cycles", clock->cycles);
    set_ratio(thread, "time_coverage", (double)clock->cycles, (double)chip->cycles);
    set_ratio(thread, "code_coverage", facts->code_share, facts->code_share ? COPROC_MILLION : 0);
    set_ratio(thread, "mean_distance", (double)counts->distances, (double)counts->launches - 1);
    set_ratio(thread, "estimated_break_even", facts->break_even, facts->break_even ? THOUSAND : 0);
    return thread;
}

static bool has_gate(const struct program *program, unsigned region)
{
    unsigned count;
    const struct marker *markers = program_markers(program, &count);
    for (unsigned i = 0; i < count; i++) {
        if (markers[i].kind == MARKER_GATE && markers[i].region == region)
            return true;
    }
    return false;
}

static void add_core(json_t *object, const struct core *core)
{
    const uint64_t *cycles = core->counts.cycles;
    json_t *stack = pair("issue", cycles[USE_ISSUE], "operand", cycles[USE_OPERAND]);
    set_count(stack, "branch", cycles[USE_BRANCH]);
    set_count(stack, "idle", cycles[USE_IDLE]);
    set_count(object, "executed", core->counts.executed);
    set_count(object, "mispredictions", core->predictor.mispredictions);
    json_object_set_new(object, "cycle_stack", stack);
}

json_t *coprocessor_threads_statistics(const struct chip *chip)
{
    unsigned count;
    const struct region *regions = program_regions(chip->program, &count);
    json_t *object = json_object(), *threads = json_array();
    struct thread_counts sum = {0};
    for (unsigned i = 0; chip->coprocessor && i <= count; i++) {
        accumulate(&sum, &chip->coprocessor->threads[i]);
        if (i < count && regions[i].scheme == SCHEME_COPROC && has_gate(chip->program, i))
            json_array_append_new(threads, thread_statistics(chip, &regions[i], i));
    }
    add_counts(object, &sum);
    set_ratio(object, "time_coverage", (double)(sum.communication_cycles + sum.execution_cycles),
              (double)chip->cycles);
    if (chip->coprocessor)
        add_core(object, &chip->coprocessor->core);
    json_object_set_new(object, "threads", threads);
    return object;
}

/* Returns the share of the baseline's time that the thread has really taken over.
 *
 * A region may also run inside another thread, where it has no markers. Only the invocations that
 * this run has seen are compared. The overhead is all of the region but its completed executions,
 * so the region gains exactly when those are more than `break_even` times as fast. */
static double compare_thread(json_t *thread, const json_t *theirs, double baseline_cycles)
{
    double seen = MIN(number(thread, "invocations") / MAX(number(theirs, "invocations"), 1), 1);
    double before = number(theirs, "cycles") * seen, after = number(thread, "region_cycles");
    double useful = number(thread, "execution_cycles") - number(thread, "aborted_cycles");
    set_count(thread, "baseline_cycles", (uint64_t)before);
    set_ratio(thread, "baseline_coverage", before, baseline_cycles);
    set_ratio(thread, "break_even", before, before - (after - useful));
    set_ratio(thread, "execution_speedup", before, useful);
    set_ratio(thread, "speedup", before, after);
    double visits = MAX(number(thread, "activations") + number(thread, "skipped"),
                        number(thread, "invocations"));
    double completed = number(thread, "activations") - number(thread, "aborts");
    return number(thread, "baseline_coverage") * completed / MAX(visits, 1);
}

void coprocessor_threads_compare(json_t *statistics)
{
    json_t *coproc = json_object_get(statistics, "coproc"), *thread, *theirs;
    const json_t *baseline = json_object_get(statistics, "baseline");
    double coverage = 0;
    size_t i, j;
    json_array_foreach(json_object_get(coproc, "threads"), i, thread)
    {
        json_array_foreach(json_object_get(baseline, "regions"), j, theirs)
        {
            if (!same_region(thread, theirs))
                continue;
            coverage += compare_thread(thread, theirs, number(baseline, "cycles"));
            json_object_set_new(coproc, "baseline_coverage", json_real(MIN(coverage, 1)));
        }
    }
}
