/* Builds a thread: its spawn, its prelude, its join, and a cancel on each way that misses the join.
 */
#include "compiler-support/spmt/chunks.h"
#include "compiler-support/spmt/late.h"
#include "compiler-support/spmt/placeholders.h"
#include "compiler-support/spmt/plan.h"
#include "compiler-support/spmt/slice.h"

/* Keeps what the plan could afford in a prelude affordable, once it also counts its trips. */
enum { SLACK = 10 };

struct site {
    const struct plan *plan;
    struct thread *thread;
    const struct odds *odds;
    /* Each begins with no phi, and has one predecessor, which only branches to it. */
    LLVMBasicBlockRef entry, join;
    LLVMBasicBlockRef wait; /* or NULL */
    struct chunks chunks;   /* of a loop */
    unsigned precomputed, late;
};

static LLVMBasicBlockRef predecessor_of(LLVMBasicBlockRef block)
{
    g_autoptr(GPtrArray) predecessors = bridge_predecessors(block);
    return predecessors->pdata[0];
}

static bool is_used_outside(const struct paths *paths, LLVMValueRef value)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (paths_place(paths, LLVMGetInstructionParent(bridge_place_of_use(use))) < 0)
            return true;
    return false;
}

/* Leads each value that the parent makes and the child reads through a phi at the join. */
static GPtrArray *gather_live_ins(const struct site *site, const struct paths *paths)
{
    GPtrArray *phis = g_ptr_array_new();
    g_autoptr(GPtrArray) instructions = ir_instructions(paths->blocks);
    g_autoptr(Builder) builder = ir_builder_before(LLVMGetFirstInstruction(site->join));
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef value = instructions->pdata[i];
        if (!is_used_outside(paths, value) ||
            !analysis_dominates(site->plan->analysis, LLVMGetInstructionParent(value), paths->last))
            continue;
        LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(value), "");
        ir_add_incoming(phi, value, paths->last);
        bridge_add_definition(value, phi);
        if (LLVMGetFirstUse(phi))
            g_ptr_array_add(phis, phi);
        else
            LLVMInstructionEraseFromParent(phi);
    }
    return phis;
}

/* The loop's variable whose next value the join's phi is, or NULL. */
static LLVMValueRef variable_of(const struct site *site, LLVMValueRef phi)
{
    for (LLVMUseRef use = LLVMGetFirstUse(phi); use; use = LLVMGetNextUse(use))
        if (LLVMGetInstructionParent(LLVMGetUser(use)) == site->chunks.top)
            return LLVMGetUser(use);
    return NULL;
}

static bool is_total(const struct site *site, LLVMValueRef phi)
{
    return site->chunks.totals &&
           g_hash_table_contains(site->chunks.totals, variable_of(site, phi));
}

/* A variable that is not precomputed is predicted to stay as it is. Returns the phis of such. */
static GPtrArray *build_prelude(struct site *site, LLVMBuilderRef builder,
                                const struct paths *paths, GPtrArray *phis)
{
    const struct thread *thread = site->thread;
    struct marker marker = thread_marker(thread);
    bool precomputes = plan_has(site->plan, SPMT_PRECOMPUTE);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (guint i = 0; precomputes && i < phis->len; i++)
        if (!is_total(site, phis->pdata[i]))
            g_ptr_array_add(values, LLVMGetIncomingValue(phis->pdata[i], 0));
    if (!precomputes)
        g_hash_table_remove_all(thread->awaited_stores);
    unsigned trips = thread->trips[thread->way - 1];
    struct slice_request request = {
        paths, site->odds, thread->frequency / trips, (thread->length + SLACK) * trips,
        trips, values,     thread->awaited_stores,    thread->stale_loads};
    g_autoptr(Slice) slice = slice_new(&request);
    if (precomputes)
        slice_add_exit_tests(slice);
    LLVMBasicBlockRef quit = ir_append_block(thread->scope->function, "quit");
    g_autoptr(GHashTable) copies = slice_build_prelude(slice, builder, quit);

    GPtrArray *late = g_ptr_array_new();
    for (guint i = 0; i < phis->len; i++) {
        LLVMValueRef phi = phis->pdata[i];
        LLVMValueRef guess = g_hash_table_lookup(copies, LLVMGetIncomingValue(phi, 0));
        if (!guess) {
            g_ptr_array_add(late, phi);
            site->late += !is_total(site, phi);
            guess = variable_of(site, phi);
        }
        ir_add_incoming(phi, guess ? guess : placeholder_build_unknown(builder, LLVMTypeOf(phi)),
                        LLVMGetInsertBlock(builder));
    }
    site->precomputed = phis->len - late->len + slice->cells->len;
    placeholder_build_prelude_end(builder, &marker);
    LLVMBuildBr(builder, site->join);
    LLVMPositionBuilderAtEnd(builder, quit);
    placeholder_build_quit(builder, &marker);
    return late;
}

static void build_cancels(const struct site *site, const struct paths *paths)
{
    struct marker marker = thread_marker(site->thread);
    g_autoptr(GArray) exits = paths_exits(paths);
    for (guint i = 0; i < exits->len; i++) {
        struct edge edge = g_array_index(exits, struct edge, i);
        g_autoptr(Builder) builder =
            ir_builder_before(LLVMGetFirstInstruction(bridge_split_edge(edge.from, edge.to)));
        placeholder_build_cancel(builder, &marker);
    }
}

static void put_off_late_values(const struct site *site, GPtrArray *late, LLVMBasicBlockRef last)
{
    struct analysis *analysis = site->plan->analysis;
    if (site->thread->kind != THREAD_LOOP) {
        late_sink_uses(analysis, late, site->join);
        return;
    }
    g_autoptr(GPtrArray) variables = g_ptr_array_new();
    for (guint i = 0; i < late->len; i++)
        if (variable_of(site, late->pdata[i]))
            g_ptr_array_add(variables, variable_of(site, late->pdata[i]));
    late_sink_uses(analysis, variables, site->entry);
    for (guint i = 0; i < late->len; i++) {
        LLVMValueRef variable = variable_of(site, late->pdata[i]);
        LLVMValueRef next = LLVMGetIncomingValue(late->pdata[i], 0);
        if (variable && !is_total(site, late->pdata[i]) &&
            site->thread->trips[site->thread->way - 1] == 1 &&
            g_hash_table_contains(site->thread->early_values, next))
            late_pass_in_slot(analysis, variable, late->pdata[i], last);
    }
}

/* The child waits by reading a register that its parent writes last of all. */
static LLVMValueRef pass_token(const struct site *site)
{
    g_autoptr(Builder) builder =
        ir_builder_before(LLVMGetBasicBlockTerminator(predecessor_of(site->join)));
    LLVMTypeRef word = LLVMInt64TypeInContext(ir_context(site->thread->scope->function));
    LLVMValueRef token = ir_build_assembly(builder, word, "li $0, 0", "=r", NULL, false);
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(site->wait));
    ir_build_assembly(builder, LLVMVoidTypeInContext(ir_context(token)), "addi x0, $0, 0", "r",
                      token, false);
    return token;
}

static void build_thread(struct site *site)
{
    struct analysis *analysis = site->plan->analysis;
    LLVMValueRef function = site->thread->scope->function;
    struct marker marker = thread_marker(site->thread);
    LLVMValueRef token = site->wait ? pass_token(site) : NULL;
    analysis_forget(analysis, function);
    g_autoptr(Paths) paths = paths_new(site->entry, predecessor_of(site->join));
    g_autoptr(GPtrArray) phis = gather_live_ins(site, paths);
    LLVMBasicBlockRef prelude = ir_append_block(function, "prelude");
    g_autoptr(Builder) builder = ir_builder_at_end(prelude);
    g_autoptr(GPtrArray) late = build_prelude(site, builder, paths, phis);
    build_cancels(site, paths);
    LLVMPositionBuilderBefore(builder, ir_first_non_phi(site->join));
    g_autoptr(GPtrArray) awaited = g_ptr_array_new();
    for (guint i = 0; i < late->len; i++)
        if (is_total(site, late->pdata[i]) || LLVMGetIncomingValue(late->pdata[i], 0) == token)
            g_ptr_array_add(awaited, late->pdata[i]);
    placeholder_build_join(builder, &marker, awaited);
    g_autoptr(Builder) spawner = ir_builder_instead_of_terminator(predecessor_of(site->entry));
    placeholder_build_spawn(spawner, &marker, site->entry, prelude);
    analysis_forget(analysis, function);
    if (plan_has(site->plan, SPMT_SINK))
        put_off_late_values(site, late, paths->last);
}

static void describe(const struct site *site)
{
    struct thread *thread = site->thread;
    unsigned trips = thread->trips[thread->way - 1];
    GString *text = g_string_new(NULL);
    if (thread->kind == THREAD_LOOP)
        g_string_printf(text, trips > 1 ? "chunks of up to %u trips; " : "%u trip a thread; ",
                        trips);
    g_string_append_printf(text, "live-ins: %u precomputed, %u late%s", site->precomputed,
                           site->late,
                           site->chunks.description ? site->chunks.description->str : "");
    for (guint i = 0; i < thread->counters->len; i++) {
        size_t length = 0;
        g_string_append_printf(text, "; counts %s by itself",
                               LLVMGetValueName2(thread->counters->pdata[i], &length));
    }
    if (thread->wait)
        g_string_append(text, "; waits for its parent before it reads what that stores");
    thread->live_ins = g_string_free(text, false);
}

static void build_loop(struct site *site)
{
    const struct plan *plan = site->plan;
    const struct thread *thread = site->thread;
    double least_trips =
        plan->is_named || plan->everywhere ? 1 : plan->limits.least / thread->length;
    struct chunking chunking = {
        .trips = thread->trips[thread->way - 1],
        .least_trips = 1 << (g_bit_storage(MAX(least_trips, 1)) - 1),
        .cores = plan->limits.cores,
        .precomputes = plan_has(plan, SPMT_PRECOMPUTE),
        .reduces = plan_has(plan, SPMT_SINK),
        .most_words = thread_most_words(thread),
    };
    site->chunks = chunks_make(plan->analysis, thread->scope->header, &chunking);
    site->entry = site->entry ? site->entry : site->chunks.start;
    site->join = site->chunks.join;
    build_thread(site);
    describe(site);
    chunks_clear(&site->chunks);
}

/* An empty block stays where it is, whatever is moved or erased around it. */
static LLVMBasicBlockRef anchor_before(LLVMValueRef instruction)
{
    if (!instruction)
        return NULL;
    LLVMBasicBlockRef anchor = bridge_split_block(instruction);
    bridge_split_block(instruction);
    return anchor;
}

static void privatise_counters(const struct site *site)
{
    const struct thread *thread = site->thread;
    struct stretch stretch = {thread->scope->header,
                              site->join ? LLVMGetBasicBlockTerminator(site->join) : NULL};
    for (guint i = 0; i < thread->counters->len; i++)
        counter_privatise(thread->counters->pdata[i], site->plan->analysis, stretch);
}

static void gather_slots(LLVMValueRef function)
{
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    LLVMValueRef first = LLVMGetFirstInstruction(entry);
    while (bridge_is_static_alloca(first))
        first = LLVMGetNextInstruction(first);
    for (LLVMValueRef later = first, next = NULL; later; later = next) {
        next = LLVMGetNextInstruction(later);
        if (bridge_is_static_alloca(later))
            bridge_move_before(later, first);
    }
}

/* Where they share a place, joins come before spawns, and outer spawns before inner ones. */
static void build_function(GArray *sites)
{
    struct site *first = &g_array_index(sites, struct site, 0), *end = first + sites->len;
    LLVMValueRef function = first->thread->scope->function;
    g_autoptr(Odds) odds = odds_new(first->plan->facts, function);
    gather_slots(function);
    for (struct site *site = first; site < end; site++)
        site->join = anchor_before(site->thread->join);
    for (struct site *site = first; site < end; site++)
        site->wait = anchor_before(site->thread->wait);
    for (struct site *site = first; site < end; site++)
        site->entry = anchor_before(site->thread->spawn);
    for (struct site *site = first; site < end; site++)
        for (guint i = 0; i < site->thread->copies->len; i++)
            counter_reload(g_array_index(site->thread->copies, struct counter_copy, i));
    for (struct site *site = end; site-- > first;)
        privatise_counters(site);
    for (struct site *site = first; site < end; site++) {
        site->odds = odds;
        if (site->thread->kind == THREAD_LOOP) {
            build_loop(site);
        } else {
            build_thread(site);
            describe(site);
        }
    }
    analysis_forget(first->plan->analysis, function);
}

void plan_build_threads(struct plan *plan)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));
    for (guint i = 0; i < plan->threads->len; i++) {
        struct site site = {.plan = plan, .thread = plan_thread(plan, i)};
        if (site.thread->way)
            g_array_append_val(sites, site);
        if (sites->len &&
            (i + 1 == plan->threads->len ||
             plan_thread(plan, i + 1)->scope->function != site.thread->scope->function)) {
            build_function(sites);
            g_array_set_size(sites, 0);
        }
    }
}
