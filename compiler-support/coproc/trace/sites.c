#include "compiler-support/coproc/trace/sites.h"

#include "compiler-support/coproc/trace/allocators.h"

#include <llvm-c/Target.h>

struct scope {
    int32_t site;
    struct loop *loop;    /* NULL for a function */
    struct scope *outer;  /* of a loop */
    GHashTable *origins;  /* of the pointers that have been asked for */
    GHashTable *live_ins; /* their sites */
};

struct survey {
    struct sites *sites;
    struct analysis *analysis;
    LLVMTargetDataRef layout;
    GHashTable *wrappers;
    GHashTable *roots;  /* the sites of globals, variables and loads */
    GHashTable *scopes; /* the innermost for each block */
};

static int32_t add_site(const struct survey *survey, struct site site, LLVMValueRef value)
{
    struct program_site added = {site, .value = value};
    return g_array_append_val(survey->sites->all, added)->len - 1;
}

static int32_t add_plain_site(const struct survey *survey, enum site_kind kind, uint64_t number,
                              LLVMValueRef value)
{
    return add_site(survey, (struct site){kind, NO_SITE, NO_SITE, .number = number}, value);
}

static int32_t site_in(GHashTable *table, LLVMValueRef value)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(table, value)) - 1;
}

static int32_t remember(GHashTable *table, LLVMValueRef value, int32_t site)
{
    g_hash_table_insert(table, value, GINT_TO_POINTER(site + 1));
    return site;
}

static bool is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

static int32_t origin_of(const struct survey *survey, struct scope *scope, LLVMValueRef pointer);

static int32_t live_in(const struct survey *survey, struct scope *scope, LLVMValueRef pointer)
{
    if (g_hash_table_contains(scope->live_ins, pointer))
        return site_in(scope->live_ins, pointer);
    struct site site = {SITE_LIVE_IN, scope->site, .origin = NO_SITE};
    if (scope->loop)
        site.origin = origin_of(survey, scope->outer, pointer);
    else
        while (LLVMGetParam(LLVMGetParamParent(pointer), site.number) != pointer)
            site.number++;
    return remember(scope->live_ins, pointer, add_site(survey, site, pointer));
}

static bool comes_from_outside(const struct scope *scope, LLVMValueRef value)
{
    return LLVMIsAArgument(value) ||
           (scope->loop && LLVMIsAInstruction(value) && !loop_defines(scope->loop, value));
}

/* Adds the pointers from which `value` is computed to `sources`, if there are any. */
static bool add_sources(LLVMValueRef value, GPtrArray *sources)
{
    LLVMOpcode opcode = LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : ir_opcode(value);
    if (opcode == LLVMGetElementPtr || opcode == LLVMFreeze) {
        g_ptr_array_add(sources, LLVMGetOperand(value, 0));
        return true;
    }
    if (opcode != LLVMPHI && opcode != LLVMSelect)
        return LLVMIsNull(value) || LLVMIsUndef(value);
    for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(value); i++)
        g_ptr_array_add(sources, LLVMGetOperand(value, i));
    return true;
}

/* NO_SITE if there may be several. Each live-in among them has a site all the same, so that the
 * simulator can pick one by the block that it points into. */
static int32_t origin_of(const struct survey *survey, struct scope *scope, LLVMValueRef pointer)
{
    if (g_hash_table_contains(scope->origins, pointer))
        return site_in(scope->origins, pointer);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_ptr_array_add(sources, pointer);
    int32_t origin = NO_SITE;
    unsigned origins = 0;
    for (guint i = 0; i < sources->len; i++) {
        LLVMValueRef value = sources->pdata[i];
        bool is_live_in = comes_from_outside(scope, value);
        if (!g_hash_table_add(seen, value) || (!is_live_in && add_sources(value, sources)))
            continue;
        origin = is_live_in ? live_in(survey, scope, value) : site_in(survey->roots, value);
        origins++;
    }
    return remember(scope->origins, pointer, origins == 1 ? origin : NO_SITE);
}

/* A size that is not a constant is 0, and comes at run time. */
static void add_sized_site(const struct survey *survey, struct site site, LLVMValueRef instruction,
                           unsigned operand)
{
    if (!site.number)
        add_plain_site(survey, SITE_LENGTH, 0, instruction);
    int32_t number = remember(survey->roots, instruction, add_site(survey, site, instruction));
    sites_at(survey->sites, number)->operand = operand;
}

static void add_access(const struct survey *survey, const struct scope *scope, LLVMValueRef access)
{
    struct site site = {SITE_ACCESS, scope->site, .origin = NO_SITE};
    if (LLVMIsAMemIntrinsic(access)) {
        site.flags = MODE_READ;
        if (!LLVMIsAMemSetInst(access))
            add_sized_site(survey, site, access, 1);
        site.flags = MODE_WRITE;
        add_sized_site(survey, site, access, 0);
        return;
    }
    bool is_load = LLVMIsALoadInst(access), is_store = LLVMIsAStoreInst(access);
    LLVMValueRef moved = is_load ? access : LLVMGetOperand(access, is_store ? 0 : 1);
    site.flags = (is_store ? 0 : MODE_READ) | (is_load ? 0 : MODE_WRITE) |
                 (is_pointer(moved) ? SITE_MOVES_ADDRESS : SITE_MOVES_VALUE);
    site.number = LLVMStoreSizeOfType(survey->layout, LLVMTypeOf(moved));
    if (site.number)
        add_sized_site(survey, site, access, is_store);
}

static bool has_several_uses(LLVMValueRef value)
{
    return LLVMGetFirstUse(value) && LLVMGetNextUse(LLVMGetFirstUse(value));
}

static bool must_stay_last(LLVMValueRef call)
{
    return LLVMIsACallInst(call) && LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail;
}

static void add_call(const struct survey *survey, const struct scope *scope, LLVMValueRef call)
{
    const struct allocator *allocator = allocator_called(call);
    if (allocator && !must_stay_last(call)) {
        if (allocator->freed != NO_ARGUMENT)
            add_plain_site(survey, SITE_FREE, 0, call);
        if (allocator->bytes != NO_ARGUMENT)
            add_sized_site(survey, (struct site){SITE_ALLOCATE, NO_SITE, .origin = NO_SITE}, call,
                           0);
        g_hash_table_remove(survey->roots, call);
    }
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    if (callee && LLVMIsDeclaration(callee))
        return;
    struct site site = {SITE_CALL, scope->site, .origin = NO_SITE};
    if (callee && has_several_uses(callee) && LLVMIsACallInst(call) && !keys_is_tail_call(call))
        site.flags = SITE_IS_HISTORY;
    int32_t owner = add_site(survey, site, call);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (is_pointer(LLVMGetOperand(call, i))) {
            site = (struct site){SITE_ARGUMENT, owner, NO_SITE, .number = i};
            sites_at(survey->sites, add_site(survey, site, call))->operand = i;
        }
}

/* A loop's own test is always the same at any one place, so it tells no contexts apart. LLVM makes
 * a select of a branch that only picks a pointer or a size. */
static bool may_tell_contexts(const struct scope *scope, LLVMValueRef instruction)
{
    if (LLVMIsASelectInst(instruction))
        return LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(instruction, 0))) == LLVMIntegerTypeKind &&
               (is_pointer(instruction) || (LLVMIsAConstantInt(LLVMGetOperand(instruction, 1)) &&
                                            LLVMIsAConstantInt(LLVMGetOperand(instruction, 2))));
    if (!LLVMIsABranchInst(instruction) || !LLVMIsConditional(instruction))
        return false;
    return !scope->loop || (loop_has_block(scope->loop, LLVMGetSuccessor(instruction, 0)) &&
                            loop_has_block(scope->loop, LLVMGetSuccessor(instruction, 1)));
}

static bool is_plain_return(LLVMValueRef instruction)
{
    LLVMValueRef before = LLVMGetPreviousInstruction(instruction);
    return LLVMIsAReturnInst(instruction) && !(before && keys_is_tail_call(before));
}

static void add_instruction(const struct survey *survey, LLVMValueRef instruction)
{
    const struct scope *scope =
        g_hash_table_lookup(survey->scopes, LLVMGetInstructionParent(instruction));
    if (keys_is_access(instruction))
        add_access(survey, scope, instruction);
    else if (ir_is_call(instruction))
        add_call(survey, scope, instruction);
    else if (LLVMIsAAllocaInst(instruction))
        add_sized_site(survey, (struct site){SITE_VARIABLE, NO_SITE, .origin = NO_SITE},
                       instruction, 0);
    else if (is_plain_return(instruction))
        add_site(survey, (struct site){SITE_RETURN, scope->site, .origin = NO_SITE}, instruction);
    else if (may_tell_contexts(scope, instruction))
        add_plain_site(survey, SITE_BRANCH, 0, instruction);
}

/* The others follow from these: each has only predecessors that can go nowhere else. */
static bool is_key(LLVMBasicBlockRef block)
{
    g_autoptr(GPtrArray) predecessors = bridge_predecessors(block);
    for (guint i = 0; i < predecessors->len; i++)
        if (ir_successors(predecessors->pdata[i]) > 1)
            return true;
    return false;
}

static void free_scope(void *pointer)
{
    struct scope *scope = pointer;
    g_clear_pointer(&scope->loop, loop_free);
    g_hash_table_unref(scope->origins);
    g_hash_table_unref(scope->live_ins);
    g_free(scope);
}

static struct scope *add_scope(const struct survey *survey, GPtrArray *blocks, struct loop *loop,
                               unsigned flags)
{
    struct scope *scope = g_new(struct scope, 1);
    struct site site = {SITE_SCOPE, NO_SITE, NO_SITE, .flags = flags};
    *scope = (struct scope){add_site(survey, site, LLVMBasicBlockAsValue(blocks->pdata[0])), loop,
                            g_hash_table_lookup(survey->scopes, blocks->pdata[0]),
                            g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    if (loop) {
        sites_at(survey->sites, scope->site)->preheader = loop->preheader;
        sites_at(survey->sites, scope->site)->location = loop->location;
    }
    for (guint i = 0; i < blocks->len; i++)
        g_hash_table_insert(survey->scopes, blocks->pdata[i], scope);
    return scope;
}

static void add_block(const struct survey *survey, LLVMBasicBlockRef block, unsigned number)
{
    const struct scope *scope = g_hash_table_lookup(survey->scopes, block);
    struct program_site *head = sites_at(survey->sites, scope->site);
    struct site key = {SITE_KEY, NO_SITE, NO_SITE, .number = number};
    bool is_head = head->value == LLVMBasicBlockAsValue(block);
    if (is_head) {
        head->site.number = number;
        key.flags = head->site.flags & SITE_IS_LOOP;
    }
    if (is_head || is_key(block))
        add_site(survey, key, LLVMBasicBlockAsValue(block));
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
         instruction = LLVMGetNextInstruction(instruction))
        add_instruction(survey, instruction);
}

/* Once all loads have their sites, since a phi may lead to a later one. */
static void find_origins(const struct survey *survey, int32_t first)
{
    for (int32_t number = first, end = survey->sites->all->len; number < end; number++) {
        struct program_site site = *sites_at(survey->sites, number);
        if (site.site.kind != SITE_ACCESS && site.site.kind != SITE_ARGUMENT)
            continue;
        struct scope *scope =
            g_hash_table_lookup(survey->scopes, LLVMGetInstructionParent(site.value));
        int32_t origin = origin_of(survey, scope, LLVMGetOperand(site.value, site.operand));
        sites_at(survey->sites, number)->site.origin = origin;
    }
}

static void add_function(const struct survey *survey, const struct function_key *key)
{
    int32_t first = survey->sites->all->len;
    g_autoptr(GPtrArray) blocks = ir_blocks(key->function);
    g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func(free_scope);
    g_autoptr(GPtrArray) headers = analysis_loop_headers(survey->analysis, key->function);
    unsigned wraps = GPOINTER_TO_UINT(g_hash_table_lookup(survey->wrappers, key->function));
    g_ptr_array_add(scopes, add_scope(survey, blocks, NULL, wraps));
    for (guint i = 0; i < headers->len; i++) {
        struct loop *loop = loop_new(survey->analysis, headers->pdata[i]);
        if (loop->simplified)
            g_ptr_array_add(scopes, add_scope(survey, loop->blocks, loop, SITE_IS_LOOP));
        else
            loop_free(loop);
    }
    for (guint i = 0; i < blocks->len; i++)
        add_block(survey, blocks->pdata[i], key->first_block + i);
    find_origins(survey, first);
    g_hash_table_remove_all(survey->scopes);
}

static void add_global(const struct survey *survey, LLVMValueRef global)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    if (LLVMGetFirstUse(global) && !LLVMIsThreadLocal(global) && LLVMTypeIsSized(type) &&
        LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage)
        remember(
            survey->roots, global,
            add_plain_site(survey, SITE_GLOBAL, LLVMABISizeOfType(survey->layout, type), global));
}

/* Sizes are left out, as a string may hold the date or a file's path. */
static char *checksum(const struct sites *sites)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < sites->keys->functions->len; i++)
        g_string_append(text, g_array_index(sites->keys->functions, struct function_key, i).hash);
    for (guint i = 0; i < sites->all->len; i++) {
        const struct site *site = &sites_at(sites, i)->site;
        g_string_append_printf(text, " %d,%d,%d", site->kind, site->owner, site->origin);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, text->len);
}

struct sites *sites_new(LLVMModuleRef module, struct analysis *analysis)
{
    struct sites *sites = g_new0(struct sites, 1);
    sites->keys = keys_new(module);
    sites->all = g_array_new(false, false, sizeof(struct program_site));
    g_autoptr(GPtrArray) functions = ir_defined_functions(module);
    g_autoptr(GHashTable) wrappers = allocators_find_wrappers(functions);
    g_autoptr(GHashTable) roots = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) scopes = g_hash_table_new(NULL, NULL);
    struct survey survey = {sites,    analysis, LLVMGetModuleDataLayout(module),
                            wrappers, roots,    scopes};
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
         global = LLVMGetNextGlobal(global))
        add_global(&survey, global);
    for (guint i = 0; i < sites->keys->functions->len; i++) {
        const struct function_key *key =
            &g_array_index(sites->keys->functions, struct function_key, i);
        if (!ir_has_attribute(key->function, "naked"))
            add_function(&survey, key);
    }
    sites->checksum = checksum(sites);
    return sites;
}

void sites_free(struct sites *sites)
{
    keys_free(sites->keys);
    g_array_unref(sites->all);
    g_free(sites->checksum);
    g_free(sites);
}
