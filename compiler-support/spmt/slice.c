#include "compiler-support/spmt/slice.h"

/* A prelude delays its own thread and all that this spawns. */
#define AFFORDABLE_SHARE 0.4
#define TOLERABLE_ERROR 0.3 /* in each trip */

static struct slice_block *block_of(const struct slice *slice, LLVMBasicBlockRef block)
{
    int place = paths_place(slice->request->paths, block);
    return place < 0 ? NULL : &slice->blocks[place];
}

static double runs_of(const struct slice *slice, LLVMBasicBlockRef block)
{
    double frequency = slice->request->frequency;
    return frequency > 0 ? odds_frequency(slice->request->odds, block, frequency) / frequency : 1;
}

/* An edge is skipped only in favour of a likelier one. */
static bool is_worth_following(const struct slice *slice, LLVMBasicBlockRef from,
                               unsigned successor)
{
    const struct slice_request *request = slice->request;
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(from);
    if (from == request->paths->last ||
        paths_place(request->paths, LLVMGetSuccessor(terminator, successor)) <= 0)
        return false;
    double importance = odds_importance(request->odds, from, successor);
    for (unsigned i = 0; importance < slice->rarity && i < LLVMGetNumSuccessors(terminator); i++)
        if (paths_place(request->paths, LLVMGetSuccessor(terminator, i)) > 0 &&
            odds_importance(request->odds, from, i) > importance)
            return false;
    return true;
}

bool slice_keeps_edge(const struct slice *slice, LLVMBasicBlockRef from, unsigned successor)
{
    LLVMBasicBlockRef to = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(from), successor);
    return is_worth_following(slice, from, successor) && block_of(slice, to)->is_live;
}

/* The live blocks are those that the entry reaches, among those that reach the join. */
static void find_live_blocks(struct slice *slice)
{
    const struct paths *paths = slice->request->paths;
    block_of(slice, paths->last)->is_live = true;
    for (bool changed = true; changed;) {
        changed = false;
        for (guint i = paths->blocks->len; i-- > 0;) {
            unsigned count = ir_successors(paths->blocks->pdata[i]);
            for (unsigned k = 0; k < count && !slice->blocks[i].is_live; k++)
                changed |= slice->blocks[i].is_live =
                    slice_keeps_edge(slice, paths->blocks->pdata[i], k);
        }
    }
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, paths->entry);
    while (pending->len) {
        LLVMBasicBlockRef block = g_ptr_array_steal_index(pending, pending->len - 1);
        unsigned count = g_hash_table_add(reached, block) ? ir_successors(block) : 0;
        for (unsigned k = 0; k < count; k++)
            if (slice_keeps_edge(slice, block, k))
                g_ptr_array_add(pending, ir_successor(block, k));
    }
    for (guint i = 0; i < paths->blocks->len; i++)
        slice->blocks[i].is_live &= g_hash_table_contains(reached, paths->blocks->pdata[i]);
}

static void find_stores(struct slice *slice)
{
    const struct paths *paths = slice->request->paths;
    g_autoptr(GPtrArray) instructions = ir_instructions(paths->blocks);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef store = LLVMIsAStoreInst(instructions->pdata[i]);
        LLVMValueRef address = store ? bridge_plain_address(store) : NULL;
        if (!address || paths_define(paths, address) ||
            !block_of(slice, LLVMGetInstructionParent(store))->is_live)
            continue;
        if (!g_hash_table_contains(slice->stores, address))
            g_hash_table_insert(slice->stores, address, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(slice->stores, address), store);
    }
}

/* The entry's phis have their values before the spawn. */
static bool is_given(const struct slice *slice, LLVMValueRef value)
{
    const struct paths *paths = slice->request->paths;
    return !paths_define(paths, value) ||
           (LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == paths->entry);
}

static unsigned edge_into(LLVMValueRef phi, unsigned incoming)
{
    unsigned successor = 0;
    while (ir_successor(LLVMGetIncomingBlock(phi, incoming), successor) !=
           LLVMGetInstructionParent(phi))
        successor++;
    return successor;
}

static bool is_live_incoming(const struct slice *slice, LLVMValueRef phi, unsigned incoming)
{
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, incoming);
    return block_of(slice, from) && block_of(slice, from)->is_live &&
           slice_keeps_edge(slice, from, edge_into(phi, incoming));
}

LLVMValueRef slice_resolve(const struct slice *slice, LLVMValueRef value)
{
    if (is_given(slice, value) || !LLVMIsAPHINode(value))
        return value;
    LLVMValueRef alias = g_hash_table_lookup(slice->aliases, value);
    if (alias)
        return alias == value ? value : slice_resolve(slice, alias);
    g_hash_table_insert(slice->aliases, value, value);
    for (unsigned i = 0; i < LLVMCountIncoming(value); i++) {
        if (!is_live_incoming(slice, value, i))
            continue;
        LLVMValueRef incoming = slice_resolve(slice, LLVMGetIncomingValue(value, i));
        if (incoming != value && alias && incoming != alias)
            return value;
        alias = incoming == value ? alias : incoming;
    }
    g_hash_table_insert(slice->aliases, value, alias ? alias : value);
    return alias ? alias : value;
}

static bool add(struct slice *slice, void *value_or_block)
{
    bool is_new = g_hash_table_add(slice->needed, value_or_block);
    if (is_new)
        g_ptr_array_add(slice->log, value_or_block);
    return is_new;
}

static void need(struct slice *slice, LLVMValueRef value)
{
    if (!is_given(slice, value))
        add(slice, value);
}

static void expand_phi(struct slice *slice, LLVMValueRef phi)
{
    LLVMValueRef alias = slice_resolve(slice, phi);
    if (alias == phi)
        add(slice, LLVMGetInstructionParent(phi));
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        if (is_live_incoming(slice, phi, i)) {
            need(slice, LLVMGetIncomingValue(phi, i));
            if (alias == phi)
                add(slice, from);
        } else if (block_of(slice, from) && LLVMGetIncomingValue(phi, i) != alias) {
            slice->error += runs_of(slice, from) *
                            odds_probability(slice->request->odds, from, edge_into(phi, i));
        }
    }
}

/* A prelude's loads do not see its stores, so a location that it changes becomes a variable. */
static bool need_location(struct slice *slice, LLVMValueRef access)
{
    GPtrArray *stores = g_hash_table_lookup(slice->stores, bridge_plain_address(access));
    for (guint i = 0; stores && i < stores->len; i++) {
        if (ir_access_type(stores->pdata[i]) != ir_access_type(access))
            return false;
        need(slice, stores->pdata[i]);
    }
    return true;
}

/* A prelude could not reload what a callee saves in its frame. One that calls nothing seldom saves
 * anything, and nor do the library's string functions. */
static bool is_frameless_reader(LLVMValueRef instruction)
{
    LLVMValueRef callee =
        ir_is_call(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
    if (!callee || bridge_has_side_effects(instruction))
        return false;
    size_t length = 0;
    const char *name = LLVMGetValueName2(callee, &length);
    if (!ir_is_defined(callee))
        return g_strv_contains((const char *const[]){"strlen", "strchr", "memchr", NULL}, name);
    g_autoptr(GPtrArray) blocks = ir_blocks(callee);
    g_autoptr(GPtrArray) instructions = ir_instructions(blocks);
    for (guint i = 0; i < instructions->len; i++)
        if (ir_is_call(instructions->pdata[i]) || LLVMIsAAllocaInst(instructions->pdata[i]))
            return false;
    return true;
}

/* False if a prelude cannot run the instruction. */
static bool expand(struct slice *slice, LLVMValueRef instruction)
{
    if (LLVMIsAPHINode(instruction)) {
        expand_phi(slice, instruction);
        return true;
    }
    if (g_hash_table_contains(slice->request->stale_loads, instruction))
        return false;
    if (bridge_plain_address(instruction)) {
        if (!need_location(slice, instruction))
            return false;
    } else if (!LLVMIsATerminatorInst(instruction) && !bridge_is_pure(instruction) &&
               !is_frameless_reader(instruction)) {
        return false;
    }
    add(slice, LLVMGetInstructionParent(instruction));
    slice->cost += runs_of(slice, LLVMGetInstructionParent(instruction)) *
                   odds_length(slice->request->odds, instruction);
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        need(slice, LLVMGetOperand(instruction, i));
    return true;
}

/* A branch is needed if its successors lead to different needed blocks. Returns whether one more
 * has been found; if not, the blocks' targets are final. */
static bool need_branch(struct slice *slice)
{
    GPtrArray *blocks = slice->request->paths->blocks;
    for (guint i = 0; i < blocks->len; i++)
        slice->blocks[i].target =
            g_hash_table_contains(slice->needed, blocks->pdata[i]) ? (int)i : -1;
    guint logged = slice->log->len;
    for (bool changed = true; changed && logged == slice->log->len;) {
        changed = false;
        for (guint i = blocks->len; i-- > 0;) {
            LLVMBasicBlockRef block = blocks->pdata[i];
            int onward = -1;
            for (unsigned k = 0; slice->blocks[i].is_live && k < ir_successors(block); k++) {
                int target = slice_keeps_edge(slice, block, k)
                                 ? block_of(slice, ir_successor(block, k))->target
                                 : -1;
                if (target >= 0 && onward >= 0 && target != onward) {
                    need(slice, LLVMGetBasicBlockTerminator(block));
                    slice->blocks[i].target = (int)i;
                }
                onward = target >= 0 ? target : onward;
            }
            if (slice->blocks[i].target < 0 && onward >= 0) {
                slice->blocks[i].target = onward;
                changed = true;
            }
        }
    }
    return logged < slice->log->len;
}

static bool close_from(struct slice *slice, guint done, double budget)
{
    for (bool has_new_blocks = false;;) {
        if (done == slice->log->len) {
            if (!has_new_blocks || !need_branch(slice))
                return true;
            continue;
        }
        LLVMValueRef next = slice->log->pdata[done++];
        has_new_blocks |= LLVMValueIsBasicBlock(next);
        if (!LLVMValueIsBasicBlock(next) &&
            (!expand(slice, next) || slice->cost > budget ||
             slice->error > TOLERABLE_ERROR * slice->request->trips))
            return false;
    }
}

/* Adds the instruction with all that it needs, or else nothing. */
static bool try_to_add(struct slice *slice, LLVMValueRef instruction, double budget)
{
    guint before = slice->log->len;
    double cost = slice->cost, error = slice->error;
    need(slice, instruction);
    if (close_from(slice, before, budget))
        return true;
    while (slice->log->len > before)
        g_hash_table_remove(slice->needed,
                            g_ptr_array_steal_index(slice->log, slice->log->len - 1));
    slice->cost = cost;
    slice->error = error;
    return false;
}

static double budget_of(const struct slice_request *request)
{
    enum { LEAST_BUDGET = 8 };
    return MAX(AFFORDABLE_SHARE * request->length, LEAST_BUDGET);
}

static unsigned add_cells(struct slice *slice)
{
    enum { MOST_PREDICTIONS = 4 }; /* the hardware keeps 8, and spills may take some */
    const struct slice_request *request = slice->request;
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) instructions = ir_instructions(request->paths->blocks);
    for (guint i = 0; i < instructions->len && slice->cells->len < MOST_PREDICTIONS; i++) {
        LLVMValueRef store = instructions->pdata[i];
        if (g_hash_table_contains(request->awaited_stores, store) && LLVMIsAStoreInst(store) &&
            g_hash_table_contains(slice->stores, bridge_plain_address(store)) &&
            block_of(slice, LLVMGetInstructionParent(store))->is_live &&
            g_hash_table_add(tried, bridge_plain_address(store)) &&
            try_to_add(slice, store, budget_of(request)))
            g_ptr_array_add(slice->cells, store);
    }
    return g_hash_table_size(tried) - slice->cells->len;
}

/* NULL if the paths that are left do not reach the join. */
static struct slice *attempt(const struct slice_request *request, double rarity, unsigned *missed)
{
    struct slice *slice = g_new(struct slice, 1);
    *slice = (struct slice){
        .request = request,
        .cells = g_ptr_array_new(),
        .rarity = rarity,
        .blocks = g_new0(struct slice_block, request->paths->blocks->len),
        .needed = g_hash_table_new(NULL, NULL),
        .aliases = g_hash_table_new(NULL, NULL),
        .stores = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .log = g_ptr_array_new(),
    };
    find_live_blocks(slice);
    if (!slice->blocks[0].is_live) {
        slice_free(slice);
        return NULL;
    }
    find_stores(slice);
    add(slice, request->paths->last);
    *missed = 0;
    for (guint i = 0; i < request->values->len; i++)
        *missed += !try_to_add(slice, request->values->pdata[i], budget_of(request));
    *missed += add_cells(slice);
    need_branch(slice);
    return slice;
}

struct slice *slice_new(const struct slice_request *request)
{
    /* Edges that are hardly ever taken, those that are rare, and all but the likely path. */
    static const double rarities[] = {0.0006, 0.1, 0.5};
    struct slice *best = NULL;
    unsigned fewest = UINT_MAX, missed = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(rarities) && fewest > 0; i++) {
        g_autoptr(Slice) slice = attempt(request, rarities[i], &missed);
        if (slice && missed < fewest) {
            g_clear_pointer(&best, slice_free);
            best = g_steal_pointer(&slice);
            fewest = missed;
        }
    }
    return best ? best : attempt(request, 0, &missed);
}

void slice_free(struct slice *slice)
{
    g_ptr_array_unref(slice->cells);
    g_free(slice->blocks);
    g_hash_table_unref(slice->needed);
    g_hash_table_unref(slice->aliases);
    g_hash_table_unref(slice->stores);
    g_ptr_array_unref(slice->log);
    g_free(slice);
}

void slice_add_exit_tests(struct slice *slice)
{
    enum { TEST_INSTRUCTIONS = 4, NEGLIGIBLE_PART = 32 };
    const struct slice_request *request = slice->request;
    double budget =
        MAX(slice->cost + TEST_INSTRUCTIONS * request->trips, request->length / NEGLIGIBLE_PART);
    g_autoptr(GArray) exits = paths_exits(request->paths);
    for (guint i = exits->len; i-- > 0;) {
        LLVMBasicBlockRef from = g_array_index(exits, struct edge, i).from;
        if (block_of(slice, from)->is_live)
            try_to_add(slice, LLVMGetBasicBlockTerminator(from), budget);
    }
    need_branch(slice);
}

bool slice_computes(const struct slice *slice, LLVMValueRef value)
{
    return is_given(slice, value) || g_hash_table_contains(slice->needed, value);
}
