#include "compiler-support/coproc/scalars.h"

#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/editing.h"
#include "compiler-support/loops/words.h"

enum { MOST_PINS = 32, DEEPEST = 12, HALF_PAGE = 2048 };

struct scalars scalars_new(struct thread *thread)
{
    LLVMTypeRef pointer = LLVMTypeOf(thread->code), word = words_type(thread->code);
    LLVMTypeRef parameters[MEASURE_PARAMETERS] = {pointer, pointer, word, word};
    thread->measure =
        bridge_add_sibling(thread->code, "spmt.measure",
                           LLVMFunctionType(word, parameters, MEASURE_PARAMETERS, false));
    ir_add_attribute(thread->measure, "alwaysinline");
    return (struct scalars){thread, ir_builder_at_end(ir_append_block(thread->measure, "")),
                            g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                            g_array_new(false, false, sizeof(struct pin))};
}

void scalars_clear(struct scalars *scalars)
{
    LLVMDisposeBuilder(scalars->builder);
    g_hash_table_unref(scalars->values);
    g_hash_table_unref(scalars->holders);
    g_array_unref(scalars->pins);
}

static bool is_integer_or_pointer(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && words_needed(type) == 1) ||
           LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

static bool divides(LLVMValueRef instruction)
{
    LLVMOpcode opcode = ir_opcode(instruction);
    return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
}

/* Floating point is left out, as it would raise flags on the main processor. */
static bool knows(const struct scalars *scalars, LLVMValueRef value, unsigned depth)
{
    if (g_hash_table_contains(scalars->values, value))
        return true;
    if (!is_integer_or_pointer(value) || depth > DEEPEST)
        return false;
    if (!LLVMIsAInstruction(value))
        return bridge_underlying_object(value) != local_memory(thread_module(scalars->thread));
    if (LLVMIsAPHINode(value) || !bridge_is_pure(value) ||
        !(bridge_is_speculatable(value) || divides(value)))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!knows(scalars, LLVMGetOperand(value, i), depth + 1))
            return false;
    return true;
}

bool scalars_know(const struct scalars *scalars, LLVMValueRef value)
{
    return knows(scalars, value, 0);
}

static LLVMValueRef load_parameter(const struct scalars *scalars, LLVMValueRef parameter)
{
    const struct thread *thread = scalars->thread;
    unsigned index = COPY_TRIPS;
    while (LLVMGetParam(thread->code, index) != parameter)
        index++;
    return piece_load_parameter(thread->piece, scalars->builder,
                                LLVMGetParam(thread->measure, MEASURE_FRAME), index);
}

static LLVMValueRef compute_again(struct scalars *scalars, LLVMValueRef instruction)
{
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (int i = 0; i < LLVMGetNumOperands(copy); i++)
        LLVMSetOperand(copy, i, scalars_value(scalars, LLVMGetOperand(instruction, i)));
    if (divides(copy)) {
        LLVMValueRef divisor = LLVMGetOperand(copy, 1);
        LLVMSetOperand(copy, 1,
                       LLVMBuildSelect(scalars->builder,
                                       LLVMBuildIsNull(scalars->builder, divisor, ""),
                                       LLVMConstInt(LLVMTypeOf(divisor), 1, false), divisor, ""));
    }
    bridge_drop_annotations(copy);
    LLVMInsertIntoBuilder(scalars->builder, copy);
    return LLVMBuildFreeze(scalars->builder, copy, "");
}

LLVMValueRef scalars_value(struct scalars *scalars, LLVMValueRef known)
{
    if (LLVMIsAConstant(known))
        return LLVMIsUndef(known) ? LLVMConstNull(LLVMTypeOf(known)) : known;
    LLVMValueRef copy = g_hash_table_lookup(scalars->values, known);
    if (!copy) {
        copy =
            LLVMIsAArgument(known) ? load_parameter(scalars, known) : compute_again(scalars, known);
        g_hash_table_insert(scalars->values, known, copy);
    }
    return copy;
}

bool scalars_can_peek(const struct scalars *scalars, LLVMValueRef value)
{
    return LLVMIsALoadInst(value) && is_integer_or_pointer(value) &&

           scalars_know(scalars, LLVMGetOperand(value, 0));
}

/* The word that is read stays in the value's page, by reaching towards its middle. */
LLVMValueRef scalars_peek(struct scalars *scalars, LLVMValueRef load)
{
    LLVMBuilderRef builder = scalars->builder;
    LLVMTypeRef word = words_type(load), type = LLVMTypeOf(load);
    LLVMValueRef pointer = scalars_value(scalars, LLVMGetOperand(load, 0));
    if (LLVMIsAGlobalVariable(pointer) && !LLVMIsDeclaration(pointer))
        return LLVMBuildLoad2(builder, type, pointer, "");
    LLVMValueRef address = LLVMBuildPtrToInt(builder, pointer, word, "");
    LLVMValueRef is_high = LLVMBuildIsNotNull(
        builder, LLVMBuildAnd(builder, address, words_constant(load, HALF_PAGE), ""), "");
    LLVMValueRef byte = LLVMBuildSelect(builder, is_high,
                                        words_constant(load, sizeof(uint64_t) - access_bytes(load)),
                                        words_constant(load, 0), "");
    address = LLVMBuildSub(builder, address, byte, "");
    /* Without the clobber, the back end would read it once for all the launches of a loop. */
    LLVMValueRef whole =
        build_assembly(builder, COPROC_PEEK("$0", "$1"), "=r,r,~{memory}", word, &address, 1);
    LLVMValueRef bits =
        LLVMBuildLShr(builder, whole, LLVMBuildMul(builder, byte, words_constant(load, 8), ""), "");
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? LLVMBuildIntToPtr(builder, bits, type, "")
                                                        : LLVMBuildTrunc(builder, bits, type, "");
}

LLVMValueRef scalars_pass(struct scalars *scalars, LLVMValueRef value)
{
    struct thread *thread = scalars->thread;
    unsigned word = thread->frame_words++;
    if (value)
        words_store(scalars->builder, LLVMGetParam(thread->measure, MEASURE_FRAME), word, value);
    g_autoptr(Builder) builder =
        ir_builder_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(thread->code)));
    return LLVMBuildLoad2(builder, value ? LLVMTypeOf(value) : words_type(thread->code),
                          words_address(builder, local_memory(thread_module(thread)), word), "");
}

static bool leaves_loop(struct analysis *analysis, LLVMValueRef branch)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(branch);
    LLVMBasicBlockRef header = analysis_loop_of(analysis, block);
    return header && (analysis_loop_of(analysis, ir_successor(block, 0)) != header ||
                      analysis_loop_of(analysis, ir_successor(block, 1)) != header);
}

/* Whether arithmetic that keeps a value's order leads from it to an address or a loop's end. */
static bool shapes_ranges(struct analysis *analysis, LLVMValueRef value, GHashTable *seen)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMOpcode opcode = ir_opcode(user);
        bool is_truth = LLVMTypeOf(value) == LLVMInt1TypeInContext(ir_context(value));
        if (opcode == LLVMGetElementPtr || bridge_plain_address(user) == value ||
            LLVMIsAMemIntrinsic(user) || (opcode == LLVMBr && leaves_loop(analysis, user)))
            return true;
        bool scrambles = opcode == LLVMXor || opcode == LLVMOr ||
                         (opcode == LLVMAnd && LLVMIsAConstant(LLVMGetOperand(user, 1)));
        if (bridge_is_pure(user) && is_integer_or_pointer(user) && (is_truth || !scrambles) &&
            !(is_truth && LLVMTypeOf(user) != LLVMTypeOf(value)) && g_hash_table_add(seen, user) &&
            shapes_ranges(analysis, user, seen))
            return true;
    }
    return false;
}

/* A guess, which the pin's check makes safe. */
static bool seems_to_change(LLVMModuleRef module, LLVMValueRef load, LLVMValueRef writer)
{
    bool is_store = LLVMIsAStoreInst(writer);
    if (!is_store && !LLVMIsAMemIntrinsic(writer))
        return false;
    struct field cell = editing_field(module, LLVMGetOperand(load, 0));
    struct field target = editing_field(module, LLVMGetOperand(writer, is_store));
    LLVMValueRef length = is_store ? NULL : LLVMIsAConstantInt(LLVMGetOperand(writer, 2));
    if (cell.origin != target.origin)
        return false;
    if (!target.is_bounded || (!is_store && !length))
        return cell.offsets.least >= target.offsets.least &&
               (is_store ? ir_access_type(writer) == LLVMTypeOf(load) : !cell.is_bounded);
    int64_t bytes = is_store ? access_bytes(writer) : LLVMConstIntGetSExtValue(length);
    return cell.offsets.least < target.offsets.end - 1 + bytes &&
           target.offsets.least < cell.offsets.end - 1 + access_bytes(load);
}

static bool is_stable(const struct thread *thread, LLVMValueRef load, GPtrArray *all)
{
    bool is_first = LLVMGetInstructionParent(load) == LLVMGetEntryBasicBlock(thread->code);
    for (guint i = 0; i < all->len && !(is_first && all->pdata[i] == load); i++)
        if (seems_to_change(thread_module(thread), load, all->pdata[i]))
            return false;
    return true;
}

static LLVMValueRef find_pinned(const struct scalars *scalars, LLVMValueRef load)
{
    LLVMModuleRef module = thread_module(scalars->thread);
    struct field wanted = editing_field(module, LLVMGetOperand(load, 0));
    for (guint i = 0; i < scalars->pins->len; i++) {
        const struct pin *pin = &g_array_index(scalars->pins, struct pin, i);
        LLVMValueRef address = LLVMGetOperand(pin->load, 0);
        struct field other = editing_field(module, address);
        if (LLVMTypeOf(pin->load) == LLVMTypeOf(load) &&
            (address == LLVMGetOperand(load, 0) ||
             (wanted.origin == other.origin && wanted.is_bounded && other.is_bounded &&
              offsets_span(wanted.offsets) == 1 && offsets_span(other.offsets) == 1 &&
              wanted.offsets.least == other.offsets.least)))
            return LLVMGetOperand(LLVMGetOperand(pin->check, 0), 1);
    }
    return NULL;
}

static void pin_load(struct scalars *scalars, LLVMValueRef load)
{
    LLVMValueRef pinned = find_pinned(scalars, load);
    if (!pinned && g_hash_table_size(scalars->holders) == MOST_PINS)
        return;
    if (!pinned) {
        LLVMValueRef value = scalars_peek(scalars, load);
        pinned = scalars_pass(scalars, value);
        g_hash_table_insert(scalars->values, pinned, value);
        g_hash_table_insert(scalars->holders, pinned, LLVMGetOperand(load, 0));
    }
    LLVMReplaceAllUsesWith(load, pinned);
    g_autoptr(Builder) builder = ir_builder_before(LLVMGetNextInstruction(load));
    struct pin pin = {
        load,
        check_build(builder, LLVMBuildICmp(builder, LLVMIntEQ, load, pinned, ""), COPROC_BOUNDS)};
    g_array_append_val(scalars->pins, pin);
}

void scalars_pin(struct scalars *scalars)
{
    const struct thread *thread = scalars->thread;
    g_autoptr(GPtrArray) blocks = bridge_reverse_post_order(thread->code);
    g_autoptr(GPtrArray) all = ir_instructions(blocks);
    for (guint i = 0; i < all->len; i++) {
        LLVMValueRef load = all->pdata[i];
        if (!scalars_can_peek(scalars, load))
            continue;
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        if (shapes_ranges(thread_analysis(thread), load, seen) && is_stable(thread, load, all))
            pin_load(scalars, load);
    }
    analysis_forget(thread_analysis(thread), thread->code);
}
