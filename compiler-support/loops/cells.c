/* Reductions through memory. LLVM leaves a conditional store to a fixed address in the loop, where
 * every chunk would conflict on it. */
#include "compiler-support/loops/outline.h"
#include "compiler-support/loops/words.h"

/* LLVM's own proof of this gives up on pointers that a loop chases. */
bool cell_is_only_named(LLVMValueRef address)
{
    if (!LLVMIsAGlobalVariable(address) || LLVMGetLinkage(address) != LLVMInternalLinkage)
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (bridge_plain_address(user) != address ||
            (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == address))
            return false;
    }
    return true;
}

/* `assumed` maps blocks to the value that the location is taken to hold at their end. */
static bool holds_at_start(LLVMValueRef address, LLVMValueRef value, LLVMBasicBlockRef block,
                           GHashTable *assumed);

static bool holds_at_end(LLVMValueRef address, LLVMValueRef value, LLVMBasicBlockRef block,
                         GHashTable *assumed)
{
    enum { MOST_BLOCKS = 64 };
    if (g_hash_table_contains(assumed, block) || g_hash_table_size(assumed) == MOST_BLOCKS)
        return g_hash_table_lookup(assumed, block) == value;
    g_hash_table_insert(assumed, block, value);
    for (LLVMValueRef earlier = LLVMGetLastInstruction(block); earlier && !LLVMIsAPHINode(earlier);
         earlier = LLVMGetPreviousInstruction(earlier)) {
        LLVMValueRef other = bridge_plain_address(earlier);
        if (earlier == value || (other == address && LLVMIsAStoreInst(earlier)))
            return other == address && (earlier == value || LLVMGetOperand(earlier, 0) == value);
        if (bridge_may_store(earlier) && !ir_is_annotation(earlier) &&
            !(other && cell_is_only_named(address)))
            return false;
    }
    return holds_at_start(address, value, block, assumed);
}

static bool holds_at_start(LLVMValueRef address, LLVMValueRef value, LLVMBasicBlockRef block,
                           GHashTable *assumed)
{
    bool is_own_phi = LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == block;
    g_autoptr(GPtrArray) predecessors = bridge_predecessors(block);
    for (guint i = 0; i < predecessors->len; i++)
        if (!holds_at_end(address, is_own_phi ? ir_incoming(value, predecessors->pdata[i]) : value,
                          predecessors->pdata[i], assumed))
            return false;
    return predecessors->len > 0;
}

bool cell_holds(LLVMValueRef address, LLVMValueRef value, LLVMBasicBlockRef block)
{
    g_autoptr(GHashTable) assumed = g_hash_table_new(NULL, NULL);
    return holds_at_start(address, value, block, assumed);
}

bool cell_holds_after(LLVMValueRef address, LLVMValueRef value, LLVMBasicBlockRef block)
{
    g_autoptr(GHashTable) assumed = g_hash_table_new(NULL, NULL);
    return holds_at_end(address, value, block, assumed);
}

static bool is_isolated(const struct loop *loop, GPtrArray *instructions, LLVMValueRef store)
{
    LLVMValueRef address = bridge_plain_address(store);
    bool can_preload =
        loop_dereferences(loop, bridge_strip_constant_offsets(address), loop->preheader);
    bool only_named = cell_is_only_named(address);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        LLVMValueRef other = bridge_plain_address(instruction);
        if (only_named && other && other != address)
            continue;
        if (other == address && ir_access_type(instruction) == ir_access_type(store))
            can_preload = can_preload || loop_can_preload(loop, instruction);
        else if (loop_may_touch(loop, instruction, store))
            return false;
    }
    return can_preload;
}

GArray *cells_find(const struct loop *loop)
{
    GArray *cells = g_array_new(false, false, sizeof(struct cell));
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) instructions = ir_instructions(loop->blocks);
    for (guint i = 0; i < instructions->len; i++) {
        struct cell cell = {.store = instructions->pdata[i]};
        LLVMValueRef address = bridge_plain_address(cell.store);
        if (LLVMIsAStoreInst(cell.store) && address && !loop_defines(loop, address) &&
            words_needed(ir_access_type(cell.store)) == 1 && g_hash_table_add(tried, address) &&
            is_isolated(loop, instructions, cell.store))
            g_array_append_val(cells, cell);
    }
    return cells;
}

/* Whether two values are equal in every iteration if the header's phis start equal. `assumed` maps
 * the phis of the first to those of the second. */
static bool congruent(const struct loop *loop, LLVMValueRef a, LLVMValueRef b, GHashTable *assumed)
{
    if (a == b || g_hash_table_contains(assumed, a))
        return a == b || g_hash_table_lookup(assumed, a) == b;
    if (!LLVMIsAPHINode(a) || !LLVMIsAPHINode(b) ||
        LLVMGetInstructionParent(a) != LLVMGetInstructionParent(b))
        return false;
    if (LLVMGetInstructionParent(a) == loop->header && g_hash_table_size(assumed) > 0)
        return false;
    g_hash_table_insert(assumed, a, b);
    for (unsigned i = 0; i < LLVMCountIncoming(a); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(a, i);
        if (from != loop->preheader &&
            !congruent(loop, LLVMGetIncomingValue(a, i), ir_incoming(b, from), assumed))
            return false;
    }
    return true;
}

static bool feeds_arithmetic(LLVMValueRef phi)
{
    for (LLVMUseRef use = LLVMGetFirstUse(phi); use; use = LLVMGetNextUse(use))
        if (LLVMIsABinaryOperator(LLVMGetUser(use)))
            return true;
    return false;
}

static LLVMValueRef copy_of(GHashTable *copies, LLVMValueRef original)
{
    return copies ? g_hash_table_lookup(copies, original) : original;
}

/* LLVM may carry a sum in a register and still store each new value. The two become one. */
static void join_twin(const struct outline *outline, struct cell *cell, GHashTable *copies)
{
    g_autoptr(GPtrArray) originals = ir_phis(outline->original->header);
    for (guint i = 0; i < originals->len; i++) {
        LLVMValueRef phi = copy_of(copies, originals->pdata[i]);
        g_autoptr(GHashTable) pairs = g_hash_table_new(NULL, NULL);
        if (phi == cell->phi || LLVMTypeOf(phi) != LLVMTypeOf(cell->phi) ||
            !congruent(outline->loop, cell->phi, phi, pairs))
            continue;
        g_autoptr(GList) twins = g_hash_table_get_values(pairs);
        bool is_sum = false;
        for (GList *twin = twins; twin; twin = twin->next)
            is_sum |= feeds_arithmetic(twin->data);
        if (!is_sum)
            continue;
        g_autoptr(GPtrArray) instructions = ir_instructions(outline->loop->blocks);
        for (guint k = 0; k < instructions->len; k++) {
            LLVMValueRef twin = g_hash_table_lookup(pairs, instructions->pdata[k]);
            if (twin) {
                LLVMReplaceAllUsesWith(instructions->pdata[k], twin);
                LLVMInstructionEraseFromParent(instructions->pdata[k]);
            }
        }
        cell->phi = phi;
        cell->twin = ir_incoming(originals->pdata[i], outline->original->preheader);
        return;
    }
}

static LLVMValueRef phi_starting_from(const struct loop *loop, LLVMValueRef first)
{
    g_autoptr(GPtrArray) phis = ir_phis(loop->header);
    for (guint i = 0; i < phis->len; i++)
        if (ir_incoming(phis->pdata[i], loop->preheader) == first)
            return phis->pdata[i];
    return NULL;
}

void cells_promote(struct outline *outline, GHashTable *copies, GPtrArray *slots)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(outline->original->blocks);
    for (guint i = 0; i < slots->len; i++) {
        LLVMValueRef store = g_array_index(outline->cells, struct cell, i).store;
        for (guint k = 0; k < instructions->len; k++) {
            LLVMValueRef access = instructions->pdata[k];
            if (bridge_plain_address(access) == bridge_plain_address(store))
                LLVMSetOperand(copy_of(copies, access), LLVMIsAStoreInst(access) ? 1 : 0,
                               slots->pdata[i]);
        }
    }
    bridge_promote_allocas(outline->function, slots);
    for (guint i = 0; i < outline->cells->len; i++) {
        struct cell *cell = &g_array_index(outline->cells, struct cell, i);
        cell->twin = NULL;
        cell->phi = phi_starting_from(outline->loop, cell->first);
        if (cell->phi)
            join_twin(outline, cell, copies);
    }
}

/* The load is volatile because the location may be uninitialised, and its real bits decide whether
 * it has to be stored. */
LLVMValueRef cell_load(LLVMBuilderRef builder, const struct cell *cell)
{
    LLVMValueRef first =
        LLVMBuildLoad2(builder, ir_access_type(cell->store), bridge_plain_address(cell->store), "");
    LLVMSetAlignment(first, LLVMGetAlignment(cell->store));
    LLVMSetVolatile(first, true);
    return first;
}

/* A location that the loop never stored to may be read-only. */
void cell_store(LLVMBuilderRef builder, const struct cell *cell, LLVMValueRef first,
                LLVMValueRef last)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
    LLVMBasicBlockRef done = ir_append_block(function, "");
    LLVMBasicBlockRef changed = ir_append_block(function, "");
    LLVMBuildCondBr(builder, words_compare(builder, LLVMIntNE, first, last), changed, done);
    LLVMPositionBuilderAtEnd(builder, changed);
    LLVMSetAlignment(LLVMBuildStore(builder, last, bridge_plain_address(cell->store)),
                     LLVMGetAlignment(cell->store));
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, done);
}
