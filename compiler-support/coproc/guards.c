/* Guarded accesses: tests those whose windows are not certain, as seldom as it can, and translates
 * all to local memory. */
#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/editing.h"
#include "compiler-support/coproc/mapping.h"
#include "compiler-support/loops/words.h"

struct guards {
    struct mapping *mapping;
    LLVMValueRef is_roomy;   /* a variable of the thread's */
    bool *is_covered;        /* for each access */
    LLVMValueRef *distances; /* for each access that has several windows */
};

static LLVMValueRef address_of(LLVMBuilderRef builder, LLVMValueRef pointer)
{
    return LLVMBuildPtrToInt(builder, pointer, words_type(pointer), "");
}

/* The access's window that holds `pointer`, or else its first. */
static struct window choose_window(LLVMBuilderRef builder, const struct access *access,
                                   LLVMValueRef pointer)
{
    struct window chosen = *access->windows[0];
    for (unsigned i = 1; i < access->count; i++) {
        const struct window *other = access->windows[i];
        LLVMValueRef offset = LLVMBuildSub(builder, address_of(builder, pointer), other->begin, "");
        LLVMValueRef holds = LLVMBuildICmp(builder, LLVMIntULT, offset, other->length, "");
        chosen.begin = LLVMBuildSelect(builder, holds, other->begin, chosen.begin, "");
        chosen.length = LLVMBuildSelect(builder, holds, other->length, chosen.length, "");
        chosen.distance = LLVMBuildSelect(builder, holds, other->distance, chosen.distance, "");
        chosen.brim = chosen.brim && other->brim
                          ? LLVMBuildSelect(builder, holds, other->brim, chosen.brim, "")
                          : NULL;
    }
    return chosen;
}

/* Tests `bytes` from `gap` past the pointer. */
static void test(const struct guards *guards, LLVMBuilderRef builder, const struct window *window,
                 LLVMValueRef pointer, int64_t gap, LLVMValueRef bytes)
{
    LLVMValueRef first = LLVMBuildSub(builder, window->begin, words_constant(pointer, gap), "");
    LLVMValueRef offset = LLVMBuildSub(builder, address_of(builder, pointer), first, "");
    LLVMValueRef sizes[] = {LLVMBuildAdd(builder, window->length, words_constant(pointer, 1), ""),
                            bytes};
    LLVMValueRef limit = build_intrinsic(builder, "llvm.usub.sat", sizes, 2);
    check_build(builder, LLVMBuildICmp(builder, LLVMIntULT, offset, limit, ""), COPROC_BOUNDS);
    if (!window->brim)
        return;
    LLVMValueRef brim = LLVMBuildSub(builder, window->brim, bytes, "");
    LLVMValueRef is_low = LLVMBuildICmp(builder, LLVMIntSLT, offset, brim, "");
    LLVMValueRef was_roomy = LLVMBuildLoad2(builder, LLVMTypeOf(is_low), guards->is_roomy, "");
    LLVMBuildStore(builder, LLVMBuildAnd(builder, was_roomy, is_low, ""), guards->is_roomy);
}

/* One test serves the block's later accesses at constant distances from this one. */
static struct offsets cover_neighbours(const struct guards *guards, guint index)
{
    const struct mapping *mapping = guards->mapping;
    struct evolution *evolution = mapping->ranges->evolution;
    const struct access *first = mapping_access(mapping, index);
    LLVMBasicBlockRef block = LLVMGetInstructionParent(first->instruction);
    struct offsets covered = {0, 0};
    for (guint i = index; i < mapping->accesses->len; i++) {
        const struct access *access = mapping_access(mapping, i);
        int64_t gap = 0;
        if (LLVMGetInstructionParent(access->instruction) != block)
            break;
        if (i > index && (access->count != 1 || first->count != 1 || !access->needs_guard ||
                          access->windows[0] != first->windows[0]))
            continue;
        if (LLVMIsAConstantInt(access->length) &&
            evolution_gap(evolution, evolution_of(evolution, access_pointer(access)),
                          evolution_of(evolution, access_pointer(first)), &gap)) {
            offsets_include(&covered,
                            (struct offsets){gap, gap + LLVMConstIntGetSExtValue(access->length)});
            guards->is_covered[i] = true;
        }
    }
    return covered;
}

static void guard(const struct guards *guards, guint index)
{
    struct thread *thread = guards->mapping->thread;
    const struct access *access = mapping_access(guards->mapping, index);
    LLVMValueRef pointer = access_pointer(access), bytes = access->length;
    struct offsets covered = {0, 0};
    struct sweep sweep = {access->instruction, pointer, pointer};
    bool is_hoisted = false;
    if (LLVMIsAConstantInt(bytes)) {
        covered = cover_neighbours(guards, index);
        bytes = words_constant(pointer, offsets_span(covered));
        is_hoisted = evolution_sweep(thread_analysis(thread), pointer,
                                     LLVMGetInstructionParent(access->instruction), &sweep);
    }
    g_autoptr(Builder) builder = ir_builder_before(sweep.place);
    struct window window = choose_window(
        builder, access,
        is_hoisted ? sweep.first : editing_field(thread_module(thread), pointer).origin);
    guards->distances[index] = window.distance;
    test(guards, builder, &window, sweep.first, covered.least, bytes);
    if (sweep.last != sweep.first)
        test(guards, builder, &window, sweep.last, covered.least, bytes);
    thread->guards++;
    thread->hoisted_guards += is_hoisted;
}

/* Moves the pointer's origin, so that what does not change in a loop is translated outside it. */
static LLVMValueRef translate(LLVMBuilderRef builder, const struct window *window,
                              LLVMValueRef distance, LLVMValueRef pointer, LLVMModuleRef module)
{
    if (editing_field(module, pointer).origin != pointer) {
        g_autoptr(GPtrArray) indices = g_ptr_array_new();
        for (int i = 1; i < LLVMGetNumOperands(pointer); i++)
            g_ptr_array_add(indices, LLVMGetOperand(pointer, i));
        return LLVMBuildGEP2(
            builder, LLVMGetGEPSourceElementType(pointer),
            translate(builder, window, distance, LLVMGetOperand(pointer, 0), module),
            (LLVMValueRef *)indices->pdata, indices->len, "");
    }
    LLVMValueRef place = words_constant(pointer, window->local_address), address = NULL;
    if (window->local_address && pointer == window->root->value)
        address = LLVMBuildSub(builder, place, window->bytes.least, "");
    else
        address =
            LLVMBuildAdd(builder, address_of(builder, pointer),
                         distance ? distance : LLVMBuildSub(builder, place, window->begin, ""), "");
    return LLVMBuildGEP2(builder, LLVMInt8TypeInContext(ir_context(pointer)), local_memory(module),
                         &address, 1, "");
}

/* Whether nothing that the thread writes can reach the pinned scalar. Other families of windows
 * cannot, or the launch would be refused. */
static bool is_untouched(const struct mapping *mapping, const struct access *pin)
{
    for (guint i = 0; i < mapping->accesses->len; i++) {
        const struct access *other = mapping_access(mapping, i);
        if (!other->is_write || !other->count ||
            window_family(other->windows[0]) != window_family(pin->windows[0]))
            continue;
        if (other->roots[0] != pin->roots[0] || offsets_are_empty(other->exactly) ||
            offsets_are_empty(pin->exactly) ||
            (other->exactly.least < pin->exactly.end && pin->exactly.least < other->exactly.end))
            return false;
    }
    return true;
}

static void drop_needless_pins(const struct mapping *mapping)
{
    GArray *pins = mapping->ranges->scalars->pins;
    for (guint i = 0; i < mapping->accesses->len; i++) {
        const struct access *access = mapping_access(mapping, i);
        for (guint k = 0; k < pins->len && access->count && !access->needs_guard; k++)
            if (g_array_index(pins, struct pin, k).load == access->instruction &&
                is_untouched(mapping, access))
                LLVMInstructionEraseFromParent(g_array_index(pins, struct pin, k).check);
    }
}

/* The thread's own variables and its frame are a family too. */
static void translate_all(const struct guards *guards)
{
    const struct mapping *mapping = guards->mapping;
    g_autoptr(GPtrArray) families =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < mapping->accesses->len; i++) {
        const struct access *access = mapping_access(mapping, i);
        struct window *window = access->count ? access->windows[0] : NULL;
        g_autoptr(Builder) builder = ir_builder_before(access->instruction);
        if (window)
            LLVMSetOperand(access->instruction, access->operand,
                           translate(builder, window,
                                     access->count > 1 ? guards->distances[i] : window->distance,
                                     access_pointer(access), thread_module(mapping->thread)));
        mapping->thread->accesses += window != NULL;
        if (LLVMIsAMemIntrinsic(access->instruction))
            continue;
        struct window *family = window ? window_family(window) : NULL;
        if (!g_hash_table_contains(members, family)) {
            g_ptr_array_add(families, g_ptr_array_new());
            g_hash_table_insert(members, family, families->pdata[families->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(members, family), access->instruction);
    }
    editing_declare_disjoint(families);
}

static void remove_marks(const struct guards *guards, unsigned kind)
{
    g_autoptr(GPtrArray) marks = checks_find(guards->mapping->thread->code, kind);
    for (guint i = 0; i < marks->len; i++) {
        g_autoptr(Builder) builder = ir_builder_before(marks->pdata[i]);
        LLVMReplaceAllUsesWith(marks->pdata[i], LLVMBuildLoad2(builder, LLVMTypeOf(marks->pdata[i]),
                                                               guards->is_roomy, ""));
        LLVMInstructionEraseFromParent(marks->pdata[i]);
    }
}

/* The last of a block first, since each cuts off those after it. */
static void abort_unmapped(const struct mapping *mapping)
{
    LLVMValueRef last = NULL;
    for (guint i = mapping->accesses->len; i-- > 0;) {
        const struct access *access = mapping_access(mapping, i);
        if (access->count || !access->needs_guard || access->instruction == last)
            continue;
        last = access->instruction;
        check_abort_at(last, COPROC_PATH);
        mapping->thread->left_out_blocks++;
    }
}

void guards_insert(struct mapping *mapping)
{
    LLVMValueRef code = mapping->thread->code;
    LLVMTypeRef truth = LLVMInt1TypeInContext(ir_context(code));
    g_autofree bool *is_covered = g_new0(bool, mapping->accesses->len);
    g_autofree LLVMValueRef *distances = g_new0(LLVMValueRef, mapping->accesses->len);
    struct guards guards = {mapping, ir_add_slot(code, truth), is_covered, distances};
    g_autoptr(Builder) builder = ir_builder_before(LLVMGetNextInstruction(guards.is_roomy));
    LLVMBuildStore(builder, LLVMConstAllOnes(truth), guards.is_roomy);
    for (guint i = 0; i < mapping->accesses->len; i++)
        if (mapping_access(mapping, i)->count && mapping_access(mapping, i)->needs_guard &&
            !is_covered[i])
            guard(&guards, i);
    drop_needless_pins(mapping);
    translate_all(&guards);
    remove_marks(&guards, MARK_ROOMY);
    remove_marks(&guards, MARK_UNTRAINED);
    analysis_forget(thread_analysis(mapping->thread), code);
    abort_unmapped(mapping);
    editing_remove_dead_blocks(code);
    checks_replace_branches(code);
}
