/* What the facts are kept in, and the passes that fill it, in the order in which they run. */
#pragma once

#include "compiler-support/dependence/estimates.h"
#include "compiler-support/dependence/facts.h"

struct scope_facts {
    struct scope scope; /* first, so that a scope leads here */
    LLVMBasicBlockRef first, preheader;
    unsigned line;     /* of a loop's keyword */
    GPtrArray *blocks; /* its own, and the headers of the loops directly inside it, in order */
    double scale;      /* corrects LLVM's frequencies for constant trip counts */
    bool has_flows;    /* in the profile */
    GArray *effects;   /* of one run */
};

struct successor {
    LLVMBasicBlockRef block;
    double probability;
};

struct block_facts {
    struct scope_facts *scope;
    double frequency;
    double estimated; /* the same, whatever the profile says */
    double length;
    GArray *successors; /* each once */
};

struct function_facts {
    GPtrArray *blocks; /* in order */
    GPtrArray *scopes; /* the body, then loops before those that they hold */
    const struct component *component;
    double invocations; /* estimated, from outside its component */
    GArray *summary;    /* the effects that its callers see */
};

struct facts {
    struct analysis *analysis;
    const struct profile *profile;
    struct machine machine;
    double instructions;
    GArray *components;
    GHashTable *functions, *blocks;
    GHashTable *calls; /* to their struct lengths */
    GStringChunk *places;
};

static inline struct function_facts *function_facts(const struct facts *facts,
                                                    LLVMValueRef function)
{
    return g_hash_table_lookup(facts->functions, function);
}

static inline struct scope_facts *body_facts(const struct function_facts *function)
{
    return function->scopes->pdata[0];
}

static inline struct block_facts *block_facts(const struct facts *facts, LLVMBasicBlockRef block)
{
    return g_hash_table_lookup(facts->blocks, block);
}

/* NULL for an indirect call, or one of a library. */
static inline struct function_facts *callee_facts(const struct facts *facts, LLVMValueRef call)
{
    return ir_is_call(call) ? function_facts(facts, LLVMGetCalledValue(call)) : NULL;
}

/* Runs of a block that lies in the scope, for each of the scope's own. */
double frequency_in(const struct facts *facts, const struct scope_facts *scope,
                    LLVMBasicBlockRef block);

void frequencies_find(struct facts *facts, struct function_facts *function);
/* After those of the component's callees. */
void lengths_find(struct facts *facts, const struct component *component);
/* Sets the run's length, and each scope's runs and share. */
void lengths_total(struct facts *facts);
void measured_add(struct facts *facts, struct scope_facts *scope);
/* After those of the component's callees. */
void effects_summarise(struct facts *facts, const struct component *component);
/* Adds what the profile has not measured. */
void estimated_add(struct facts *facts, struct scope_facts *scope);
void merge_dependences(GArray *dependences);
