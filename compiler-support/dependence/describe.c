/* Lists the facts for a reader. */
#include "compiler-support/dependence/tables.h"

enum { LISTING_FORMAT = 1 };

#define LEAST_SHARE 0.001

static const char *name_of(LLVMValueRef value)
{
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "a pointer";
}

static unsigned line_of_loop(const struct facts *facts, LLVMBasicBlockRef header)
{
    return block_facts(facts, header)->scope->line;
}

static void describe_step(GString *text, const struct facts *facts, struct step step)
{
    LLVMValueRef instruction = step.instruction;
    if (step.loop)
        g_string_append(text, "loop");
    else if (ir_is_call(instruction))
        g_string_append_printf(text, "call of %s", name_of(LLVMGetCalledValue(instruction)));
    else
        g_string_append(text, LLVMIsAReturnInst(instruction)     ? "return"
                              : LLVMIsAStoreInst(instruction)    ? "store"
                              : LLVMIsAMemIntrinsic(instruction) ? "copy"
                                                                 : "load");
    g_string_append_printf(text, " at %u",
                           step.loop ? line_of_loop(facts, step.loop)
                                     : LLVMGetDebugLocLine(instruction));
}

static void describe_dependence(GString *text, const struct facts *facts,
                                const struct dependence *dependence)
{
    g_string_append(text, dependence->is_measured ? "  measured: " : "  estimated: ");
    if (dependence->is_wait)
        g_string_append(text, "wait");
    else
        describe_step(text, facts, dependence->producer);
    g_string_append(text, " -> ");
    describe_step(text, facts, dependence->consumer);
    g_string_append_printf(text,
                           "; distance %.1f, probability %.3f, last store %.0f, first load %.0f, "
                           "lag %.0f, predictable %.2f; %s -> %s",
                           dependence->distance, dependence->probability, dependence->last_store,
                           dependence->first_load, dependence->lag, dependence->predictable,
                           dependence->store_place, dependence->load_place);
    if (dependence->variable)
        g_string_append_printf(text, " through %s", name_of(dependence->variable));
    g_string_append_c(text, '\n');
}

static void describe_scope(GString *text, const struct facts *facts, const struct scope *scope)
{
    g_string_append(text, name_of(scope->function));
    if (scope->header)
        g_string_append_printf(text, ", loop at %u", line_of_loop(facts, scope->header));
    g_string_append_printf(text,
                           ": %s; runs %.0f, trips %.1f, typical %.1f, length %.0f, share %.3f%s\n",
                           scope->is_measured ? "measured" : "estimated", scope->runs, scope->trips,
                           scope->typical_trips, scope->lengths.mean, scope->share,
                           scope->is_recursive ? "; recursive" : "");
    for (guint i = 0; i < scope->dependences->len; i++)
        describe_dependence(text, facts, &g_array_index(scope->dependences, struct dependence, i));
}

char *facts_describe(const struct facts *facts)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "spmtcc dependences, format %d: a run of %.0f instructions\n",
                    LISTING_FORMAT, facts->instructions);
    for (guint i = 0; i < facts->components->len; i++) {
        const GPtrArray *functions =
            g_array_index(facts->components, struct component, i).functions;
        for (guint k = 0; k < functions->len; k++) {
            const GPtrArray *scopes = function_facts(facts, functions->pdata[k])->scopes;
            for (guint n = 0; n < scopes->len; n++)
                if (((const struct scope *)scopes->pdata[n])->share >= LEAST_SHARE)
                    describe_scope(text, facts, scopes->pdata[n]);
        }
    }
    return g_string_free(text, false);
}
