#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/editing.h"
#include "compiler-support/coproc/mapping.h"
#include "compiler-support/loops/words.h"

struct search {
    struct mapping *mapping;
    GPtrArray *instructions;
    struct access *access;
    GHashTable *seen;
    bool is_private;
    char *problem;
};

static const struct base *find_base(const struct thread *thread, LLVMValueRef value,
                                    const struct base *holder, int64_t offset)
{
    for (guint i = 0; thread->trace && i < thread->trace->bases->len; i++) {
        const struct base *base = thread->trace->bases->pdata[i];
        if (holder ? base->holder == holder && base->offset == offset
                   : value && !base->holder && base->value == value)
            return base;
    }
    return NULL;
}

static const struct base *base_of(const struct mapping *mapping, LLVMValueRef value)
{
    const struct thread *thread = mapping->thread;
    for (guint i = 0; i < thread->piece->inputs->len; i++)
        if (LLVMGetParam(thread->code, COPY_FIRST_INPUT + i) == value)
            return find_base(thread, piece_first_value(thread->piece, i), NULL, 0);
    if (!LLVMIsALoadInst(value))
        return find_base(thread, value, NULL, 0);
    LLVMValueRef pinned_from = g_hash_table_lookup(mapping->ranges->scalars->holders, value);
    struct field cell =
        editing_field(thread_module(thread), pinned_from ? pinned_from : LLVMGetOperand(value, 0));
    return find_base(thread, NULL, base_of(mapping, cell.origin), cell.offsets.least);
}

static bool is_moving_pointer(const struct mapping *mapping, LLVMValueRef value)
{
    return LLVMIsALoadInst(value) && !scalars_know(mapping->ranges->scalars, value);
}

static bool same_address(const struct mapping *mapping, LLVMValueRef first, LLVMValueRef second)
{
    struct evolution *evolution = mapping->ranges->evolution;
    return evolution_of(evolution, bridge_plain_address(first)) ==
           evolution_of(evolution, bridge_plain_address(second));
}

static struct root *root_for(struct mapping *mapping, LLVMValueRef value)
{
    for (guint i = 0; i < mapping->roots->len; i++) {
        struct root *root = mapping->roots->pdata[i];
        if (root->value == value ||
            (is_moving_pointer(mapping, value) && is_moving_pointer(mapping, root->value) &&
             same_address(mapping, value, root->value)))
            return root;
    }
    struct root *root = g_new0(struct root, 1);
    *root = (struct root){value, .base = base_of(mapping, value)};
    if (LLVMIsAGlobalVariable(value) && !LLVMIsDeclaration(value))
        root->object_bytes = LLVMABISizeOfType(
            LLVMGetModuleDataLayout(thread_module(mapping->thread)), LLVMGlobalGetValueType(value));
    g_ptr_array_add(mapping->roots, root);
    return root;
}

static void fail(struct search *search, const char *what, LLVMValueRef instruction)
{
    g_autofree char *place = thread_place_of(instruction);
    if (!search->problem)
        search->problem = g_strconcat(what, place, NULL);
}

static void add_root(struct search *search, LLVMValueRef value)
{
    struct access *access = search->access;
    struct root *root = root_for(search->mapping, value);
    for (unsigned i = 0; i < access->count; i++)
        if (access->roots[i] == root)
            return;
    if (access->count == MOST_ROOTS)
        fail(search, "one pointer may lead into too many sets", access->instruction);
    else
        access->roots[access->count++] = root;
}

static void fail_to_follow(struct search *search, LLVMValueRef load)
{
    const struct base *base =
        base_of(search->mapping, bridge_underlying_object(LLVMGetOperand(load, 0)));
    const struct abstract_memory_set *set =
        base ? search->mapping->thread->trace->table.extents[base->index].set : NULL;
    g_autofree char *what =
        g_strconcat(set ? set->name : "a set", " holds pointers, which it loads", NULL);
    fail(search, what, load);
}

static void follow(struct search *search, LLVMValueRef pointer);

/* A scalar pointer leads where it did at the launch, or where the thread has set it to. */
static void follow_scalar_pointer(struct search *search, LLVMValueRef load)
{
    const struct mapping *mapping = search->mapping;

    for (guint i = 0; i < search->instructions->len; i++) {
        LLVMValueRef store = LLVMIsAStoreInst(search->instructions->pdata[i]);
        if (store && ir_access_type(store) == LLVMTypeOf(load) &&
            same_address(mapping, load, store))
            follow(search, LLVMGetOperand(store, 0));
    }
    add_root(search, load);
}

static void follow(struct search *search, LLVMValueRef pointer)
{
    LLVMModuleRef module = thread_module(search->mapping->thread);
    const struct scalars *scalars = search->mapping->ranges->scalars;
    LLVMValueRef origin = editing_field(module, pointer).origin;
    LLVMOpcode opcode = ir_opcode(origin);
    if (!g_hash_table_add(search->seen, origin) || LLVMIsNull(origin) || LLVMIsUndef(origin))
        return;
    if (opcode == LLVMAlloca || origin == local_memory(module))
        search->is_private = true;
    else if (scalars_know(scalars, origin))
        add_root(search, origin);
    else if (opcode == LLVMPHI || opcode == LLVMSelect || opcode == LLVMFreeze)
        for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(origin); i++)
            follow(search, LLVMGetOperand(origin, i));
    else if (scalars_can_peek(scalars, origin))
        follow_scalar_pointer(search, origin);
    else if (opcode == LLVMLoad)
        fail_to_follow(search, origin);
    else
        fail(search, "it makes a pointer out of an integer", origin);
}

static bool is_untrained(const struct thread *thread, GPtrArray *marks, LLVMValueRef instruction)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    for (guint i = 0; i < marks->len; i++) {
        LLVMBasicBlockRef marked = LLVMGetInstructionParent(marks->pdata[i]);
        if (analysis_dominates(thread_analysis(thread), marked, block))
            return true;
    }
    return false;
}

static void list_accesses(struct mapping *mapping, GPtrArray *instructions)
{
    g_autoptr(GPtrArray) marks = checks_find(mapping->thread->code, MARK_UNTRAINED);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        bool is_plain = bridge_plain_address(instruction), is_store = LLVMIsAStoreInst(instruction);
        if (!is_plain && !LLVMIsAMemIntrinsic(instruction))
            continue;
        struct access access = {
            .instruction = instruction,
            .operand = is_store,
            .length = is_plain ? words_constant(instruction, access_bytes(instruction))
                               : LLVMGetOperand(instruction, 2),
            .is_write = is_store || !is_plain,
            .is_untrained = is_untrained(mapping->thread, marks, instruction),
        };
        g_array_append_val(mapping->accesses, access);
        access.operand = 1;
        access.is_write = false;
        if (!is_plain && !LLVMIsAMemSetInst(instruction))
            g_array_append_val(mapping->accesses, access);
    }
}

/* Roots that training never used through any access would only cost windows. */
static void drop_unused_roots(const struct mapping *mapping, struct access *access)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < access->count; i++)
        if (root_extent(mapping, access->roots[i]) || access->roots[i]->object_bytes)
            access->roots[kept++] = access->roots[i];
    access->needs_guard |= kept && kept < access->count;
    access->count = kept ? kept : access->count;
}

/* An untrained access that cannot be mapped keeps no root, and is marked for a guard that fails. */
static bool find_for(struct mapping *mapping, GPtrArray *instructions, struct access *access)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct search search = {mapping, instructions, access, seen, false, NULL};
    follow(&search, access_pointer(access));
    if (search.is_private && access->count)
        fail(&search, "one pointer leads both to its own variables and to others",
             access->instruction);
    g_autofree char *problem = search.problem;
    if (problem && !access->is_untrained)
        return thread_decline(mapping->thread, "%s", problem);
    access->count = problem ? 0 : access->count;
    access->needs_guard = !access->count && (problem || !search.is_private);
    drop_unused_roots(mapping, access);
    for (unsigned i = 0; i < access->count && !access->is_untrained; i++) {
        access->roots[i]->is_trained = true;
        access->roots[i]->is_written |= access->is_write;
    }
    return true;
}

bool roots_find(struct mapping *mapping)
{
    g_autoptr(GPtrArray) blocks = bridge_reverse_post_order(mapping->thread->code);
    g_autoptr(GPtrArray) instructions = ir_instructions(blocks);
    list_accesses(mapping, instructions);
    for (guint i = 0; i < mapping->accesses->len; i++)
        if (!find_for(mapping, instructions, mapping_access(mapping, i)))
            return false;
    for (guint i = 0; i < instructions->len; i++)
        if (LLVMIsAAllocaInst(instructions->pdata[i]) &&
            editing_may_be_stored(instructions->pdata[i]))
            return thread_decline(mapping->thread, "a set holds pointers to its own variables");
    return true;
}
