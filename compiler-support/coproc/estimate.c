#include "compiler-support/coproc/estimate.h"

#include "compiler-support/choice/cost.h"
#include "compiler-support/coproc/checks.h"

#include <math.h>

enum {
    LAUNCH_INSTRUCTIONS = 120, /* of the run-time, for each launch and each of its windows */
    WINDOW_INSTRUCTIONS = 35,
    SEGMENT_BYTES = sizeof(struct coproc_segment),
    /* An abort wastes a whole launch, so one has only enough instructions to dwarf its cost. */
    LAUNCH_TO_COST = 150,
    SHORTEST_LAUNCH = 50000,
    LONGEST_LAUNCH = 2000000,
    BYTES_PER_INSTRUCTION = 12, /* in bundles, with nops and unrolled copies */
};

/* Unrolling overlaps the trips of a loop of one block, and the ports are never all in use. */
#define OVERLAP 0.5
#define PORTS_IN_USE 0.55
#define LEAST_SPEED_UP 1.2

static bool is_own_loop(LLVMBasicBlockRef block)
{
    for (unsigned i = 0; i < ir_successors(block); i++)
        if (ir_successor(block, i) == block)
            return true;
    return false;
}

static void add_block(const struct thread *thread, LLVMBasicBlockRef block, double count,
                      double *sums)
{
    struct machine wide = *thread->machine;
    wide.issue_width = MAX(1, wide.coproc_issue_width * PORTS_IN_USE);
    wide.l2_latency = wide.float_load = 1;
    double overlap = is_own_loop(block) ? OVERLAP : 1;
    struct cost narrow = cost_of_block(thread->machine, block);
    sums[0] +=
        count * MAX(narrow.instructions / thread->machine->issue_width, overlap * narrow.cycles);
    sums[1] += count * MAX(narrow.instructions / wide.issue_width,
                           overlap * cost_of_block(&wide, block).cycles);
    sums[2] += count * narrow.instructions;
}

static double byte_cycles(const struct thread *thread)
{
    return thread->machine->dma_cycles_per_1000_bytes / 1000;
}

static double launch_cycles(const struct thread *thread)
{
    return 2 * thread->machine->dma_setup_latency + LAUNCH_INSTRUCTIONS +
           thread->plans->len * (WINDOW_INSTRUCTIONS + SEGMENT_BYTES * byte_cycles(thread)) +
           thread->frame_words * (2 + sizeof(uint64_t) * byte_cycles(thread));
}

double estimate_most_trips(const struct thread *thread)
{
    double trip = thread->trace ? (double)thread->trace->instructions /
                                      (double)thread->trace->activations / thread_trips(thread)
                                : thread->instructions * (thread->has_inner_loop ? 10.0 : 1.0);
    double cost = launch_cycles(thread) + thread->reread_bytes * byte_cycles(thread);
    return ceil(CLAMP(LAUNCH_TO_COST * cost, SHORTEST_LAUNCH, LONGEST_LAUNCH) / MAX(trip, 1));
}

struct estimate estimate_thread(const struct thread *thread)
{
    const struct machine *machine = thread->machine;
    const struct candidate_thread *trace = thread->trace;
    double sums[3] = {0}; /* cycles on the main processor and the coprocessor, and instructions */
    GPtrArray *own = thread->piece->region->blocks;
    for (guint i = 0; !trace && i < own->len; i++)
        add_block(thread, own->pdata[i], 1, sums);
    g_autoptr(GPtrArray) functions = ir_defined_functions(thread_module(thread));
    for (guint i = 0; trace && i < functions->len; i++)
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(functions->pdata[i]); block;
             block = LLVMGetNextBasicBlock(block))
            if (candidate_thread_block(trace, block))
                add_block(thread, block, (double)candidate_thread_block(trace, block)->count, sums);

    double activations = trace ? (double)trace->activations : 1;
    double room = machine->local_memory - (double)thread->stack_bytes - thread->trip_bytes;
    double cuts = ceil(MAX(thread->moving_bytes / MAX(room, 1),
                           thread_trips(thread) / estimate_most_trips(thread)));
    struct estimate estimate = {
        .main_cycles = trace ? (double)trace->instructions * sums[0] / MAX(sums[2], 1) : sums[0],
        .speed_up = CLAMP(sums[0] / MAX(sums[1], 1), LEAST_SPEED_UP,
                          MAX(machine->coproc_issue_width, LEAST_SPEED_UP)),
        .launches = activations * MIN(cuts, thread_trips(thread)),
        .launch_cycles = launch_cycles(thread),
        .local_bytes = (double)thread->stack_bytes + thread->trip_bytes +
                       MIN(thread->moving_bytes, MAX(room, 0)),
        .code_bytes = (double)thread->instructions * BYTES_PER_INSTRUCTION,
    };
    estimate.costs =
        estimate.launches * (estimate.launch_cycles + thread->reread_bytes * byte_cycles(thread)) +
        activations * (thread->bytes_in + thread->bytes_out) * byte_cycles(thread) +
        estimate.code_bytes * byte_cycles(thread) +
        (trace && thread->uses_history ? trace->history.cycles : 0);
    return estimate;
}
