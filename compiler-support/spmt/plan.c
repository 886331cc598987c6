/* Partitions the procedures, callers first, and leaves out the threads that would only run inside
 * others that already keep the cores busy. */
#include "compiler-support/choice/candidate.h"
#include "compiler-support/spmt/partition.h"

#define BUSY_ENOUGH 0.65   /* of the cores */
#define WORTH_A_TRIAL 0.02 /* of the run */

/* What runs around a piece of code. */
struct surroundings {
    double parallelism;
    struct thread *thread; /* the innermost that is chosen or in reserve */
};

/* The same for a function, over all its calls. */
struct callers {
    double time, parallel_time, longest;
    struct thread *thread; /* around the longest */
};

struct limits limits_for(const struct machine *machine, const struct spmt_settings *settings)
{
    /* A spawn and a commit are each a message, and the pipeline has to fill between them. */
    double overhead = 5 * machine->message_latency + 5;
    double least = settings->min_size ? settings->min_size : 4 * overhead;
    double most = settings->max_size ? settings->max_size : 2e6;
    return (struct limits){
        .cores = MAX(machine->cores, 2),
        .least = least,
        .ideal = MIN(MAX(28 * overhead, 2 * least), most / 1.5),
        .most = most,
        .comfortable = machine->l2_size / 8,
        .overhead = overhead,
        .latency = 3 * machine->message_latency + 5,
    };
}

struct thread *thread_new(const struct scope *scope, enum thread_kind kind,
                          LLVMMetadataRef location)
{
    struct thread *thread = g_new(struct thread, 1);
    *thread = (struct thread){
        .kind = kind,
        .scope = scope,
        .location = location,
        .awaited_stores = g_hash_table_new(NULL, NULL),
        .stale_loads = g_hash_table_new(NULL, NULL),
        .reason = g_string_new(NULL),
    };
    return thread;
}

void thread_free(struct thread *thread)
{
    g_hash_table_unref(thread->awaited_stores);
    g_hash_table_unref(thread->stale_loads);
    g_clear_pointer(&thread->counters, g_ptr_array_unref);
    g_string_free(thread->reason, true);
    g_free(thread->live_ins);
    g_free(thread);
}

/* NULL stands for the callee of a call through a pointer, and calls all that may be one. */
static void add_callees_first(GPtrArray *order, GHashTable *seen, GPtrArray *functions,
                              LLVMValueRef function)
{
    if (!g_hash_table_add(seen, function))
        return;
    for (guint i = 0; !function && i < functions->len; i++)
        if (bridge_is_address_taken(functions->pdata[i]))
            add_callees_first(order, seen, functions, functions->pdata[i]);
    if (!function || !ir_is_defined(function))
        return;
    g_autoptr(GPtrArray) blocks = ir_blocks(function);
    g_autoptr(GPtrArray) instructions = ir_instructions(blocks);
    for (guint i = 0; i < instructions->len; i++)
        if (ir_is_call(instructions->pdata[i]))
            add_callees_first(order, seen, functions,
                              LLVMIsAFunction(LLVMGetCalledValue(instructions->pdata[i])));
    g_ptr_array_add(order, function);
}

static struct surroundings surroundings_of_function(GHashTable *callers, LLVMValueRef function)
{
    const struct callers *calls = g_hash_table_lookup(callers, function);
    if (!calls && bridge_is_address_taken(function))
        calls = g_hash_table_lookup(callers, NULL);
    return calls && calls->time > 0
               ? (struct surroundings){calls->time / calls->parallel_time, calls->thread}
               : (struct surroundings){1, NULL};
}

static void note_calls(const struct timeline *timeline, struct surroundings around,
                       GHashTable *callers)
{
    double runs = facts_of_function(timeline->facts, timeline->scope->function)->runs;
    for (guint i = 0; i < timeline->moments->len; i++) {
        const struct moment *moment = timeline_at(timeline, i);
        if (!moment->instruction || !ir_is_call(moment->instruction))
            continue;
        LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(moment->instruction));
        if (!g_hash_table_contains(callers, callee))
            g_hash_table_insert(callers, callee, g_new0(struct callers, 1));
        struct callers *calls = g_hash_table_lookup(callers, callee);
        double time = runs * moment->node->frequency * moment->length;
        calls->time += time;
        calls->parallel_time += time / around.parallelism;
        if (time > calls->longest) {
            calls->longest = time;
            calls->thread = around.thread;
        }
    }
}

/* Returns the surroundings of what runs inside the thread. */
static struct surroundings place_thread(const struct plan *plan, struct thread *thread,
                                        struct surroundings around)
{
    thread->outer = around.thread;
    if (thread->way && !plan->everywhere && !plan->is_named &&
        around.parallelism >= BUSY_ENOUGH * plan->limits.cores) {
        thread->way = 0;
        thread->is_reserve = true;
        g_string_append(thread->reason, "; the threads around it keep the cores busy");
    }
    thread->is_reserve &= thread->share > WORTH_A_TRIAL;
    if (!thread->way)
        return around;
    if (thread->recurses)
        around.parallelism = plan->limits.cores;
    else if (thread->kind == THREAD_LOOP && thread->length <= plan->limits.comfortable)
        around.parallelism *= thread->speedup;
    if (thread->recurses || thread->kind == THREAD_LOOP)
        around.thread = thread;
    return around;
}

/* Threads across a recursive call surround the whole function, as most of its runs lie inside. */
static void place_threads(const struct plan *plan, guint first, GPtrArray *timelines,
                          GHashTable *callers)
{
    const struct timeline *body = timelines->pdata[0];
    struct surroundings outside = surroundings_of_function(callers, body->scope->function);
    struct surroundings inside = outside;
    for (guint i = first; i < plan->threads->len; i++) {
        struct thread *thread = plan_thread(plan, i);
        struct surroundings around =
            thread->recurses ? place_thread(plan, thread, outside) : inside;
        inside = inside.thread == outside.thread ? around : inside;
    }
    g_autoptr(GHashTable) by_scope = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    guint next = first;
    for (guint i = 0; i < timelines->len; i++) {
        const struct timeline *timeline = timelines->pdata[i];
        const struct surroundings *outer = g_hash_table_lookup(by_scope, timeline->scope->outer);
        struct surroundings around = outer ? *outer : inside;
        for (; next < plan->threads->len && plan_thread(plan, next)->scope == timeline->scope;
             next++)
            if (!plan_thread(plan, next)->recurses)
                around = place_thread(plan, plan_thread(plan, next), around);
        g_hash_table_insert(by_scope, (void *)timeline->scope, g_memdup2(&around, sizeof around));
        note_calls(timeline, around, callers);
    }
}

void plan_partition(struct plan *plan)
{
    plan->threads = g_ptr_array_new_with_free_func((GDestroyNotify)thread_free);
    plan->counters = counters_new(plan->module);
    g_autoptr(GPtrArray) functions = ir_defined_functions(plan->module);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < functions->len; i++)
        add_callees_first(order, seen, functions, functions->pdata[i]);
    g_autoptr(GHashTable) callers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = order->len; i-- > 0;) {
        guint first = plan->threads->len;
        g_autoptr(GPtrArray) timelines =
            timelines_new(plan->facts, plan->analysis, order->pdata[i], plan->limits.least);
        partition_a_procedure(plan, timelines);
        place_threads(plan, first, timelines, callers);
        analysis_forget(plan->analysis, order->pdata[i]);
    }
    for (guint i = 0; i < plan->threads->len; i++)
        plan_thread(plan, i)->point = i;
}

void plan_clear(struct plan *plan)
{
    g_clear_pointer(&plan->threads, g_ptr_array_unref);
    g_clear_pointer(&plan->counters, counters_free);
}

struct marker *plan_markers(const struct plan *plan)
{
    struct marker *markers = g_new(struct marker, plan->threads->len);
    for (guint i = 0; i < plan->threads->len; i++)
        markers[i] = thread_marker(plan_thread(plan, i));
    return markers;
}

GArray *plan_candidates(const struct plan *plan)
{
    static const char *const kinds[] = {
        [THREAD_LOOP] = "loop",
        [THREAD_INDEPENDENT] = "control-independent",
        [THREAD_SPECULATIVE] = "control-speculative",
    };
    GArray *candidates = candidates_new();
    for (guint i = 0; i < plan->threads->len; i++) {
        const struct thread *thread = plan_thread(plan, i);
        struct candidate candidate = {
            .header = LLVMGetEntryBasicBlock(thread->scope->function),
            .place = marker_place_at(thread->location),
            .obstacle = thread->ways ? NULL : thread->reason->str,
            .live_ins = g_strdup(thread->live_ins),
            .evidence = plan->is_profiled
                            ? g_strdup_printf("point %u; %.1f%% of the run", i, 100 * thread->share)
                            : g_strdup_printf("point %u", i),
        };
        candidate_decide(&candidate, thread->way > 0, "%s thread: %s", kinds[thread->kind],
                         thread->reason->str);
        g_array_append_val(candidates, candidate);
    }
    return candidates;
}
