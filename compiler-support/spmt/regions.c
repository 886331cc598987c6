/* Region markers, by which a build with threads is compared with one without. */
#include "compiler-support/spmt/plan.h"

enum { SHORTEST_REGION = 1000 }; /* instructions, beside which two markers cost next to nothing */

static bool is_outermost(const struct thread *thread)
{
    const struct thread *outer = thread->outer;
    while (outer && !outer->way)
        outer = outer->outer;
    return !outer;
}

static void bound_calls(const struct plan *plan, const struct thread *thread)
{
    LLVMValueRef function = thread->scope->function;
    g_autoptr(GPtrArray) users = ir_users(function);
    for (guint i = 0; i < users->len; i++) {
        LLVMValueRef call = LLVMIsACallInst(users->pdata[i]);
        if (!call || LLVMGetCalledValue(call) != function ||
            LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail)
            continue;
        LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
        if (ir_is_defined(caller) && !facts_of_function(plan->facts, caller)->is_recursive)
            marker_bound_call(call, thread->location);
    }
}

/* A loop is a region by itself. For other threads it is the outermost call of their function. */
void plan_mark_regions(const struct plan *plan)
{
    g_autoptr(GHashTable) bounded = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < plan->threads->len; i++) {
        const struct thread *thread = plan_thread(plan, i);
        const struct scope *scope = thread->scope;
        if (!thread->way || !is_outermost(thread))
            continue;
        if (thread->kind == THREAD_LOOP && !thread->recurses) {
            g_autoptr(Loop) loop = loop_new(plan->analysis, scope->header);
            if (plan->is_named || scope->trips * scope->lengths.mean >= SHORTEST_REGION)
                marker_bound_loop(loop, SCHEME_SPMT);
        } else if ((!scope->is_measured ||
                    facts_of_function(plan->facts, scope->function)->outermost_length >=
                        SHORTEST_REGION) &&
                   g_hash_table_add(bounded, scope->function)) {
            bound_calls(plan, thread);
        }
    }
}
