#include "compiler-support/choice/candidate.h"
#include "compiler-support/spmt/nesting.h"
#include "compiler-support/spmt/partition.h"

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
        .early_values = g_hash_table_new(NULL, NULL),
        .copies = g_array_new(false, false, sizeof(struct counter_copy)),
        .reason = g_string_new(NULL),
    };
    return thread;
}

void thread_free(struct thread *thread)
{
    g_hash_table_unref(thread->awaited_stores);
    g_hash_table_unref(thread->stale_loads);
    g_hash_table_unref(thread->early_values);
    g_array_unref(thread->copies);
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

void plan_partition(struct plan *plan)
{
    plan->threads = g_ptr_array_new_with_free_func((GDestroyNotify)thread_free);
    plan->counters = counters_new(plan->module);
    g_autoptr(GPtrArray) functions = ir_defined_functions(plan->module);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < functions->len; i++)
        add_callees_first(order, seen, functions, functions->pdata[i]);
    g_autoptr(GPtrArray) procedures =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = order->len; i-- > 0;) {
        GPtrArray *timelines =
            timelines_new(plan->facts, plan->analysis, order->pdata[i], plan->limits.least);
        g_ptr_array_add(procedures, timelines);
        partition_a_procedure(plan, timelines);
        analysis_forget(plan->analysis, order->pdata[i]);
    }
    for (guint i = 0; i < plan->threads->len; i++)
        plan_thread(plan, i)->point = i;
    nesting_choose(plan, procedures);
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
