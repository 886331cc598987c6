#include "compiler-support/coproc/paths.h"

#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/editing.h"

enum {
    ACTIVATIONS_PER_DEPARTURE = 200, /* or more, for a trained block to be left out */
    SMALL_CALLEE = 60,               /* instructions, that an untrained block may call */
    MOST_COPIED = 30000,             /* instructions, before they are simplified */
};

struct copier {
    struct thread *thread;
    GHashTable *callees; /* from a function to its finished copy, or to NULL while it is copied */
    char *first_lack;
    unsigned instructions;
};

static const struct traced_block *traced(const struct copier *copier, LLVMBasicBlockRef block)
{
    const struct candidate_thread *trace = copier->thread->trace;
    return trace ? candidate_thread_block(trace, block) : NULL;
}

/* The blocks that piece_of_function has added ran whenever their function did. */
static bool is_untrained(const struct copier *copier, LLVMBasicBlockRef block)
{
    return copier->thread->trace && !traced(copier, block) &&
           block != LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(block)) &&
           !LLVMIsAReturnInst(ir_first_non_phi(block));
}

static bool has_run(const struct copier *copier, LLVMValueRef function)
{
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    return traced(copier, entry) ||
           (ir_successors(entry) == 1 && traced(copier, ir_successor(entry, 0)));
}

/* Takes `lack`, which is NULL where the block is merely untrained. */
static void leave_out(struct copier *copier, LLVMBasicBlockRef original, LLVMValueRef instruction,
                      char *lack)
{
    struct thread *thread = copier->thread;
    const struct traced_block *counts = traced(copier, original);
    g_autofree char *place = thread_place_of(instruction);
    g_autofree char *reason =
        lack ? g_strdup_printf("the coprocessor lacks %s, needed%s", lack, place) : NULL;
    g_free(lack);
    if (counts && !thread->is_forced &&
        counts->count * ACTIVATIONS_PER_DEPARTURE > thread->trace->activations)
        thread_decline(thread, "%s", reason);
    if (!copier->first_lack)
        copier->first_lack = g_steal_pointer(&reason);
    thread->left_out_blocks++;
    thread->leaves_live_path |= !LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(original));
    check_abort_at(ir_first_non_phi(LLVMGetInstructionParent(instruction)), COPROC_PATH);
}

/* A negative argument sets errno, which only the main processor can do. */
static void take_square_root(LLVMValueRef call)
{
    g_autoptr(Builder) builder = ir_builder_before(call);
    LLVMValueRef square = LLVMGetOperand(call, 0);
    check_build(builder,
                LLVMBuildFCmp(builder, LLVMRealOGE, square, LLVMConstNull(LLVMTypeOf(square)), ""),
                COPROC_PATH);
    LLVMReplaceAllUsesWith(call, build_intrinsic(builder, "llvm.sqrt", &square, 1));
    LLVMInstructionEraseFromParent(call);
}

static LLVMValueRef copy_callee(struct copier *copier, LLVMValueRef function);

/* The functions that training saw, of those that an indirect call could reach. */
static GPtrArray *find_targets(struct copier *copier, LLVMValueRef call)
{
    g_autoptr(GPtrArray) functions = ir_defined_functions(thread_module(copier->thread));
    GPtrArray *targets = g_ptr_array_new();
    for (guint i = 0; i < functions->len; i++) {
        LLVMValueRef function = functions->pdata[i];
        LLVMTypeRef type = LLVMGlobalGetValueType(function);
        if (type == LLVMGetCalledFunctionType(call) && !LLVMIsFunctionVarArg(type) &&
            has_run(copier, function) && bridge_is_address_taken(function) &&
            copy_callee(copier, function))
            g_ptr_array_add(targets, function);
    }
    return targets;
}

static void test_targets(struct copier *copier, LLVMValueRef call, GPtrArray *calls)
{
    g_autoptr(GPtrArray) targets = find_targets(copier, call);
    for (guint i = 0; i < targets->len; i++)
        g_ptr_array_add(calls, editing_test_callee(call, targets->pdata[i]));
    check_abort_at(call, COPROC_PATH);
}

static char *callee_lack(struct copier *copier, LLVMValueRef call)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAFunction(callee))
        return paths_is_square_root(call) || copy_callee(copier, callee) ? NULL
                                                                         : g_strdup("recursion");
    g_autoptr(GPtrArray) targets = find_targets(copier, call);
    return targets->len ? NULL : g_strdup("the target of a call through a pointer");
}

static bool is_small(LLVMValueRef callee)
{
    g_autoptr(GPtrArray) body = function_instructions(callee);
    return body->len <= SMALL_CALLEE;
}

static bool calls_little(struct copier *copier, LLVMValueRef call)
{
    if (LLVMIsAFunction(LLVMGetCalledValue(call)))
        return is_small(LLVMGetCalledValue(call));
    g_autoptr(GPtrArray) targets = find_targets(copier, call);
    return targets->len == 1 && is_small(targets->pdata[0]);
}

static void prune_block(struct copier *copier, LLVMBasicBlockRef original, LLVMBasicBlockRef block,
                        GPtrArray *calls)
{
    bool untrained = is_untrained(copier, original);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        copier->thread->source_instructions++;
        char *lack = paths_lack(copier->thread->machine, at);
        bool is_costly = untrained && ir_is_call(at) && !calls_little(copier, at);
        if (!lack && !is_costly && ir_is_call(at))
            lack = callee_lack(copier, at);
        if (lack || is_costly) {
            leave_out(copier, original, at, lack);
            return;
        }
        if (ir_is_call(at))
            g_ptr_array_add(own, at);
    }
    if (untrained) {
        g_autoptr(Builder) builder = ir_builder_before(ir_first_non_phi(block));
        check_build(builder,
                    LLVMConstAllOnes(LLVMInt1TypeInContext(ir_context(copier->thread->code))),
                    MARK_UNTRAINED);
    }
    for (guint i = 0; i < own->len; i++) {
        if (paths_is_square_root(own->pdata[i]))
            take_square_root(own->pdata[i]);
        else if (LLVMIsAFunction(LLVMGetCalledValue(own->pdata[i])))
            g_ptr_array_add(calls, own->pdata[i]);
        else
            test_targets(copier, own->pdata[i], calls);
    }
}

static void prune_and_inline(struct copier *copier, GPtrArray *originals, GHashTable *copies)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < originals->len && !copier->thread->obstacle; i++)
        prune_block(copier, originals->pdata[i], g_hash_table_lookup(copies, originals->pdata[i]),
                    calls);
    for (guint i = 0; i < calls->len && !copier->thread->obstacle; i++) {
        LLVMValueRef call = calls->pdata[i];
        LLVMValueRef callee = g_hash_table_lookup(copier->callees, LLVMGetCalledValue(call));
        g_autoptr(GPtrArray) body = function_instructions(callee);
        LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, callee);
        copier->instructions += body->len;
        copier->thread->calls++;
        if (copier->instructions > MOST_COPIED)
            thread_decline(copier->thread,
                           "its code, with its callees', outgrows instruction memory");
        else if (!editing_inline(call))
            thread_decline(copier->thread, "a function that it calls cannot be copied into it");
    }
}

/* NULL for a function that is being copied already. */
static LLVMValueRef copy_callee(struct copier *copier, LLVMValueRef function)
{
    if (g_hash_table_contains(copier->callees, function))
        return g_hash_table_lookup(copier->callees, function);
    g_hash_table_insert(copier->callees, function, NULL);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) blocks = ir_blocks(function);
    LLVMValueRef copy = editing_copy_function(function, copies);
    prune_and_inline(copier, blocks, copies);
    editing_remove_dead_blocks(copy);
    g_hash_table_insert(copier->callees, function, copy);
    return copy;
}

static void delete_callee(void *copy)
{
    if (!copy)
        return;
    LLVMReplaceAllUsesWith(copy, LLVMGetPoison(LLVMTypeOf(copy)));
    LLVMDeleteFunction(copy);
}

/* A cursor that nears the end of its window pauses the loop, as the last trip does. */
static void add_room_test(LLVMValueRef goes_on)
{
    g_autoptr(Builder) builder = ir_builder_before(LLVMGetNextInstruction(goes_on));
    LLVMValueRef roomy = check_build(builder, LLVMConstAllOnes(LLVMTypeOf(goes_on)), MARK_ROOMY);
    LLVMValueRef both = LLVMBuildAnd(builder, roomy, roomy, "");
    LLVMReplaceAllUsesWith(goes_on, both);
    LLVMSetOperand(both, 0, goes_on);
}

static bool can_finish(const struct thread *thread)
{
    g_autoptr(GPtrArray) tests = checks_find(thread->code, MARK_ROOMY);
    return piece_is_loop(thread->piece) ? tests->len
                                        : !check_is_abort(LLVMGetEntryBasicBlock(thread->code));
}

bool paths_copy(struct thread *thread)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) callees = g_hash_table_new_full(NULL, NULL, NULL, delete_callee);
    struct copier copier = {thread, callees, NULL, 0};
    g_hash_table_insert(callees, thread->piece->region->function, NULL);
    LLVMValueRef goes_on = NULL;
    thread->code = piece_copy(thread->piece, ".coproc", copies, &goes_on);
    if (goes_on)
        add_room_test(goes_on);
    prune_and_inline(&copier, thread->piece->region->blocks, copies);
    editing_remove_dead_blocks(thread->code);
    checks_replace_branches(thread->code);
    if (!can_finish(thread))
        thread_decline(thread, "%s",
                       copier.first_lack ? copier.first_lack : "training never finished it");
    g_free(copier.first_lack);
    return !thread->obstacle;
}
