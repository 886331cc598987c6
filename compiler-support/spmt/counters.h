/* Counters: global integers that some code only adds to, in whatever functions it calls. A thread
 * would wait for every earlier addition. So each join sets the count so far aside as a debt and
 * starts again from 0, and the debt is added back before anything could read the counter. */
#pragma once

#include "compiler-support/dependence/facts.h"

struct counters;

struct counters *counters_new(LLVMModuleRef module);
void counters_free(struct counters *counters);

/* The code in which a debt may be open: a loop, or else what follows a join in its scope. */
struct stretch {
    LLVMBasicBlockRef header; /* of the loop that holds it, or NULL */
    LLVMValueRef join;        /* its first instruction; NULL for the whole loop */
};

GPtrArray *stretch_blocks(struct analysis *analysis, struct stretch stretch);

/* The counters that the stretch's threads should keep to themselves, as one of the scope's
 * dependences goes through one of them. */
GPtrArray *counters_find(const struct counters *counters, struct analysis *analysis,
                         const struct scope *scope, struct stretch stretch);
/* Whether the dependence goes through one of `found`. */
bool counters_explain(GPtrArray *found, const struct dependence *dependence);
/* Whether a loop's phi only holds a copy of the counter. */
bool counter_is_copied_by(LLVMValueRef counter, LLVMValueRef phi);

/* Such a phi, found before any edit: the proof would fail on code that has been rewritten. */
struct counter_copy {
    LLVMValueRef counter, phi;
};

/* Replaces the phi by a load. All of a loop's copies must go before it is rewritten. */
void counter_reload(struct counter_copy copy);
/* Rewrites the stretch. Inner stretches go first; one after a join must begin a block. */
void counter_privatise(LLVMValueRef counter, struct analysis *analysis, struct stretch stretch);
