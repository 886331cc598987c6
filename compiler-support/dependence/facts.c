#include "compiler-support/choice/cost.h"
#include "compiler-support/dependence/effects.h"

#include <llvm-c/DebugInfo.h>

static void free_scope(void *pointer)
{
    struct scope_facts *scope = pointer;
    g_array_unref(scope->scope.dependences);
    g_ptr_array_unref(scope->blocks);
    g_array_unref(scope->effects);
    g_free(scope);
}

static void free_block(void *pointer)
{
    struct block_facts *block = pointer;
    g_array_unref(block->successors);
    g_free(block);
}

static void free_function(void *pointer)
{
    struct function_facts *function = pointer;
    g_ptr_array_unref(function->blocks);
    g_ptr_array_unref(function->scopes);
    g_array_unref(function->summary);
    g_free(function);
}

/* It takes the blocks from the scopes outside it. */
static struct scope_facts *add_scope(struct facts *facts, struct function_facts *function,
                                     GPtrArray *blocks)
{
    struct scope_facts *scope = g_new(struct scope_facts, 1);
    LLVMBasicBlockRef first = blocks->pdata[0];
    const struct scope_facts *outer = block_facts(facts, first)->scope;
    *scope = (struct scope_facts){
        .scope = {.function = LLVMGetBasicBlockParent(first),
                  .header = outer ? first : NULL,
                  .outer = outer ? &outer->scope : NULL,
                  .is_recursive = function->component->is_recursive,
                  .trips = 1,
                  .dependences = g_array_new(false, false, sizeof(struct dependence))},
        .first = first,
        .blocks = g_ptr_array_new(),
        .scale = 1,
        .effects = effects_new(),
    };
    for (guint i = 0; i < blocks->len; i++)
        block_facts(facts, blocks->pdata[i])->scope = scope;
    g_ptr_array_add(function->scopes, scope);
    return scope;
}

static void add_scopes(struct facts *facts, struct function_facts *function)
{
    LLVMValueRef code = add_scope(facts, function, function->blocks)->scope.function;
    g_autoptr(GPtrArray) headers = analysis_loop_headers(facts->analysis, code);
    for (guint i = 0; i < headers->len; i++) {
        g_autoptr(Loop) loop = loop_new(facts->analysis, headers->pdata[i]);
        if (!loop->simplified)
            continue;
        struct scope_facts *scope = add_scope(facts, function, loop->blocks);
        scope->preheader = loop->preheader;
        scope->line = loop->location ? LLVMDILocationGetLine(loop->location) : 0;
    }
    for (guint i = 0; i < function->blocks->len; i++) {
        LLVMBasicBlockRef block = function->blocks->pdata[i];
        struct scope_facts *scope = block_facts(facts, block)->scope;
        g_ptr_array_add(scope->blocks, block);
        if (block == scope->scope.header)
            g_ptr_array_add(((const struct scope_facts *)scope->scope.outer)->blocks, block);
    }
}

/* Each comes before those that it leads to, back edges aside. Dead ones come last. */
static GPtrArray *blocks_in_order(LLVMValueRef function)
{
    GPtrArray *blocks = bridge_reverse_post_order(function);
    g_autoptr(GHashTable) live = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < blocks->len; i++)
        g_hash_table_add(live, blocks->pdata[i]);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        if (!g_hash_table_contains(live, block))
            g_ptr_array_add(blocks, block);
    return blocks;
}

static void add_function(struct facts *facts, const struct component *component, LLVMValueRef code)
{
    struct function_facts *function = g_new(struct function_facts, 1);
    *function = (struct function_facts){.blocks = blocks_in_order(code),
                                        .scopes = g_ptr_array_new_with_free_func(free_scope),
                                        .component = component,
                                        .summary = effects_new()};
    g_hash_table_insert(facts->functions, code, function);
    for (guint i = 0; i < function->blocks->len; i++) {
        struct block_facts *block = g_new0(struct block_facts, 1);
        block->successors = g_array_new(false, false, sizeof(struct successor));
        g_hash_table_insert(facts->blocks, function->blocks->pdata[i], block);
    }
    add_scopes(facts, function);
    frequencies_find(facts, function);
}

static void study(struct facts *facts, const struct component *component)
{
    GPtrArray *functions = component->functions;
    for (guint i = 0; i < functions->len; i++)
        add_function(facts, component, functions->pdata[i]);
    lengths_find(facts, component);
    effects_summarise(facts, component);
    for (guint i = 0; i < functions->len; i++) {
        GPtrArray *scopes = function_facts(facts, functions->pdata[i])->scopes;
        for (guint k = 0; k < scopes->len; k++) {
            struct scope_facts *scope = scopes->pdata[k];
            measured_add(facts, scope);
            estimated_add(facts, scope);
            merge_dependences(scope->scope.dependences);
        }
        analysis_forget(facts->analysis, functions->pdata[i]);
    }
}

struct facts *facts_new(LLVMModuleRef module, struct analysis *analysis,
                        const struct profile *profile, const struct machine *machine)
{
    struct facts *facts = g_new(struct facts, 1);
    *facts = (struct facts){
        .analysis = analysis,
        .profile = profile,
        .machine = *machine,
        .components = estimates_components(module),
        .functions = g_hash_table_new_full(NULL, NULL, NULL, free_function),
        .blocks = g_hash_table_new_full(NULL, NULL, NULL, free_block),
        .calls = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .places = g_string_chunk_new(256),
    };
    for (guint i = 0; i < facts->components->len; i++)
        study(facts, &g_array_index(facts->components, struct component, i));
    lengths_total(facts);
    return facts;
}

void facts_free(struct facts *facts)
{
    g_array_unref(facts->components);
    g_hash_table_unref(facts->functions);
    g_hash_table_unref(facts->blocks);
    g_hash_table_unref(facts->calls);
    g_string_chunk_free(facts->places);
    g_free(facts);
}

double facts_instructions(const struct facts *facts)
{
    return facts->instructions;
}

const struct scope *facts_of_function(const struct facts *facts, LLVMValueRef function)
{
    return &body_facts(function_facts(facts, function))->scope;
}

const struct scope *facts_scope_of(const struct facts *facts, LLVMBasicBlockRef block)
{
    return &block_facts(facts, block)->scope->scope;
}

double facts_frequency(const struct facts *facts, LLVMBasicBlockRef block)
{
    return block_facts(facts, block)->frequency;
}

double facts_probability(const struct facts *facts, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    const GArray *successors = block_facts(facts, from)->successors;
    for (guint i = 0; i < successors->len; i++)
        if (g_array_index(successors, struct successor, i).block == to)
            return g_array_index(successors, struct successor, i).probability;
    return 0;
}

LLVMBasicBlockRef facts_likely_successor(const struct facts *facts, LLVMBasicBlockRef block)
{
    const GArray *successors = block_facts(facts, block)->successors;
    struct successor best = {NULL, -1};
    for (guint i = 0; i < successors->len; i++)
        if (g_array_index(successors, struct successor, i).probability > best.probability)
            best = g_array_index(successors, struct successor, i);
    return best.block;
}

double facts_block_length(const struct facts *facts, LLVMBasicBlockRef block)
{
    return block_facts(facts, block)->length;
}

const struct lengths *facts_call_lengths(const struct facts *facts, LLVMValueRef instruction)
{
    return g_hash_table_lookup(facts->calls, instruction);
}

double facts_instruction_length(const struct facts *facts, LLVMValueRef instruction)
{
    const struct lengths *call = facts_call_lengths(facts, instruction);
    return call ? call->mean : !cost_is_free(instruction);
}
