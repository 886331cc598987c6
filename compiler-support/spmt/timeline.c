#include "compiler-support/spmt/timeline.h"

#include <math.h>

#define TINY 1e-9 /* keeps the blocks that never ran in their order */

struct link {
    struct node *from, *to;
    double weight;
};

struct survey {
    GHashTable *timelines; /* by scope */
    double least;
};

static void node_free(void *node)
{
    g_ptr_array_unref(((struct node *)node)->arms);
    g_free(node);
}

static void timeline_free(void *pointer)
{
    struct timeline *timeline = pointer;
    g_ptr_array_unref(timeline->nodes);
    g_array_unref(timeline->moments);
    g_hash_table_unref(timeline->by_block);
    g_hash_table_unref(timeline->by_instruction);
    g_free(timeline);
}

static void add_node(struct timeline *timeline, LLVMBasicBlockRef block, bool is_loop)
{
    struct node *node = g_new(struct node, 1);
    *node = (struct node){.block = block, .is_loop = is_loop, .arms = g_ptr_array_new()};
    g_ptr_array_add(timeline->nodes, node);
    g_hash_table_insert(timeline->by_block, block, node);
}

static struct node *node_of(const struct timeline *timeline, LLVMBasicBlockRef block)
{
    for (const struct scope *scope = facts_scope_of(timeline->facts, block);
         scope && scope != timeline->scope; scope = scope->outer)
        block = scope->header;
    return g_hash_table_lookup(timeline->by_block, block);
}

int timeline_find(const struct timeline *timeline, LLVMValueRef instruction)
{
    int index = GPOINTER_TO_INT(g_hash_table_lookup(timeline->by_instruction, instruction)) - 1;
    const struct node *node = index < 0 && LLVMIsAInstruction(instruction)
                                  ? node_of(timeline, LLVMGetInstructionParent(instruction))
                                  : NULL;
    return node && node->is_loop ? (int)node->first : index;
}

int timeline_find_step(const struct timeline *timeline, const struct step *step)
{
    return timeline_find(timeline,
                         step->loop ? LLVMGetFirstInstruction(step->loop) : step->instruction);
}

double timeline_remaining(const struct timeline *timeline, unsigned from)
{
    const struct moment *moment = timeline_at(timeline, from);
    return moment->node->remaining - (moment->start - moment->node->start);
}

/* A moment's time holds for the runs that reach it, and the remaining time for those that leave. */
double timeline_distance(const struct timeline *timeline, unsigned from, unsigned to)
{
    const struct moment *first = timeline_at(timeline, from), *second = timeline_at(timeline, to);
    double distance =
        analysis_dominates(timeline->analysis, first->node->block, second->node->block)
            ? second->start - first->start
            : timeline_remaining(timeline, from) - timeline_remaining(timeline, to);
    return MAX(distance, 0);
}

/* Whether a good part of the call's time passes in runs that could be threads. */
static bool has_long_runs(const struct lengths *lengths, double least)
{
    double all = 0, long_ones = 0;
    for (int i = 0; i < PROFILE_LENGTH_CLASSES; i++) {
        all += ldexp(lengths->classes[i], i);
        long_ones += ldexp(1, i) >= least ? ldexp(lengths->classes[i], i) : 0;
    }
    return long_ones > all / 4;
}

static bool is_deep_recursion(const struct timeline *timeline, LLVMValueRef call, double least)
{
    if (!timeline->scope->is_recursive || !ir_is_call(call))
        return false;
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    return (!callee ||
            (ir_is_defined(callee) && facts_of_function(timeline->facts, callee)->is_recursive)) &&
           (!timeline->scope->is_measured ||
            has_long_runs(facts_call_lengths(timeline->facts, call), least));
}

static void add_moment(struct timeline *timeline, struct node *node, struct moment moment,
                       double mean)
{
    moment.node = node;
    moment.start = node->length;
    moment.stretch = mean > 0 ? moment.length / mean : 1;
    moment.feeder = -1;
    node->length += moment.length;
    timeline->recurses |= moment.recurses;
    g_array_append_val(timeline->moments, moment);
    if (moment.instruction)
        g_hash_table_insert(timeline->by_instruction, moment.instruction,
                            GUINT_TO_POINTER(timeline->moments->len));
}

static void add_moments(const struct survey *survey, struct timeline *timeline, struct node *node)
{
    enum { LEAST_IN_RECURSION = 8 };
    node->first = timeline->moments->len;
    if (node->is_loop) {
        const struct scope *scope = facts_scope_of(timeline->facts, node->block);
        const struct timeline *inner = g_hash_table_lookup(survey->timelines, scope);
        struct moment moment = {.length = scope->trips * inner->length,
                                .recurses = inner->recurses};
        add_moment(timeline, node, moment, scope->trips * scope->lengths.mean);
    }
    for (LLVMValueRef instruction = node->is_loop ? NULL : LLVMGetFirstInstruction(node->block);
         instruction; instruction = LLVMGetNextInstruction(instruction)) {
        double mean = facts_instruction_length(timeline->facts, instruction);
        struct moment moment = {.instruction = instruction,
                                .length = mean,
                                .recurses =
                                    is_deep_recursion(timeline, instruction, survey->least)};
        if (moment.recurses)
            moment.length = MAX(mean, LEAST_IN_RECURSION * survey->least);
        add_moment(timeline, node, moment, mean);
    }
    node->end = timeline->moments->len;
}

/* Only earlier nodes have their moments yet, so back edges are left out. */
static void place_node(struct timeline *timeline, struct node *node, GArray *links)
{
    g_autoptr(GPtrArray) predecessors = bridge_predecessors(node->block);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < predecessors->len && node != timeline->nodes->pdata[0]; i++) {
        LLVMBasicBlockRef block = predecessors->pdata[i];
        struct link link = {node_of(timeline, block), node, 0};
        if (!link.from || link.from->end == 0 || !g_hash_table_add(seen, block))
            continue;
        link.weight = (facts_frequency(timeline->facts, block) + TINY) *
                      (facts_probability(timeline->facts, block, node->block) + TINY);
        node->frequency += link.weight;
        node->start += link.weight * (link.from->start + link.from->length);
        g_array_append_val(links, link);
    }
    if (node->frequency > 0)
        node->start /= node->frequency;
    else
        node->frequency = facts_frequency(timeline->facts, node->block) + TINY;
}

/* Where a branch always goes one way, its paths still meet again at the later node. */
static void attach_to_dominator(struct timeline *timeline, struct node *node)
{
    struct node *above = node_of(timeline, analysis_dominator(timeline->analysis, node->block));
    if (above->onward && node->frequency < 0.98 * above->onward->frequency) {
        g_ptr_array_add(above->arms, node);
        return;
    }
    if (above->onward)
        g_ptr_array_add(above->arms, above->onward);
    above->onward = node;
}

static void find_feeders(struct timeline *timeline)
{
    GArray *dependences = timeline->scope->dependences;
    for (guint i = 0; i < dependences->len; i++) {
        const struct dependence *dependence = &g_array_index(dependences, struct dependence, i);
        int consumer = timeline_find_step(timeline, &dependence->consumer);
        if (dependence->is_wait || dependence->distance > 0 || dependence->probability < 0.1 ||
            consumer < 0)
            continue;
        struct moment *moment = &g_array_index(timeline->moments, struct moment, consumer);
        moment->feeder = MAX(moment->feeder, timeline_find_step(timeline, &dependence->producer));
    }
}

static void find_costly_values(struct timeline *timeline)
{
    enum { LONGEST_RECOMPUTATION = 10 };
    g_autofree double *costs = g_new0(double, timeline->moments->len);
    for (guint i = 0; i < timeline->moments->len; i++) {
        struct moment *moment = &g_array_index(timeline->moments, struct moment, i);
        LLVMValueRef value = moment->instruction;
        moment->is_costly = !value || LLVMIsAPHINode(value) ||
                            !(bridge_is_pure(value) || bridge_plain_address(value));
        if (moment->is_costly)
            continue;
        costs[i] = moment->length;
        for (int k = 0; k < LLVMGetNumOperands(value); k++) {
            int operand = timeline_find(timeline, LLVMGetOperand(value, k));
            costs[i] +=
                operand < 0 || timeline_at(timeline, operand)->is_costly ? 0 : costs[operand];
        }
        moment->is_costly = costs[i] > LONGEST_RECOMPUTATION;
    }
}

static void lay_out(const struct survey *survey, struct timeline *timeline)
{
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(struct link));
    for (guint i = 0; i < timeline->nodes->len; i++) {
        struct node *node = timeline->nodes->pdata[i];
        place_node(timeline, node, links);
        add_moments(survey, timeline, node);
        node->remaining = node->length;
        for (unsigned k = node->first; k < node->end; k++)
            g_array_index(timeline->moments, struct moment, k).start += node->start;
        if (i > 0)
            attach_to_dominator(timeline, node);
    }
    for (guint i = links->len; i-- > 0;) {
        struct link link = g_array_index(links, struct link, i);
        link.from->remaining += MIN(link.weight / link.from->frequency, 1) * link.to->remaining;
    }
    timeline->length = ((struct node *)timeline->nodes->pdata[0])->remaining;
    find_feeders(timeline);
    find_costly_values(timeline);
}

GPtrArray *timelines_new(const struct facts *facts, struct analysis *analysis,
                         LLVMValueRef function, double least)
{
    GPtrArray *timelines = g_ptr_array_new_with_free_func(timeline_free);
    g_autoptr(GHashTable) by_scope = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) blocks = bridge_reverse_post_order(function);
    for (guint i = 0; i < blocks->len; i++) {
        const struct scope *scope = facts_scope_of(facts, blocks->pdata[i]);
        struct timeline *timeline = g_hash_table_lookup(by_scope, scope);
        if (!timeline) {
            timeline = g_new(struct timeline, 1);
            *timeline = (struct timeline){
                .scope = scope,
                .facts = facts,
                .analysis = analysis,
                .nodes = g_ptr_array_new_with_free_func(node_free),
                .moments = g_array_new(false, false, sizeof(struct moment)),
                .by_block = g_hash_table_new(NULL, NULL),
                .by_instruction = g_hash_table_new(NULL, NULL),
            };
            g_ptr_array_add(timelines, timeline);
            g_hash_table_insert(by_scope, (void *)scope, timeline);
            if (scope->outer)
                add_node(g_hash_table_lookup(by_scope, scope->outer), blocks->pdata[i], true);
        }
        add_node(timeline, blocks->pdata[i], false);
    }
    for (guint i = timelines->len; i-- > 0;)
        lay_out(&(struct survey){by_scope, least}, timelines->pdata[i]);
    return timelines;
}
