#include "compiler-support/spmt/counters.h"

#include "compiler-support/loops/outline.h"

#include <string.h>

enum { MOST_COUNTERS = 4, MOST_STUDIED = 256 };

/* Functions, with those that call them. NULL stands for unknown code. */
struct counter {
    LLVMValueRef global;
    GHashTable *users;   /* that touch it */
    GHashTable *readers; /* that do more than add to it */
};

struct counters {
    GArray *all;
    GPtrArray *blind_callers; /* the functions that call unknown code */
};

/* A set of instructions, and those among them that hold the counter plus something. */
struct tally {
    LLVMValueRef global;
    GHashTable *inside; /* NULL for whole functions */
    LLVMBasicBlockRef header;
    GHashTable *values;
};

static LLVMValueRef function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

static bool is_inside(const struct tally *tally, LLVMValueRef instruction)
{
    return !tally->inside || g_hash_table_contains(tally->inside, instruction);
}

bool counter_is_copied_by(LLVMValueRef counter, LLVMValueRef phi)
{
    return LLVMIsAPHINode(phi) && cell_holds(counter, phi, LLVMGetInstructionParent(phi));
}

/* A loop's phi that only saves loading the counter stands for that load. */
static bool is_reading(const struct tally *tally, LLVMValueRef value)
{
    return (LLVMIsALoadInst(value) && LLVMGetOperand(value, 0) == tally->global) ||
           (LLVMGetInstructionParent(value) == tally->header &&
            counter_is_copied_by(tally->global, value));
}

static bool spread(struct tally *tally, LLVMValueRef value)
{
    if (!is_inside(tally, value))
        return false;
    if (!g_hash_table_add(tally->values, value))
        return true;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (!spread(tally, LLVMGetUser(use)))
            return false;
    return true;
}

/* Whether adding a constant to the counter would add just that to the value. */
static bool only_shifts(const struct tally *tally, LLVMValueRef value)
{
    if (is_reading(tally, value))
        return true;
    unsigned shifted = 0, count = 0;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        bool shifts = g_hash_table_contains(tally->values, LLVMGetOperand(value, i));
        shifted |= i < 3 ? shifts << i : 0;
        count += shifts;
    }
    switch (ir_opcode(value)) {
    case LLVMPHI:
        return count == LLVMCountIncoming(value) &&
               LLVMGetInstructionParent(value) != tally->header;
    case LLVMSelect:
        return shifted == 6;
    case LLVMAdd:
        return count == 1;
    case LLVMSub:
        return shifted == 1;
    case LLVMStore:
        return shifted == 1 && LLVMGetOperand(value, 1) == tally->global;
    default:
        return false;
    }
}

/* `accesses` are its loads and stores, and any phis that may be copies of it. */
static bool only_counts(struct tally *tally, GPtrArray *accesses)
{
    for (guint i = 0; i < accesses->len; i++)
        if (is_reading(tally, accesses->pdata[i]) && !spread(tally, accesses->pdata[i]))
            return false;
    for (guint i = 0; i < accesses->len; i++)
        if (LLVMIsAStoreInst(accesses->pdata[i]))
            g_hash_table_add(tally->values, accesses->pdata[i]);
    g_autoptr(GList) values = g_hash_table_get_keys(tally->values);
    for (GList *value = values; value; value = value->next)
        if (!only_shifts(tally, value->data))
            return false;
    return true;
}

static void add_with_callers(const struct counters *counters, GHashTable *functions,
                             LLVMValueRef function)
{
    if (!g_hash_table_add(functions, function))
        return;
    for (guint i = 0; !function && i < counters->blind_callers->len; i++)
        add_with_callers(counters, functions, counters->blind_callers->pdata[i]);
    if (!function)
        return;
    size_t length = 0;
    bool is_exported = LLVMGetLinkage(function) != LLVMInternalLinkage &&
                       !g_str_equal(LLVMGetValueName2(function, &length), "main");
    if (is_exported || bridge_is_address_taken(function))
        add_with_callers(counters, functions, NULL);
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsAInstruction(LLVMGetUser(use)))
            add_with_callers(counters, functions, function_of(LLVMGetUser(use)));
}

/* NULL for unknown code. */
static LLVMValueRef callee_of(LLVMValueRef call)
{
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    return callee && ir_is_defined(callee) ? callee : NULL;
}

static bool is_incremented(LLVMValueRef global)
{
    bool is_added_to = false;
    for (LLVMUseRef use = LLVMGetFirstUse(global); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef access = LLVMGetUser(use);
        if (ir_access_type(access) != LLVMGlobalGetValueType(global))
            return false;
        is_added_to |= LLVMIsAStoreInst(access) && ir_opcode(LLVMGetOperand(access, 0)) == LLVMAdd;
    }
    return is_added_to;
}

static void study(struct counters *counters, LLVMValueRef global)
{
    struct counter counter = {global, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    g_autoptr(GHashTable) by_function =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (LLVMUseRef use = LLVMGetFirstUse(global); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef function = function_of(LLVMGetUser(use));
        if (!g_hash_table_contains(by_function, function))
            g_hash_table_insert(by_function, function, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_function, function), LLVMGetUser(use));
    }
    g_autoptr(GList) functions = g_hash_table_get_keys(by_function);
    for (GList *function = functions; function; function = function->next) {
        g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
        add_with_callers(counters, counter.users, function->data);
        if (!only_counts(&(struct tally){.global = global, .values = values},
                         g_hash_table_lookup(by_function, function->data)))
            add_with_callers(counters, counter.readers, function->data);
    }
    g_array_append_val(counters->all, counter);
}

static void clear_counter(void *element)
{
    const struct counter *counter = element;
    g_hash_table_unref(counter->users);
    g_hash_table_unref(counter->readers);
}

/* False if control may leave a function without returning, and so leave a debt open. */
static bool find_blind_callers(struct counters *counters, LLVMModuleRef module)
{
    g_autoptr(GPtrArray) functions = ir_defined_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        g_autoptr(GPtrArray) blocks = ir_blocks(functions->pdata[i]);
        g_autoptr(GPtrArray) instructions = ir_instructions(blocks);
        bool is_blind = false;
        for (guint k = 0; k < instructions->len; k++) {
            LLVMValueRef instruction = instructions->pdata[k];
            if (bridge_returns_twice(instruction) || LLVMIsAInvokeInst(instruction) ||
                ir_is_intrinsic(instruction, "llvm.eh.sjlj.setjmp"))
                return false;
            is_blind |= ir_is_call(instruction) && !callee_of(instruction);
        }
        if (is_blind)
            g_ptr_array_add(counters->blind_callers, functions->pdata[i]);
    }
    return true;
}

/* A handler could read a counter while a debt is open. */
static bool handles_signals(LLVMModuleRef module)
{
    static const char *const installers[] = {"signal",     "sigaction",   "sigset",       "ssignal",
                                             "bsd_signal", "sysv_signal", "__sysv_signal"};
    for (size_t i = 0; i < G_N_ELEMENTS(installers); i++)
        if (LLVMGetNamedFunction(module, installers[i]))
            return true;
    return false;
}

struct counters *counters_new(LLVMModuleRef module)
{
    struct counters *counters = g_new(struct counters, 1);
    *counters =
        (struct counters){g_array_new(false, false, sizeof(struct counter)), g_ptr_array_new()};
    g_array_set_clear_func(counters->all, clear_counter);
    if (handles_signals(module) || !find_blind_callers(counters, module))
        return counters;
    for (LLVMValueRef global = LLVMGetFirstGlobal(module);
         global && counters->all->len < MOST_STUDIED; global = LLVMGetNextGlobal(global))
        if (cell_is_only_named(global) && is_incremented(global))
            study(counters, global);
    return counters;
}

void counters_free(struct counters *counters)
{
    g_array_unref(counters->all);
    g_ptr_array_unref(counters->blind_callers);
    g_free(counters);
}

GPtrArray *stretch_blocks(struct analysis *analysis, struct stretch stretch)
{
    g_autoptr(Loop) loop = stretch.header ? loop_new(analysis, stretch.header) : NULL;
    if (loop && !stretch.join)
        return g_ptr_array_ref(loop->blocks);
    g_autoptr(GPtrArray) all =
        loop ? g_ptr_array_ref(loop->blocks) : bridge_reverse_post_order(function_of(stretch.join));
    GPtrArray *blocks = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (analysis_dominates(analysis, LLVMGetInstructionParent(stretch.join), all->pdata[i]))
            g_ptr_array_add(blocks, all->pdata[i]);
    return blocks;
}

/* A loop that counts only by itself keeps the counter in a register instead. */
static bool can_privatise(const struct counter *counter, GPtrArray *instructions,
                          GHashTable *inside, struct stretch stretch)
{
    g_autoptr(GPtrArray) accesses = g_ptr_array_new();
    bool is_needed = false;
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        if (!g_hash_table_contains(inside, instruction))
            continue;
        bool is_access = bridge_plain_address(instruction) == counter->global;
        if (is_access || LLVMIsAPHINode(instruction))
            g_ptr_array_add(accesses, instruction);
        is_needed |= is_access && stretch.join;
        if (!ir_is_call(instruction))
            continue;
        if (g_hash_table_contains(counter->readers, callee_of(instruction)) ||
            LLVMGetTailCallKind(instruction) == LLVMTailCallKindMustTail)
            return false;
        is_needed |= g_hash_table_contains(counter->users, callee_of(instruction));
    }
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
    struct tally tally = {counter->global, inside, stretch.join ? NULL : stretch.header, values};
    return is_needed && only_counts(&tally, accesses);
}

static bool goes_through(LLVMValueRef global, const struct dependence *dependence)
{
    if (dependence->is_wait || dependence->variable)
        return dependence->variable == global;
    const char *line = strrchr(dependence->store_place, ':');
    for (LLVMUseRef use = LLVMGetFirstUse(global); line && use; use = LLVMGetNextUse(use))
        if (LLVMIsAStoreInst(LLVMGetUser(use)) &&
            LLVMGetDebugLocLine(LLVMGetUser(use)) == g_ascii_strtoull(line + 1, NULL, 10) &&
            g_str_equal(dependence->store_place, dependence->load_place))
            return true;
    return false;
}

bool counters_explain(GPtrArray *found, const struct dependence *dependence)
{
    for (guint i = 0; i < found->len; i++)
        if (goes_through(found->pdata[i], dependence))
            return true;
    return false;
}

/* A dependence names only one of the counters that it stands for, so all are taken if any is. */
GPtrArray *counters_find(const struct counters *counters, struct analysis *analysis,
                         const struct scope *scope, struct stretch stretch)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GPtrArray) touched = g_ptr_array_new();
    bool is_hindered = false;
    for (guint i = 0; i < counters->all->len; i++) {
        struct counter *counter = &g_array_index(counters->all, struct counter, i);
        if (!g_hash_table_contains(counter->users, scope->function))
            continue;
        g_ptr_array_add(touched, counter);
        for (guint k = 0; k < scope->dependences->len && !is_hindered; k++)
            is_hindered = goes_through(counter->global,
                                       &g_array_index(scope->dependences, struct dependence, k));
    }
    if (!is_hindered)
        return found;
    g_autoptr(GPtrArray) blocks = stretch_blocks(analysis, stretch);
    g_autoptr(GPtrArray) instructions = ir_instructions(blocks);
    g_autoptr(GHashTable) inside = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < instructions->len; i++)
        g_hash_table_add(inside, instructions->pdata[i]);
    for (LLVMValueRef before = stretch.join;
         before && (before = LLVMGetPreviousInstruction(before));)
        g_hash_table_remove(inside, before);
    for (guint i = 0; i < touched->len && found->len < MOST_COUNTERS; i++)
        if (can_privatise(touched->pdata[i], instructions, inside, stretch))
            g_ptr_array_add(found, ((struct counter *)touched->pdata[i])->global);
    return found;
}
