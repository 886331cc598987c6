#include "compiler-support/spmt/nesting.h"

#include "compiler-support/spmt/timeline.h"

#define BUSY_ENOUGH 0.65   /* of the cores */
#define WORTH_A_TRIAL 0.02 /* of the run */
#define NEGLIGIBLE_DELAY 5 /* percent */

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

struct placing {
    const struct plan *plan;
    GHashTable *callers; /* by function; NULL stands for those called through pointers */
    bool prunes;
    guint next; /* the first thread of the function at hand */
};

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

static void put_in_reserve(struct thread *thread, const char *reason)
{
    thread->way = 0;
    thread->is_reserve = true;
    g_string_append_printf(thread->reason, "; %s", reason);
}

/* Returns the surroundings of what runs inside the thread. */
static struct surroundings place_thread(const struct placing *placing, struct thread *thread,
                                        struct surroundings around)
{
    const struct limits *limits = &placing->plan->limits;
    thread->outer = around.thread;
    if (thread->way && placing->prunes && around.parallelism >= BUSY_ENOUGH * limits->cores)
        put_in_reserve(thread, "the threads around it keep the cores busy");
    if ((thread->way || (thread->is_reserve && thread->speedup > WORTHWHILE)) &&
        (thread->recurses || thread->kind == THREAD_LOOP))
        around.thread = thread;
    if (thread->way && thread->recurses)
        around.parallelism = limits->cores;
    else if (thread->way && thread->kind == THREAD_LOOP && thread->length <= limits->comfortable)
        around.parallelism *= thread->speedup;
    return around;
}

static struct thread *thread_in(const struct plan *plan, guint index, LLVMValueRef function)
{
    struct thread *thread = index < plan->threads->len ? plan_thread(plan, index) : NULL;
    return thread && thread->scope->function == function ? thread : NULL;
}

/* Threads across a recursive call surround the whole function, as most of its runs lie inside. */
static void place_threads(struct placing *placing, GPtrArray *timelines)
{
    LLVMValueRef function = ((const struct timeline *)timelines->pdata[0])->scope->function;
    struct surroundings outside = surroundings_of_function(placing->callers, function);
    struct surroundings inside = outside;
    struct thread *thread = NULL;
    for (guint i = placing->next; (thread = thread_in(placing->plan, i, function)); i++) {
        struct surroundings around =
            thread->recurses ? place_thread(placing, thread, outside) : inside;
        inside = around.parallelism > inside.parallelism ? around : inside;
    }
    g_autoptr(GHashTable) by_scope = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < timelines->len; i++) {
        const struct timeline *timeline = timelines->pdata[i];
        const struct surroundings *outer = g_hash_table_lookup(by_scope, timeline->scope->outer);
        struct surroundings around = outer ? *outer : inside;
        for (; (thread = thread_in(placing->plan, placing->next, function)) &&
               thread->scope == timeline->scope;
             placing->next++)
            if (!thread->recurses)
                around = place_thread(placing, thread, around);
        g_hash_table_insert(by_scope, (void *)timeline->scope, g_memdup2(&around, sizeof around));
        note_calls(timeline, around, placing->callers);
    }
}

static void place_all(const struct plan *plan, GPtrArray *procedures, bool prunes)
{
    g_autoptr(GHashTable) callers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct placing placing = {plan, callers, prunes, 0};
    for (guint i = 0; i < procedures->len; i++)
        place_threads(&placing, procedures->pdata[i]);
}

/* Inner threads run first, and undo the timing by which an outer one was to miss its dependences.
 * Its squashes would then teach the hardware to hold back their loads as well. */
static void yield_to_inner_threads(const struct plan *plan)
{
    g_autofree double *saved = g_new0(double, plan->threads->len); /* inside each, of the run */
    for (guint i = plan->threads->len; i-- > 0;) {
        struct thread *thread = plan_thread(plan, i);
        if (thread->share <= 0)
            continue;
        double inner = 1 / MAX(1 - saved[i] / thread->share, 1.0 / plan->limits.cores);
        double own = !thread->way ? 1 : thread->recurses ? plan->limits.cores : thread->speedup;
        bool is_risky =
            thread->delay > NEGLIGIBLE_DELAY || thread->length > plan->limits.comfortable;
        if (thread->way && !thread->recurses && is_risky && inner > 0.75 * own && saved[i] > 0)
            put_in_reserve(thread, "the threads inside it do as well");
        if (thread->outer && (thread->kind == THREAD_LOOP || thread->recurses))
            saved[thread->outer->point] += thread->share * (1 - 1 / MAX(MAX(own, inner), 1));
    }
}

void nesting_choose(const struct plan *plan, GPtrArray *procedures)
{
    place_all(plan, procedures, false);
    if (plan->everywhere || plan->is_named)
        return;
    yield_to_inner_threads(plan);
    place_all(plan, procedures, true);
    for (guint i = 0; i < plan->threads->len; i++)
        plan_thread(plan, i)->is_reserve &= plan_thread(plan, i)->share > WORTH_A_TRIAL;
}
