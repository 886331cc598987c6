/* The code for a selection: a flag that says whether a chunk selected, and its rule as a merge. */
#include "compiler-support/loops/selection.h"

static bool mentions(const struct selection *selection, LLVMValueRef expression, unsigned variable)
{
    if (selection_variable(selection, expression) >= 0)
        return selection_variable(selection, expression) == (int)variable;
    if (!influence_reaches(selection->influence, expression))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(expression); i++)
        if (mentions(selection, LLVMGetOperand(expression, i), variable))
            return true;
    return false;
}

bool selection_reads(const struct selection *selection, unsigned variable)
{
    for (guint i = 0; i < selection->keys->len; i++)
        if (mentions(selection, g_array_index(selection->keys, struct key, i).expression, variable))
            return true;
    return selection->vacancy_test && mentions(selection, selection->vacancy_test, variable);
}

/* The flag's phis and selects copy those of the witness. It is a whole word, as a narrower one
 * would be extended in the loop. The caller gives the header's phi its first value. */
static LLVMValueRef flag_of(const struct selection *selection, LLVMValueRef version,
                            GHashTable *flags)
{
    if (selection_variable(selection, version) < 0)
        return words_constant(version, 1);
    LLVMValueRef flag = g_hash_table_lookup(flags, version);
    if (flag)
        return flag;
    g_autoptr(Builder) builder = ir_builder_before(version);
    if (LLVMIsASelectInst(version)) {
        LLVMValueRef then = flag_of(selection, LLVMGetOperand(version, 1), flags);
        LLVMValueRef otherwise = flag_of(selection, LLVMGetOperand(version, 2), flags);
        flag = LLVMBuildSelect(builder, LLVMGetOperand(version, 0), then, otherwise, "selected");
        g_hash_table_insert(flags, version, flag);
        return flag;
    }
    flag = LLVMBuildPhi(builder, words_type(version), "selected");
    g_hash_table_insert(flags, version, flag);
    for (unsigned i = 0; i < LLVMCountIncoming(version); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(version, i);
        bool starts = from == selection->loop->preheader;
        ir_add_incoming(flag,
                        starts ? words_constant(version, 0)
                               : flag_of(selection, LLVMGetIncomingValue(version, i), flags),
                        from);
    }
    return flag;
}

LLVMValueRef selection_emit_flag(const struct selection *selection, LLVMValueRef *state,
                                 GHashTable *flags)
{
    return flag_of(selection, state[selection->witness], flags);
}

static LLVMValueRef emit_for(const struct selection *selection, const struct emitter *emitter,
                             LLVMValueRef expression, LLVMValueRef *values)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    GHashTableIter versions;
    gpointer version = NULL;
    for (g_hash_table_iter_init(&versions, selection->versions);
         g_hash_table_iter_next(&versions, &version, NULL);)
        g_hash_table_insert(known, version, values[selection_variable(selection, version)]);
    return emit_expression(emitter, expression, known);
}

/* Gives `tests` the value of the key's two variables. */
static void emit_comparison(const struct selection *selection, const struct emitter *emitter,
                            const struct key *key, LLVMValueRef *incumbent, LLVMValueRef *candidate,
                            GHashTable *tests)
{
    LLVMValueRef ours = emit_for(selection, emitter, key->expression, incumbent);
    LLVMValueRef theirs = emit_for(selection, emitter, key->expression, candidate);
    if (key->order == ORDER_STRING) {
        theirs = ir_call(emitter->builder, selection->compare_strings,
                         (LLVMValueRef[]){theirs, ours}, 2);
        ours = LLVMConstNull(LLVMTypeOf(theirs));
    }
    bool is_signed = key->order == ORDER_SIGNED || key->order == ORDER_STRING;
    LLVMIntPredicate below = is_signed ? LLVMIntSLT : LLVMIntULT;
    const decision variables[] = {key->less, key->greater};
    for (int side = 0; side < 2; side++) {
        LLVMValueRef left = side ? ours : theirs, right = side ? theirs : ours;
        g_hash_table_insert(tests, GUINT_TO_POINTER(variables[side]),
                            key->order == ORDER_FLOAT
                                ? LLVMBuildFCmp(emitter->builder, LLVMRealULT, left, right, "")
                                : LLVMBuildICmp(emitter->builder, below, left, right, ""));
    }
}

/* `tests` holds the value of each variable, and gains that of each function on the way. */
static LLVMValueRef emit_decision(struct decisions *decisions, const struct emitter *emitter,
                                  decision function, GHashTable *tests)
{
    if (function <= DECISION_TRUE)
        return LLVMConstInt(LLVMInt1TypeInContext(ir_context(emitter->function)), function, false);
    LLVMValueRef value = g_hash_table_lookup(tests, GUINT_TO_POINTER(function));
    if (value)
        return value;
    decision variable = decision_first_variable(decisions, function);
    LLVMValueRef sides[2];
    for (int side = 0; side < 2; side++)
        sides[side] = emit_decision(decisions, emitter,
                                    decision_given(decisions, function, variable, side), tests);
    value =
        LLVMBuildSelect(emitter->builder, g_hash_table_lookup(tests, GUINT_TO_POINTER(variable)),
                        sides[1], sides[0], "");
    g_hash_table_insert(tests, GUINT_TO_POINTER(function), value);
    return value;
}

static void leave_if_vacant(const struct selection *selection, const struct emitter *emitter,
                            LLVMValueRef *values, LLVMBasicBlockRef target)
{
    LLVMValueRef test = emit_for(selection, emitter, selection->vacancy_test, values);
    LLVMBasicBlockRef occupied = ir_append_block(emitter->function, "occupied");
    LLVMBuildCondBr(emitter->builder, test, selection->vacant_outcome ? target : occupied,
                    selection->vacant_outcome ? occupied : target);
    LLVMPositionBuilderAtEnd(emitter->builder, occupied);
}

static void redo_if_nan(const struct selection *selection, const struct emitter *emitter,
                        LLVMValueRef *candidate, LLVMValueRef redo)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef flag = words_load(builder, redo, 0, words_type(redo));
    for (guint i = 0; i < selection->keys->len; i++) {
        const struct key *key = &g_array_index(selection->keys, struct key, i);
        if (!key->may_be_nan)
            continue;
        LLVMValueRef value = emit_for(selection, emitter, key->expression, candidate);
        flag = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, value, value, ""),
                               words_constant(redo, 1), flag, "");
    }
    words_store(builder, redo, 0, flag);
}

void selection_emit_choice(const struct selection *selection, const struct emitter *emitter,
                           LLVMValueRef *incumbent, LLVMValueRef *candidate, LLVMBasicBlockRef take,
                           LLVMBasicBlockRef keep, LLVMValueRef redo)
{
    decision rule = selection->rule;
    if (selection->vacancy_test) {
        leave_if_vacant(selection, emitter, candidate, keep);
        leave_if_vacant(selection, emitter, incumbent, take);
        rule = decision_given(selection->decisions, rule, selection->vacant, false);
    }
    if (selection->nan_can_win)
        redo_if_nan(selection, emitter, candidate, redo);
    g_autoptr(GHashTable) tests = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < selection->keys->len; i++)
        emit_comparison(selection, emitter, &g_array_index(selection->keys, struct key, i),
                        incumbent, candidate, tests);
    for (guint i = 0; i < selection->atoms->len; i++) {
        const struct atom *atom = &g_array_index(selection->atoms, struct atom, i);
        if (atom->invariant)
            g_hash_table_insert(tests, GUINT_TO_POINTER(atom->variable),
                                emit_input(emitter, atom->invariant));
    }
    LLVMValueRef preferred = emit_decision(selection->decisions, emitter, rule, tests);
    LLVMBuildCondBr(emitter->builder, LLVMBuildFreeze(emitter->builder, preferred, ""), take, keep);
}
