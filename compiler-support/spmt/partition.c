#include "compiler-support/spmt/partition.h"

#include "compiler-support/spmt/paths.h"

#include <llvm-c/DebugInfo.h>

/* How far back a spawn is looked for, which keeps the search linear. */
enum { MOST_SPOTS = 128, MOST_MOMENTS = 1024 };
#define LIKELY 0.5

/* A place for a spawn, on every path to the moment that is being looked at. */
struct spot {
    unsigned moment;
    double time; /* at which a thread comes there, given the threads so far */
};

struct partition {
    struct plan *plan;
    const struct timeline *timeline;
    GPtrArray *threads;
    int barrier; /* the moment at which the loop spawns its next trip, or -1 */
};

/* The best spawn for a join. */
struct choice {
    unsigned join;
    guint spot;
    double head_start, overlap, chance;
    GString *hindrance;
};

static const char *obstacle_of(LLVMValueRef function)
{
    if (ir_has_attribute(function, "optnone"))
        return "its function is not optimised; compile it with -O1 or higher";
    g_autoptr(GPtrArray) blocks = ir_blocks(function);
    g_autoptr(GPtrArray) instructions = ir_instructions(blocks);
    for (guint i = 0; i < instructions->len; i++) {
        if (LLVMIsAIndirectBrInst(instructions->pdata[i]) ||
            LLVMIsACallBrInst(instructions->pdata[i]))
            return "its function holds a computed goto or asm goto";
        if (bridge_returns_twice(instructions->pdata[i]))
            return "its function calls setjmp or another function that returns twice";
    }
    return NULL;
}

bool partition_is_boundary(const struct timeline *timeline, unsigned moment)
{
    LLVMValueRef instruction = timeline_at(timeline, moment)->instruction;
    if (!instruction || LLVMIsAPHINode(instruction) || LLVMIsALandingPadInst(instruction) ||
        LLVMIsAAllocaInst(instruction))
        return false;
    LLVMValueRef before = LLVMGetPreviousInstruction(instruction);
    if (before && LLVMIsACallInst(before) &&
        LLVMGetTailCallKind(before) == LLVMTailCallKindMustTail)
        return false;
    return !before || LLVMIsAPHINode(before) || LLVMIsAAllocaInst(before) || ir_is_call(before) ||
           LLVMIsAStoreInst(before) || timeline_at(timeline, moment - 1)->length > 1 ||
           ir_is_call(instruction) ||
           (LLVMIsATerminatorInst(instruction) && LLVMGetNumSuccessors(instruction) > 0);
}

void partition_note_memory(struct thread *thread, const struct timeline *timeline, bool is_carried)
{
    GArray *dependences = timeline->scope->dependences;
    for (guint i = 0; i < dependences->len; i++) {
        const struct dependence *dependence = &g_array_index(dependences, struct dependence, i);
        if (dependence->is_wait || (dependence->distance > 0 && !is_carried))
            continue;
        LLVMValueRef store = dependence->producer.instruction;
        LLVMValueRef load = dependence->consumer.instruction;
        int producer = timeline_find_step(timeline, &dependence->producer);
        if (producer < (int)thread->first_moment || producer >= (int)thread->end_moment)
            continue;
        bool crosses =
            dependence->distance > 0 ||
            timeline_find_step(timeline, &dependence->consumer) >= (int)thread->end_moment;
        if (crosses && dependence->frequency > 0.05 && LLVMIsAStoreInst(store))
            g_hash_table_add(thread->awaited_stores, store);
        if (dependence->probability > 0.1 &&
            (!bridge_plain_address(load) ||
             bridge_plain_address(store) != bridge_plain_address(load)))
            g_hash_table_add(thread->stale_loads, load);
    }
}

static double least_overlap(const struct plan *plan)
{
    return plan->everywhere ? 8 : plan->limits.least;
}

static struct spot *spot_at(GArray *spots, guint index)
{
    return &g_array_index(spots, struct spot, index);
}

/* Picks the spawn that overlaps the future thread most with its parent; of equals, the latest. The
 * last spot is the join itself. */
static struct choice find_min_delay(const struct partition *partition, GArray *spots)
{
    const struct timeline *timeline = partition->timeline;
    const struct spot *join = spot_at(spots, spots->len - 1);
    guint first = spots->len - MIN(spots->len, MOST_SPOTS);
    while (spot_at(spots, first)->moment + MOST_MOMENTS < join->moment)
        first++;
    g_autoptr(GArray) arcs =
        arcs_across_join(partition->plan, timeline, spot_at(spots, first)->moment, join->moment);
    bool may_speculate = partition->plan->settings.kinds & 1 << THREAD_SPECULATIVE;
    double reached = timeline_at(timeline, join->moment)->node->frequency;
    struct choice best = {.join = join->moment};
    const struct arc *worst = NULL, *arc = NULL;
    for (guint i = spots->len - 1; i-- > first;) {
        const struct spot *spot = spot_at(spots, i);
        double chance = MIN(reached / timeline_at(timeline, spot->moment)->node->frequency, 1);
        if (chance < (may_speculate ? LIKELY : 0.999))
            break;
        double head_start = join->time - spot->time;
        double overlap = arcs_overlap(partition->plan, arcs, spot->moment, head_start, &arc);
        if (partition->plan->everywhere)
            overlap = head_start;
        /* While no spawn is any good, the one with a long head start shows why. */
        if (overlap * chance > 1.05 * best.overlap * best.chance ||
            best.head_start < least_overlap(partition->plan)) {
            best = (struct choice){join->moment, i, head_start, overlap, chance, NULL};
            worst = arc;
        }
    }
    best.hindrance = g_string_new(NULL);
    if (worst)
        arc_describe(worst, best.hindrance);
    return best;
}

static LLVMMetadataRef location_from(const struct timeline *timeline, unsigned moment)
{
    for (; moment < timeline->moments->len; moment++) {
        LLVMValueRef instruction = timeline_at(timeline, moment)->instruction;
        if (instruction && LLVMGetDebugLocLine(instruction))
            return LLVMInstructionGetDebugLoc(instruction);
    }
    return NULL;
}

/* A thread goes by the place of the longest thing that its parent runs meanwhile. */
static void describe_parent(struct thread *thread, const struct timeline *timeline)
{
    unsigned longest = thread->first_moment;
    for (unsigned i = longest; i < thread->end_moment; i++) {
        const struct moment *moment = timeline_at(timeline, i),
                            *best = timeline_at(timeline, longest);
        thread->recurses |= moment->recurses;
        if (moment->length * moment->node->frequency > best->length * best->node->frequency)
            longest = i;
    }
    const struct moment *moment = timeline_at(timeline, longest);
    bool is_call = moment->instruction && ir_is_call(moment->instruction);
    thread->location = location_from(timeline, is_call ? longest : thread->first_moment);
    if (!moment->instruction) {
        g_autoptr(Loop) loop = loop_new(timeline->analysis, moment->node->block);
        thread->location = loop->location;
    }
    g_string_printf(thread->reason, "what follows this %s",
                    is_call               ? "call"
                    : moment->instruction ? "code"
                                          : "loop");
}

static struct thread *make_thread(const struct partition *partition, const struct choice *choice,
                                  unsigned spawn)
{
    const struct timeline *timeline = partition->timeline;
    const struct moment *from = timeline_at(timeline, spawn),
                        *to = timeline_at(timeline, choice->join);
    g_autoptr(Paths) paths = paths_new(from->node->block, to->node->block);
    g_autoptr(GArray) exits = paths_exits(paths);
    enum thread_kind kind = exits->len ? THREAD_SPECULATIVE : THREAD_INDEPENDENT;
    if (!(partition->plan->settings.kinds & 1 << kind) || paths_obstacle(paths))
        return NULL;
    struct thread *thread = thread_new(timeline->scope, kind, NULL);
    thread->spawn = from->instruction;
    thread->join = to->instruction;
    thread->first_moment = spawn;
    thread->end_moment = choice->join;
    thread->frequency = from->node->frequency;
    thread->length = to->start - from->start;
    thread->trips[0] = thread->ways = thread->best_way = 1;
    describe_parent(thread, timeline);
    partition_note_memory(thread, timeline, false);
    thread->counters = plan_find_counters(partition->plan, timeline->scope, thread->join);
    g_autoptr(GArray) arcs = arcs_across_join(partition->plan, timeline, spawn, choice->join);
    if (plan_has(partition->plan, SPMT_SINK))
        thread->wait = arcs_place_to_wait(timeline, arcs, spawn, choice->join);
    return thread;
}

/* NULL if the thread could not gain much even without a delay. */
static struct thread *judge(const struct partition *partition, const struct choice *choice,
                            unsigned spawn)
{
    const struct plan *plan = partition->plan;
    const struct timeline *timeline = partition->timeline;
    double future = timeline_remaining(timeline, choice->join);
    double most = MIN(choice->head_start, future), overlap = MIN(choice->overlap, future);
    const struct scope *function = facts_of_function(plan->facts, timeline->scope->function);
    double runs = function->runs * timeline_at(timeline, choice->join)->node->frequency;
    double share =
        MIN(runs * most / MAX(facts_instructions(plan->facts), 1), timeline->scope->share);
    if (most < least_overlap(plan) || !partition_is_hot(plan, share))
        return NULL;
    struct thread *thread = make_thread(partition, choice, spawn);
    if (!thread)
        return NULL;
    thread->share = share;
    double gain = choice->chance * overlap - plan->limits.overhead;
    thread->speedup = (choice->head_start + future) / (choice->head_start + future - gain);
    /* In a chain of recursive calls, the head start is all the rest of the chain. */
    double delay = thread->delay =
        100 * (1 - (thread->recurses ? overlap / most : choice->overlap / choice->head_start));
    bool is_small = thread->recurses || most <= plan->limits.most;
    thread->way = plan->everywhere || (is_small && delay <= plan->settings.max_delay &&
                                       choice->chance * overlap >= plan->limits.least);
    thread->is_reserve = !thread->way && is_small && delay <= plan->settings.max_delay;
    g_string_append_printf(thread->reason, ", spawned %.0f instructions ahead; delay %.0f%%",
                           choice->head_start, delay);
    if (choice->hindrance->len)
        g_string_append_printf(thread->reason, ", as %s", choice->hindrance->str);
    if (!is_small)
        g_string_append(thread->reason, "; longer than --spmt-max-size");
    return thread;
}

/* The state of a walk along one path. */
struct walk {
    GArray *spots;
    double saved;       /* by the threads so far */
    unsigned begun;     /* the moment at which the current thread begins */
    struct choice best; /* of the joins that lie close together, or one without a `hindrance` */
};

static void forget_choice(struct choice *choice)
{
    if (choice->hindrance)
        g_string_free(choice->hindrance, true);
    *choice = (struct choice){0};
}

/* Of the declined threads, the report has one for each hot call or loop. */
static bool is_worth_mention(const struct partition *partition, const struct thread *thread)
{
    GPtrArray *threads = partition->threads;
    const struct thread *last = threads->len ? threads->pdata[threads->len - 1] : NULL;
    return thread->share > 0.02 && (!last || last->location != thread->location);
}

/* Threads nest or follow each other, so no later spawn may lie between this one and its join. */
static void settle(struct partition *partition, struct walk *walk)
{
    struct choice choice = walk->best;
    struct thread *thread = judge(partition, &choice, spot_at(walk->spots, choice.spot)->moment);
    forget_choice(&walk->best);
    if (thread && !thread->way && !thread->is_reserve && !is_worth_mention(partition, thread))
        g_clear_pointer(&thread, thread_free);
    if (thread)
        g_ptr_array_add(partition->threads, thread);
    if (!thread || !(thread->way || thread->is_reserve))
        return;
    while (spot_at(walk->spots, choice.spot + 1)->moment < choice.join)
        g_array_remove_index(walk->spots, choice.spot + 1);
    double saved = thread->way ? choice.overlap : 0;
    for (guint i = choice.spot + 1; i < walk->spots->len; i++)
        spot_at(walk->spots, i)->time -= saved;
    walk->saved += saved;
    walk->begun = choice.join;
}

static void visit(struct partition *partition, struct walk *walk, unsigned moment)
{
    const struct timeline *timeline = partition->timeline;
    double now = timeline_at(timeline, moment)->start, least = least_overlap(partition->plan);
    if (walk->best.hindrance && (now > timeline_at(timeline, walk->best.join)->start + least / 2 ||
                                 (int)moment == partition->barrier))
        settle(partition, walk);
    if ((int)moment == partition->barrier) {
        g_array_set_size(walk->spots, 0);
        walk->begun = moment;
    }
    struct spot spot = {moment, now - walk->saved};
    g_array_append_val(walk->spots, spot);
    if (now - timeline_at(timeline, walk->begun)->start < least ||
        timeline_remaining(timeline, moment) < least)
        return;
    struct choice choice = find_min_delay(partition, walk->spots);
    double lateness =
        walk->best.hindrance ? now - timeline_at(timeline, walk->best.join)->start : 0;
    if (choice.head_start >= least &&
        (!walk->best.hindrance || choice.overlap > 1.02 * walk->best.overlap + lateness)) {
        forget_choice(&walk->best);
        walk->best = choice;
    } else {
        forget_choice(&choice);
    }
}

static bool is_taken(const struct partition *partition, guint first_thread, unsigned moment)
{
    for (guint i = first_thread; i < partition->threads->len; i++) {
        const struct thread *thread = partition->threads->pdata[i];
        if ((thread->way || thread->is_reserve) &&
            (thread->first_moment == moment || thread->end_moment == moment))
            return true;
    }
    return (int)moment == partition->barrier;
}

static void partition_thread(struct partition *partition, const struct node *start,
                             GArray *earlier);

/* The likely side of a branch may be spawned before it, back to the last spawn or join. */
static void partition_arms(struct partition *partition, const struct node *start,
                           guint first_thread)
{
    const struct timeline *timeline = partition->timeline;
    g_autoptr(GArray) spots = g_array_new(false, false, sizeof(struct spot));
    for (const struct node *node = start; node; node = node->onward) {
        for (unsigned i = node->first; i < node->end; i++) {
            if (!partition_is_boundary(timeline, i))
                continue;
            if (is_taken(partition, first_thread, i))
                g_array_set_size(spots, 0);
            struct spot spot = {i, timeline_at(timeline, i)->start};
            g_array_append_val(spots, spot);
        }
        for (guint i = 0; i < node->arms->len; i++) {
            const struct node *arm = node->arms->pdata[i];
            guint known = partition->threads->len;
            partition_thread(partition, arm,
                             arm->frequency > LIKELY * node->frequency ? spots : NULL);
            if (partition->threads->len > known)
                g_array_set_size(spots, 0);
        }
    }
}

/* Walks from block to control-independent successor, or along the likely path where there is none,
 * and ends the current thread wherever it is long enough and the next would not wait long. */
static void partition_thread(struct partition *partition, const struct node *start, GArray *earlier)
{
    g_autoptr(GArray) spots =
        earlier ? g_array_copy(earlier) : g_array_new(false, false, sizeof(struct spot));
    struct walk walk = {.spots = spots,
                        .begun = spots->len ? spot_at(spots, 0)->moment : start->first};
    guint first_thread = partition->threads->len;
    for (const struct node *node = start; node; node = node->onward)
        for (unsigned i = node->first; i < node->end; i++)
            if (partition_is_boundary(partition->timeline, i))
                visit(partition, &walk, i);
    if (walk.best.hindrance)
        settle(partition, &walk);
    partition_arms(partition, start, first_thread);
}

static int enclosing_first(const void *a, const void *b)
{
    const struct thread *first = *(struct thread *const *)a, *second = *(struct thread *const *)b;
    return first->first_moment != second->first_moment
               ? (int)first->first_moment - (int)second->first_moment
               : (int)second->end_moment - (int)first->end_moment;
}

void partition_a_procedure(struct plan *plan, GPtrArray *timelines)
{
    const struct timeline *body = timelines->pdata[0];
    g_autoptr(Odds) odds = odds_new(plan->facts, body->scope->function);
    struct procedure procedure = {plan, odds, obstacle_of(body->scope->function)};
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    for (guint i = 0; i < timelines->len; i++)
        g_ptr_array_add(loops, i > 0 ? partition_loop(&procedure, timelines->pdata[i]) : NULL);
    bool only_loops =
        plan->is_named || !(plan->settings.kinds & ~(1 << THREAD_LOOP)) || procedure.obstacle;
    for (guint i = 0; i < timelines->len; i++) {
        const struct timeline *timeline = timelines->pdata[i];
        struct thread *loop = loops->pdata[i];
        struct partition partition = {plan, timeline, g_ptr_array_new(),
                                      loop && loop->spawn ? (int)loop->first_moment : -1};
        if (!only_loops && partition_is_hot(plan, timeline->scope->share))
            partition_thread(&partition, timeline->nodes->pdata[0], NULL);
        g_ptr_array_sort(partition.threads, enclosing_first);
        if (loop)
            g_ptr_array_add(plan->threads, loop);
        g_ptr_array_extend_and_steal(plan->threads, partition.threads);
    }
}
