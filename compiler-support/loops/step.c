/* Turns the branches, selects and comparisons of a step into Boolean functions. */
#include "compiler-support/loops/step.h"

/* The outcomes for which a comparison holds, as in the bits of LLVMRealPredicate. */
enum { EQUAL = 1, GREATER = 2, LESS = 4, UNORDERED = 8 };

enum { DEEPEST_KEY = 6 };

static decision fail(struct step *step)
{
    step->failed = true;
    return DECISION_FALSE;
}

static bool is_influenced(const struct step *step, LLVMValueRef value)
{
    return influence_reaches(step->selection->influence, value);
}

static decision new_atom(struct selection *selection, LLVMValueRef invariant)
{
    struct atom atom = {decision_new_variable(selection->decisions), invariant};
    g_array_append_val(selection->atoms, atom);
    return atom.variable;
}

/* `name` is a condition, or whatever else identifies one. */
static decision named_atom(struct selection *selection, void *name, LLVMValueRef invariant)
{
    if (!g_hash_table_contains(selection->conditions, name))
        g_hash_table_insert(selection->conditions, name,
                            GUINT_TO_POINTER(new_atom(selection, invariant)));
    return GPOINTER_TO_UINT(g_hash_table_lookup(selection->conditions, name));
}

static bool same_value(const struct loop *loop, LLVMValueRef a, LLVMValueRef b, unsigned depth)
{
    if (a == b)
        return true;
    if (depth == DEEPEST_KEY || !loop_defines(loop, a) || !loop_defines(loop, b) ||
        !bridge_same_operation(a, b) || LLVMIsAPHINode(a) || LLVMIsAFreezeInst(a))
        return false;
    if (LLVMIsALoadInst(a) ? !bridge_plain_address(a) || loop_may_overwrite(loop, a)
                           : !bridge_is_speculatable(a))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(a); i++)
        if (!same_value(loop, LLVMGetOperand(a, i), LLVMGetOperand(b, i), depth + 1))
            return false;
    return true;
}

bool step_same_value(const struct step *step, LLVMValueRef a, LLVMValueRef b)
{
    return same_value(step->selection->loop, a, b, 0);
}

/* Whether `a` widens a variable, and `b` is that variable's value in `state` before narrowing. */
static bool undoes_narrowing(const struct step *step, LLVMValueRef a, LLVMValueRef b,
                             LLVMValueRef *state)
{
    if (!state || !(LLVMIsASExtInst(a) || LLVMIsAZExtInst(a)))
        return false;
    int variable = selection_variable(step->selection, LLVMGetOperand(a, 0));
    return variable >= 0 && LLVMGetOperand(a, 0) == step->base[variable] && state[variable] &&
           loop_extends_to(step->selection->loop, a, state[variable], b);
}

/* What a phi of the header holds on the first trip or, with `from` the latch, on the next; NULL for
 * any other value. */
static LLVMValueRef carried(const struct loop *loop, LLVMValueRef value, LLVMBasicBlockRef from)
{
    bool is_live_in = LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == loop->header;
    return is_live_in ? ir_incoming(value, from) : NULL;
}

static LLVMValueRef first_value(const struct selection *selection, unsigned variable)
{
    return ir_incoming(selection->influence->live_ins->pdata[variable], selection->loop->preheader);
}

static bool mirrors(struct step *step, LLVMValueRef a, LLVMValueRef b, LLVMValueRef *state,
                    unsigned depth);

/* LLVM may load the candidate's side one trip ahead, as the `*link` of `(*link)->w < (*best)->w`.
 * Nothing is then known of the first trip, so that must be unable to leave the incumbent worse than
 * the workers start from: there is none yet, or it is the first candidate itself. */
static bool mirrors_a_trip_ahead(struct step *step, LLVMValueRef a, LLVMValueRef b,
                                 LLVMValueRef *state, unsigned depth)
{
    const struct selection *selection = step->selection;
    const struct loop *loop = selection->loop;
    g_autoptr(GPtrArray) ahead = g_ptr_array_new();
    bool starts_empty = true, starts_alike = true;
    for (unsigned i = 0; i < selection_size(selection); i++) {
        LLVMValueRef first = first_value(selection, i);
        g_ptr_array_add(ahead, carried(loop, state[i], loop->latch));
        starts_empty &= LLVMIsAConstantPointerNull(first) != NULL;
        starts_alike &= first == carried(loop, state[i], loop->preheader);
    }
    return (starts_empty || starts_alike) &&
           mirrors(step, a, carried(loop, b, loop->latch), (LLVMValueRef *)ahead->pdata, depth + 1);
}

/* Whether `b` is `a` with the step's base replaced by `state`, or, without one, by any versions of
 * the same variables. */
static bool mirrors(struct step *step, LLVMValueRef a, LLVMValueRef b, LLVMValueRef *state,
                    unsigned depth)
{
    struct selection *selection = step->selection;
    int variable = selection_variable(selection, a);
    if (variable >= 0)
        return a == step->base[variable] &&
               (state ? state[variable] && step_same_value(step, b, state[variable])
                      : selection_variable(selection, b) == variable);
    if (!loop_defines(selection->loop, a))
        return a == b;
    if (undoes_narrowing(step, a, b, state))
        return true;
    if (!is_influenced(step, a) || depth == DEEPEST_KEY || LLVMIsAPHINode(a))
        return false;
    if (state && LLVMIsALoadInst(a) && carried(selection->loop, b, selection->loop->latch))
        return mirrors_a_trip_ahead(step, a, b, state, depth);
    if (!LLVMIsAInstruction(b) || !bridge_same_operation(a, b))
        return false;
    if (LLVMIsALoadInst(a)) {
        if (loop_may_overwrite(selection->loop, a))
            return false;
        selection->keys_load = true;
    }
    for (int i = 0; i < LLVMGetNumOperands(a); i++)
        if (!mirrors(step, LLVMGetOperand(a, i), LLVMGetOperand(b, i), state, depth + 1))
            return false;
    return true;
}

static struct key *find_key(struct step *step, LLVMValueRef incumbent, bool is_string)
{
    struct selection *selection = step->selection;
    for (guint i = 0; i < selection->keys->len; i++) {
        struct key *key = &g_array_index(selection->keys, struct key, i);
        if ((key->order == ORDER_STRING) == is_string &&
            mirrors(step, incumbent, key->expression, NULL, 0))
            return key;
    }
    struct key key = {.expression = incumbent};
    key.less = decision_new_variable(selection->decisions);
    key.greater = decision_new_variable(selection->decisions);
    g_array_append_val(selection->keys, key);
    return &g_array_index(selection->keys, struct key, selection->keys->len - 1);
}

/* `outcomes` are those of `left` against `right`, of which one is the incumbent's. */
static decision compare_key(struct step *step, LLVMValueRef left, LLVMValueRef right,
                            unsigned outcomes, enum key_order order, bool may_be_nan)
{
    bool swapped = is_influenced(step, left);
    LLVMValueRef candidate = swapped ? right : left, incumbent = swapped ? left : right;
    if (is_influenced(step, candidate) || !mirrors(step, incumbent, candidate, step->taken, 0))
        return fail(step);
    struct key *key = find_key(step, incumbent, order == ORDER_STRING);
    if (order && key->order && order != key->order)
        return fail(step);
    key->order = MAX(key->order, order);
    key->may_be_nan |= may_be_nan;

    struct decisions *decisions = step->selection->decisions;
    decision if_less = !!(outcomes & (swapped ? GREATER : LESS));
    decision if_greater = !!(outcomes & (swapped ? LESS : GREATER));
    return decision_if(decisions, key->less,
                       decision_if(decisions, key->greater, !!(outcomes & UNORDERED), if_less),
                       decision_if(decisions, key->greater, if_greater, !!(outcomes & EQUAL)));
}

static const struct integer_predicate {
    unsigned outcomes;
    enum key_order order;
    LLVMIntPredicate inverse;
} integer_predicates[] = {
    [LLVMIntEQ] = {EQUAL, ORDER_UNKNOWN, LLVMIntNE},
    [LLVMIntNE] = {LESS | GREATER, ORDER_UNKNOWN, LLVMIntEQ},
    [LLVMIntUGT] = {GREATER, ORDER_UNSIGNED, LLVMIntULE},
    [LLVMIntUGE] = {GREATER | EQUAL, ORDER_UNSIGNED, LLVMIntULT},
    [LLVMIntULT] = {LESS, ORDER_UNSIGNED, LLVMIntUGE},
    [LLVMIntULE] = {LESS | EQUAL, ORDER_UNSIGNED, LLVMIntUGT},
    [LLVMIntSGT] = {GREATER, ORDER_SIGNED, LLVMIntSLE},
    [LLVMIntSGE] = {GREATER | EQUAL, ORDER_SIGNED, LLVMIntSLT},
    [LLVMIntSLT] = {LESS, ORDER_SIGNED, LLVMIntSGE},
    [LLVMIntSLE] = {LESS | EQUAL, ORDER_SIGNED, LLVMIntSGT},
};

static decision compare_integers(struct step *step, LLVMIntPredicate predicate, LLVMValueRef left,
                                 LLVMValueRef right)
{
    const struct integer_predicate *row = &integer_predicates[predicate];
    return compare_key(step, left, right, row->outcomes, row->order, false);
}

/* The value of `test`, which has `outcome` exactly while there is no incumbent. */
static decision vacancy(struct step *step, LLVMValueRef test, bool outcome)
{
    struct selection *selection = step->selection;
    if (!selection->vacancy_test) {
        selection->vacancy_test = test;
        selection->vacant_outcome = outcome;
        selection->vacant = decision_new_variable(selection->decisions);
    }
    if (outcome != selection->vacant_outcome ||
        !mirrors(step, test, selection->vacancy_test, NULL, 0))
        return fail(step);
    return outcome ? selection->vacant : decision_not(selection->decisions, selection->vacant);
}

/* Whether every `x` for which `x stays limit` holds fails `x predicate constant`. */
static bool excludes(const struct loop *loop, LLVMIntPredicate stays, LLVMValueRef limit,
                     LLVMIntPredicate predicate, LLVMValueRef constant)
{
    bool from_below = stays == LLVMIntSGT || stays == LLVMIntSGE;
    if (predicate == LLVMIntSLT && from_below && LLVMIsAConstantInt(constant))
        constant = LLVMConstSub(constant, LLVMConstInt(LLVMTypeOf(constant), 1, false));
    else if (predicate != LLVMIntEQ && !(predicate == LLVMIntSLE && from_below))
        return false;
    return loop_proves(loop, integer_predicates[stays].inverse, constant, limit);
}

/* Whether the loop would have ended before `cursor predicate constant` held on a later trip. */
static bool exit_excludes(const struct loop *loop, LLVMValueRef cursor, LLVMIntPredicate predicate,
                          LLVMValueRef constant)
{
    LLVMValueRef next = carried(loop, cursor, loop->latch);
    g_autoptr(GArray) exits = loop_exits(loop);
    for (guint i = 0; next && i < exits->len; i++) {
        struct edge exit = g_array_index(exits, struct edge, i);
        LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(exit.from));
        LLVMValueRef test = branch ? LLVMIsAICmpInst(LLVMGetCondition(branch)) : NULL;
        if (!test || LLVMGetOperand(test, 0) != next ||
            !loop_dominates(loop, exit.from, loop->latch))
            continue;
        LLVMIntPredicate stays = LLVMGetICmpPredicate(test);
        if (LLVMGetSuccessor(branch, 0) == exit.to)
            stays = integer_predicates[stays].inverse;
        if (excludes(loop, stays, LLVMGetOperand(test, 1), predicate, constant))
            return true;
    }
    return false;
}

/* Whether no new value of the variable gives `test` that outcome. The first trip's may, if the
 * variable starts so, as that leaves everything as it was. */
static bool is_never_taken(const struct step *step, LLVMValueRef test, unsigned variable,
                           bool outcome)
{
    const struct loop *loop = step->selection->loop;
    LLVMValueRef taken = step->taken[variable], constant = LLVMGetOperand(test, 1);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    if (!outcome)
        predicate = integer_predicates[predicate].inverse;
    return (predicate == LLVMIntEQ && LLVMIsAConstantPointerNull(constant) &&
            loop_dereferences(loop, taken, LLVMGetInstructionParent(test))) ||
           loop_proves(loop, integer_predicates[predicate].inverse, taken, constant) ||
           (loop_proves(loop, predicate, first_value(step->selection, variable), constant) &&
            exit_excludes(loop, taken, predicate, constant));
}

/* A test of a variable against a constant means "no incumbent" if no new value can give that
 * outcome. */
static decision test_vacancy(struct step *step, LLVMValueRef test, unsigned variable)
{
    if (is_never_taken(step, test, variable, true))
        return vacancy(step, test, true);
    return is_never_taken(step, test, variable, false) ? vacancy(step, test, false) : fail(step);
}

static decision compare_strings(struct step *step, LLVMIntPredicate predicate, LLVMValueRef call)
{
    if (!predicate)
        return fail(step);
    step->selection->compare_strings = LLVMGetCalledValue(call);
    step->selection->keys_load = true;
    return compare_key(step, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
                       integer_predicates[predicate].outcomes, ORDER_STRING, false);
}

static decision comparison(struct step *step, LLVMValueRef test)
{
    LLVMValueRef left = LLVMGetOperand(test, 0), right = LLVMGetOperand(test, 1);
    if (LLVMIsAFCmpInst(test))
        return compare_key(step, left, right, LLVMGetFCmpPredicate(test), ORDER_FLOAT,
                           !(LLVMGetFastMathFlags(test) & LLVMFastMathNoNaNs));
    if (influence_is_strcmp(left))
        return compare_strings(step, verdict_predicate(test), left);
    int variable = selection_variable(step->selection, left);
    if (variable >= 0 && step->taken[variable] && LLVMIsAConstant(right))
        return test_vacancy(step, test, variable);
    return compare_integers(step, LLVMGetICmpPredicate(test), left, right);
}

static decision truth(struct step *step, LLVMValueRef condition);

static decision takes_edge(struct step *step, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    struct decisions *decisions = step->selection->decisions;
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(from);
    decision reached = step_reaches(step, from);
    if (LLVMIsASwitchInst(terminator) && is_influenced(step, terminator))
        return fail(step);
    /* A branch has one test, and a switch one for each successor but the last. */
    unsigned last = LLVMGetNumSuccessors(terminator) - 1;
    decision chosen = LLVMGetSuccessor(terminator, last) == to;
    for (unsigned i = last; i-- > 0;) {
        decision test =
            LLVMIsABranchInst(terminator)
                ? truth(step, LLVMGetCondition(terminator))
                : named_atom(step->selection, LLVMGetOperandUse(terminator, 2 * i + 1), NULL);
        chosen = decision_if(decisions, test, LLVMGetSuccessor(terminator, i) == to, chosen);
    }
    return decision_and(decisions, reached, chosen);
}

/* Evaluates once, and fails on a cycle. */
static decision evaluate(struct step *step, void *subject,
                         decision (*function)(struct step *, void *))
{
    gpointer found = NULL;
    if (g_hash_table_lookup_extended(step->known, subject, NULL, &found))
        return found ? GPOINTER_TO_UINT(found) - 1 : fail(step);
    g_hash_table_insert(step->known, subject, NULL);
    decision result = function(step, subject);
    g_hash_table_insert(step->known, subject, GUINT_TO_POINTER(result + 1));
    return result;
}

/* Edges back to an inner loop's header are left out: its conditions stand for its last iteration.
 */
static decision find_reach(struct step *step, void *block)
{
    if (block == step->start)
        return DECISION_TRUE;
    decision reached = DECISION_FALSE;
    g_autoptr(GPtrArray) predecessors = bridge_predecessors(block);
    for (guint i = 0; i < predecessors->len; i++)
        if (!loop_dominates(step->selection->loop, block, predecessors->pdata[i]))
            reached = decision_or(step->selection->decisions, reached,
                                  takes_edge(step, predecessors->pdata[i], block));
    return reached;
}

decision step_reaches(struct step *step, LLVMBasicBlockRef block)
{
    if (!loop_dominates(step->selection->loop, step->start, block))
        return fail(step);
    return evaluate(step, block, find_reach);
}

/* The value of a phi or select, given that of each thing that it chooses from. */
static decision choose(struct step *step, LLVMValueRef choice,
                       decision (*value_of)(struct step *, LLVMValueRef))
{
    struct decisions *decisions = step->selection->decisions;
    if (LLVMIsASelectInst(choice)) {
        decision test = truth(step, LLVMGetOperand(choice, 0));
        decision then = value_of(step, LLVMGetOperand(choice, 1));
        return decision_if(decisions, test, then, value_of(step, LLVMGetOperand(choice, 2)));
    }
    decision result = DECISION_FALSE;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(choice);
    for (unsigned i = 0; i < LLVMCountIncoming(choice); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(choice, i);
        if (loop_dominates(step->selection->loop, block, from))
            return fail(step);
        decision edge = takes_edge(step, from, block);
        result =
            decision_if(decisions, edge, value_of(step, LLVMGetIncomingValue(choice, i)), result);
    }
    return result;
}

static decision find_truth(struct step *step, void *condition)
{
    struct decisions *decisions = step->selection->decisions;
    LLVMOpcode opcode = ir_opcode(condition);
    if (opcode == LLVMICmp || opcode == LLVMFCmp)
        return comparison(step, condition);
    if (opcode == LLVMSelect || opcode == LLVMPHI)
        return choose(step, condition, truth);
    if (opcode == LLVMFreeze)
        return truth(step, LLVMGetOperand(condition, 0));
    if (opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMXor)
        return fail(step);
    decision a = truth(step, LLVMGetOperand(condition, 0));
    decision b = truth(step, LLVMGetOperand(condition, 1));
    if (opcode == LLVMXor)
        return decision_if(decisions, a, decision_not(decisions, b), b);
    return opcode == LLVMAnd ? decision_and(decisions, a, b) : decision_or(decisions, a, b);
}

static decision truth(struct step *step, LLVMValueRef condition)
{
    struct selection *selection = step->selection;
    if (LLVMGetTypeKind(LLVMTypeOf(condition)) != LLVMIntegerTypeKind)
        return fail(step);
    int variable = selection_variable(selection, condition);
    if (variable >= 0) /* a flag such as "found" */
        return LLVMIsAConstantInt(step->taken[variable])
                   ? vacancy(step, condition, LLVMIsNull(step->taken[variable]))
                   : fail(step);
    if (LLVMIsAConstantInt(condition))
        return LLVMIsNull(condition) ? DECISION_FALSE : DECISION_TRUE;
    if (is_influenced(step, condition))
        return evaluate(step, condition, find_truth);
    return named_atom(selection, condition,
                      loop_defines(selection->loop, condition) ? NULL : condition);
}

LLVMIntPredicate step_extremum_predicate(LLVMValueRef value)
{
    static const struct {
        const char *name;
        LLVMIntPredicate predicate;
    } extrema[] = {{"llvm.smin", LLVMIntSLT},
                   {"llvm.smax", LLVMIntSGT},
                   {"llvm.umin", LLVMIntULT},
                   {"llvm.umax", LLVMIntUGT}};
    for (size_t i = 0; i < G_N_ELEMENTS(extrema); i++)
        if (ir_is_intrinsic(value, extrema[i].name))
            return extrema[i].predicate;
    return 0;
}

bool step_passes_on(LLVMUseRef use)
{
    LLVMValueRef user = LLVMGetUser(use);
    return LLVMIsAPHINode(user) || step_extremum_predicate(user) ||
           (LLVMIsASelectInst(user) && LLVMGetOperandUse(user, 0) != use);
}

static decision find_takes(struct step *step, void *version)
{
    LLVMIntPredicate predicate = step_extremum_predicate(version);
    if (!predicate)
        return choose(step, version, step_takes);
    unsigned incumbent = is_influenced(step, LLVMGetOperand(version, 1));
    return compare_integers(step, predicate, LLVMGetOperand(version, !incumbent),
                            LLVMGetOperand(version, incumbent));
}

decision step_takes(struct step *step, LLVMValueRef version)
{
    int variable = selection_variable(step->selection, version);
    if (variable < 0)
        return DECISION_TRUE;
    return version == step->base[variable] ? DECISION_FALSE : evaluate(step, version, find_takes);
}
