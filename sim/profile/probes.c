/* Follows blocks, calls and loops through their probes, and picks the invocations to analyse. A
 * program may send any probe in any order, so one that fits nothing under way is ignored. */
#include "sim/profile/records.h"

enum {
    BURST = 7,              /* invocations that are sampled in a row */
    SAMPLING_SCALE = 256,   /* after N invocations, about SAMPLING_SCALE / N of them are sampled */
    MOST_CALLS = 1 << 16,   /* of one block that are told apart */
    DEEPEST_NEST = 1 << 24, /* activations; only a program that misuses probes has more */
};

/* No sample starts after this, so that those under way do not run out of ticks. */
#define LAST_SAMPLED_TICK (UINT32_MAX / 2)

static struct activation *innermost(const struct profiler *profiler)
{
    GArray *all = profiler->activations;
    return all->len ? &g_array_index(all, struct activation, all->len - 1) : NULL;
}

static void end_call(struct profiler *profiler, const struct activation *call, uint64_t time)
{
    GArray **calls = &profiler->blocks[call->block].calls;
    if (!*calls)
        *calls = g_array_new(false, true, sizeof(struct call_record));
    if ((*calls)->len <= call->call)
        g_array_set_size(*calls, call->call + 1);
    struct call_record *record = &g_array_index(*calls, struct call_record, call->call);
    record->calls++;
    length_profile_add(&record->lengths, time - call->start);
}

static void add_nesting(struct loop_record *loop, struct loop_record *outer, uint64_t instructions)
{
    guint i = 0;
    while (i < loop->nestings->len &&
           g_array_index(loop->nestings, struct nesting, i).outer != outer)
        i++;
    if (i == loop->nestings->len)
        g_array_append_vals(loop->nestings, &(struct nesting){.outer = outer}, 1);
    g_array_index(loop->nestings, struct nesting, i).instructions += instructions;
}

/* The first invocation after a gap only gives the next one something to compare with. */
static void end_sample(struct profiler *profiler, struct loop_record *loop, uint64_t time)
{
    uint64_t number = loop->profile.invocations;
    bool counts = number == loop->last_sample + 1;
    analyzer_end_invocation(loop->analyzer, time, profiler->tick++, counts ? loop->burst_weight : 0,
                            &loop->profile);
    profiler->sampled->len--;
    loop->is_sampled = false;
    loop->last_sample = number;
    loop->next_sample = number + 1;
    if (!counts || --loop->burst_left)
        return;
    loop->next_sample += loop->burst_weight > 1 ? BURST * (loop->burst_weight - 1) - 1 : 0;
    loop->burst_left = BURST;
    loop->burst_weight = 1 + 2 * g_rand_double(profiler->random) * number / SAMPLING_SCALE;
}

static void end_invocation(struct profiler *profiler, const struct activation *invocation,
                           uint64_t time)
{
    struct loop_record *loop = invocation->loop;
    if (--loop->depth)
        return;
    loop->profile.instructions += time - invocation->start;
    GPtrArray *open = profiler->open_loops;
    if (--open->len)
        add_nesting(loop, open->pdata[open->len - 1], time - invocation->start);
    if (loop->is_sampled)
        end_sample(profiler, loop, time);
}

/* Closes the scopes inside an activation, or all of them. */
static void unwind(struct profiler *profiler, const struct activation *activation, uint64_t time)
{
    struct position position = {time, activation ? activation->stack_pointer : 0, profiler->block};
    scopes_unwind(&profiler->scopes, activation ? activation->scope_depth : 0, &position);
}

static void end_innermost(struct profiler *profiler, uint64_t time)
{
    const struct activation *activation = innermost(profiler);
    unwind(profiler, activation, time);
    scopes_end_step(&profiler->scopes, time);
    (activation->loop ? end_invocation : end_call)(profiler, activation, time);
    profiler->activations->len--;
}

static uint64_t stack_pointer(const struct profiler *profiler)
{
    return profiler->chip->cores[0].hart.reg[REG_SP];
}

/* Frames below the stack pointer have been left by longjmp, an exception or a change of context. */
static struct activation *innermost_alive(struct profiler *profiler, uint64_t time)
{
    struct activation *activation;
    while ((activation = innermost(profiler)) &&
           activation->stack_pointer < stack_pointer(profiler))
        end_innermost(profiler, time);
    return activation;
}

static bool is_of(const struct activation *activation, uint32_t block, bool is_loop)
{
    return activation && activation->block == block && (activation->loop != NULL) == is_loop;
}

static bool is_innermost(struct profiler *profiler, uint32_t block, bool is_loop, uint64_t time)
{
    return is_of(innermost(profiler), block, is_loop) ||
           is_of(innermost_alive(profiler, time), block, is_loop);
}

static bool begin(struct profiler *profiler, struct activation activation)
{
    innermost_alive(profiler, activation.start);
    activation.stack_pointer = stack_pointer(profiler);
    if (profiler->activations->len == DEEPEST_NEST)
        return false;
    activation.scope_depth = profiler->scopes.depth;
    g_array_append_val(profiler->activations, activation);
    struct step_name step = {activation.loop ? STEP_LOOP : STEP_CALL, activation.block,
                             activation.call};
    scopes_begin_step(&profiler->scopes, step, activation.start);
    return true;
}

static void open_scope(struct profiler *profiler, uint32_t block, bool is_function)
{
    struct scope_record **scope = &profiler->blocks[block].scope;
    if (G_UNLIKELY(!*scope)) {
        *scope = g_new0(struct scope_record, 1);
        (*scope)->block = block;
    }
    scopes_open(&profiler->scopes, *scope, is_function, stack_pointer(profiler));
}

/* One call may hold several functions in turn: those that a library calls back, and those that are
 * reached by tail calls. A function that no call leads to is a signal handler, and is no scope. */
static void enter_function(struct profiler *profiler, uint32_t entry, uint64_t time)
{
    const struct activation *call = innermost(profiler);
    if (call && call->loop)
        return;
    unwind(profiler, call, time);
    open_scope(profiler, entry, true);
    scopes_begin_run(&profiler->scopes, time);
}

static struct loop_record *loop_at(struct profiler *profiler, uint32_t header)
{
    struct loop_record **loop = &profiler->blocks[header].loop;
    if (!*loop) {
        *loop = g_new(struct loop_record, 1);
        **loop = (struct loop_record){
            .header = header,
            .nestings = g_array_new(false, false, sizeof(struct nesting)),
            .burst_left = BURST,
            .burst_weight = 1,
        };
    }
    return *loop;
}

static void enter(struct profiler *profiler, enum probe_kind kind, uint32_t header, uint64_t bound,
                  uint64_t time)
{
    struct loop_record *loop = loop_at(profiler, header);
    if (!begin(profiler, (struct activation){.loop = loop, .block = header, .start = time}))
        return;
    open_scope(profiler, header, false);
    if (loop->depth++) {
        loop->profile.recursive_invocations++;
        return;
    }
    g_ptr_array_add(profiler->open_loops, loop);
    uint64_t number = ++loop->profile.invocations;
    if (kind == PROBE_ENTER || number < loop->next_sample || profiler->tick > LAST_SAMPLED_TICK)
        return;
    if (!loop->analyzer)
        loop->analyzer = g_new0(struct analyzer, 1);
    loop->is_sampled = true;
    g_ptr_array_add(profiler->sampled, loop);
    struct invocation_start start = {
        .time = time,
        .tick = ++profiler->tick,
        .stack_pointer = stack_pointer(profiler),
        .follows = number > 1 && number == loop->last_sample + 1,
        .counted = kind == PROBE_ENTER_COUNTED,
        .bound = bound,
    };
    analyzer_new_invocation(loop->analyzer, &start);
}

static void trip(struct profiler *profiler, uint32_t header, uint64_t time)
{
    struct loop_record *loop = profiler->blocks[header].loop;
    bool is_under_way = is_innermost(profiler, header, true, time);
    if (is_under_way)
        scopes_begin_run(&profiler->scopes, time);
    if (is_under_way && loop->depth == 1) {
        loop->profile.trips++;
        if (loop->is_sampled)
            analyzer_record_values(loop->analyzer, &profiler->row, time, &profiler->tick);
    }
    profiler->row.count = profiler->row.always_used = 0;
}

static void leave(struct profiler *profiler, uint32_t header, uint64_t time)
{
    if (!is_innermost(profiler, header, true, time))
        return;
    const struct loop_record *loop = profiler->blocks[header].loop;
    if (loop->is_sampled && loop->depth == 1)
        analyzer_record_exit(loop->analyzer);
    end_innermost(profiler, time);
}

static void add_reduction(const struct loop_record *loop, uint64_t address)
{
    if (loop && loop->is_sampled && loop->depth == 1 &&
        loop->analyzer->reduction_count < MOST_REDUCTIONS)
        loop->analyzer->reductions[loop->analyzer->reduction_count++] = address;
}

/* The frame that was jumped to may have been in other loops, and was in a call. */
static void land(struct profiler *profiler, uint64_t loop_there, uint64_t time)
{
    for (const struct activation *activation; (activation = innermost_alive(profiler, time));) {
        if (activation->stack_pointer != stack_pointer(profiler) ||
            is_of(activation, loop_there - 1, true))
            break;
        end_innermost(profiler, time);
    }
}

static __attribute__((noinline)) void handle_event(struct profiler *profiler, enum probe_kind kind,
                                                   uint32_t block, uint64_t value, uint64_t time)
{
    switch (kind) {
    case PROBE_BLOCK:
        enter_function(profiler, block, time);
        profiler->block = block;
        break;
    case PROBE_TRIP:
        trip(profiler, block, time);
        break;
    case PROBE_ENTER:
    case PROBE_ENTER_PREDICTED:
    case PROBE_ENTER_COUNTED:
        enter(profiler, kind, block, value, time);
        break;
    case PROBE_REDUCTION:
        add_reduction(profiler->blocks[block].loop, value);
        break;
    case PROBE_CALL:
        begin(profiler, (struct activation){
                            .block = block, .call = MIN(value, MOST_CALLS - 1), .start = time});
        break;
    case PROBE_EXIT:
        leave(profiler, block, time);
        break;
    case PROBE_RETURN:
        if (is_innermost(profiler, block, false, time))
            end_innermost(profiler, time);
        profiler->block = block;
        break;
    case PROBE_LANDING:
        land(profiler, value, time);
        profiler->block = block;
        break;
    default:
        break;
    }
}

/* The count of a program that jumps into the middle of probes could run backwards. */
static uint64_t read_clock(struct profiler *profiler, uint64_t executed)
{
    profiler->time =
        MAX(profiler->time + profiler->probe_instructions, executed) - profiler->probe_instructions;
    return profiler->time;
}

void probes_handle(void *context, struct core *core, uint64_t tag, uint64_t value)
{
    struct profiler *profiler = context;
    enum probe_kind kind = tag % (1 << PROBE_BLOCK_SHIFT);
    uint32_t block = (uint32_t)tag >> PROBE_BLOCK_SHIFT;
    if (G_UNLIKELY(block >= profiler->block_count))
        return;
    profiler->probe_instructions += probe_instructions(kind);
    if (kind <= PROBE_TRIP) {
        profiler->blocks[block].count++;
        if (!profiler->blocks[block].is_entry) {
            edges_count(&profiler->edges, profiler->block, block);
            profiler->block = block;
            if (kind == PROBE_BLOCK)
                return;
        }
    }
    if (kind == PROBE_LIVE_IN || kind == PROBE_TALLY)
        row_append(&profiler->row, value, kind == PROBE_TALLY);
    else
        handle_event(profiler, kind, block, value,
                     read_clock(profiler, core_instructions_so_far(core) + 1));
}

uint64_t probes_finish(struct profiler *profiler)
{
    uint64_t time = read_clock(profiler, profiler->chip->cores[0].counts.executed);
    while (innermost(profiler))
        end_innermost(profiler, time);
    unwind(profiler, NULL, time);
    flows_finish(&profiler->scopes.flows);
    return time;
}
