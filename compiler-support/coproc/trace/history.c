/* Branch history. Its branches are chosen one at a time, each for the copying that it saves by
 * keeping unlike activations in different mapping tables, less what it costs to keep. */
#include "compiler-support/coproc/trace/rows.h"
#include "compiler-support/loops/words.h"
#include "isa/marker.h"

enum {
    CYCLES_TO_NOTE = 3, /* an address, a condition and a store */
    CYCLES_TO_READ = 3, /* a load, a shift and an or */
    /* Fewer activations on either side of a branch may have gone with it by chance. */
    LEAST_EVIDENCE = 8,
};

static const double cycles_per_byte = 0.6; /* the paper's */
static const double least_saving = 0.05;   /* of the copying */

static const struct shape *shape_at(const struct measured_thread *measured, guint index)
{
    return &g_array_index(measured->shapes, struct shape, index);
}

static bool always_met(const struct shape *shape, LLVMValueRef branch, bool outcome)
{
    for (guint i = 0; i < shape->outcomes->len; i++) {
        const struct known_outcome *known =
            &g_array_index(shape->outcomes, struct known_outcome, i);
        if (known->branch == branch)
            return known->outcome == outcome;
    }
    return false;
}

/* The history values under which a shape may come. */
struct contexts {
    unsigned known, value; /* a bit for each branch */
};

static void find_contexts(const struct measured_thread *measured, const struct history *history,
                          struct contexts contexts[MOST_SHAPES])
{
    for (guint i = 0; i < measured->shapes->len; i++) {
        contexts[i] = (struct contexts){0};
        for (unsigned bit = 0; bit < history->length; bit++) {
            bool is_true = always_met(shape_at(measured, i), history->branches[bit], true);
            bool is_false = always_met(shape_at(measured, i), history->branches[bit], false);
            contexts[i].known |= (unsigned)(is_true || is_false) << bit;
            contexts[i].value |= (unsigned)is_true << bit;
        }
    }
}

static bool may_come(struct contexts contexts, unsigned value)
{
    return (value & contexts.known) == contexts.value;
}

/* The activations of a shape that may come under several values are shared among them. */
static struct mapping_table table_for(const struct measured_thread *measured,
                                      const struct contexts *contexts, unsigned length,
                                      unsigned value)
{
    struct mapping_table table = {0};
    uint64_t activations = 0;
    for (guint i = 0; i < measured->shapes->len; i++) {
        if (!may_come(contexts[i], value))
            continue;
        const struct mapping_table *more = &shape_at(measured, i)->table;
        mapping_table_include(&table, more);
        activations += more->activations >> (length - __builtin_popcount(contexts[i].known));
    }
    table.activations = activations;
    return table;
}

/* An extent that moves from one activation to the next is mapped at its greatest size. */
static double bytes_copied(const struct measured_thread *measured, const struct history *history)
{
    struct contexts contexts[MOST_SHAPES];
    find_contexts(measured, history, contexts);
    double bytes = 0;
    for (unsigned value = 0; value < 1U << history->length; value++) {
        struct mapping_table table = table_for(measured, contexts, history->length, value);
        for (const struct extent *extent = table.extents; extent < table.extents + MOST_BASES;
             extent++)
            bytes += (double)table.activations *
                     MIN(offsets_span(extent->read_first), extent->most_bytes);
    }
    return bytes;
}

static bool has_evidence(const struct measured_thread *measured, LLVMValueRef branch, bool outcome)
{
    uint64_t activations = 0;
    for (guint i = 0; i < measured->shapes->len; i++)
        if (always_met(shape_at(measured, i), branch, outcome))
            activations += shape_at(measured, i)->table.activations;
    return activations >= LEAST_EVIDENCE;
}

/* The coprocessor keeps no history, so the thread's own branches cannot serve. */
static GPtrArray *telling_branches(const struct measured_thread *measured)
{
    GPtrArray *branches = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < measured->shapes->len; i++) {
        const GArray *outcomes = shape_at(measured, i)->outcomes;
        for (guint k = 0; k < outcomes->len; k++) {
            LLVMValueRef branch = g_array_index(outcomes, struct known_outcome, k).branch;
            if (g_hash_table_add(seen, branch) &&
                !candidate_thread_block(&measured->thread, LLVMGetInstructionParent(branch)) &&
                has_evidence(measured, branch, true) && has_evidence(measured, branch, false))
                g_ptr_array_add(branches, branch);
        }
    }
    return branches;
}

static double gain(const struct history *history)
{
    return history->bytes_saved * cycles_per_byte - history->cycles;
}

static struct history best_history(const struct measured_thread *measured,
                                   const struct profile *profile, unsigned longest)
{
    g_autoptr(GPtrArray) branches = telling_branches(measured);
    struct history best = {0};
    double without = bytes_copied(measured, &best);
    for (unsigned length = 0; length < longest && best.length == length; length++) {
        const struct history shorter = best;
        for (guint i = 0; i < branches->len; i++) {
            LLVMValueRef branch = branches->pdata[i];
            double notes = (double)profile_of(profile, LLVMGetInstructionParent(branch))->count *
                           (LLVMIsACallInst(branch) ? 2 : 1);
            struct history longer = shorter;
            longer.branches[longer.length++] = branch;
            longer.cycles +=
                notes * CYCLES_TO_NOTE + (double)measured->thread.activations * CYCLES_TO_READ;
            longer.bytes_saved = without - bytes_copied(measured, &longer);
            if (gain(&longer) > gain(&best) &&
                longer.bytes_saved - shorter.bytes_saved > least_saving * without)
                best = longer;
        }
    }
    return best;
}

void history_choose(struct measured_thread *measured, const struct profile *profile,
                    unsigned longest)
{
    struct candidate_thread *thread = &measured->thread;
    thread->history = best_history(measured, profile, MIN(longest, LONGEST_HISTORY));
    unsigned length = thread->history.length;
    struct contexts contexts[MOST_SHAPES];
    find_contexts(measured, &thread->history, contexts);
    thread->tables = length ? g_new(struct mapping_table, 1U << length) : NULL;
    for (unsigned value = 0; length && value < 1U << length; value++) {
        thread->tables[value] = table_for(measured, contexts, length, value);
        if (!thread->tables[value].activations) {
            thread->tables[value] = thread->table;
            thread->tables[value].activations = 0;
        }
    }
}

static void note_before(LLVMValueRef instruction, LLVMValueRef outcome, LLVMValueRef bit)
{
    g_autoptr(Builder) builder = ir_builder_before(instruction);
    LLVMValueRef defined = LLVMBuildFreeze(builder, outcome, "");
    LLVMBuildStore(builder, LLVMBuildZExt(builder, defined, LLVMGlobalGetValueType(bit), ""), bit);
}

/* Each bit has a byte of its own, so that noting it is one store. */
static LLVMValueRef keep_bit(LLVMValueRef branch)
{
    LLVMContextRef context = ir_context(branch);
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(branch));
    LLVMTypeRef byte = LLVMInt8TypeInContext(context), truth = LLVMInt1TypeInContext(context);
    LLVMValueRef bit = LLVMAddGlobal(LLVMGetGlobalParent(function), byte, RUNTIME_PREFIX "history");
    LLVMSetLinkage(bit, LLVMInternalLinkage);
    LLVMSetInitializer(bit, LLVMConstNull(byte));
    if (LLVMIsACallInst(branch)) {
        note_before(branch, LLVMConstAllOnes(truth), bit);
        note_before(LLVMGetNextInstruction(branch), LLVMConstNull(truth), bit);
    } else {
        note_before(branch, LLVMGetOperand(branch, 0), bit);
    }
    return bit;
}

LLVMValueRef history_keep(const struct history *history, LLVMBuilderRef builder)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
    LLVMValueRef value = words_constant(function, 0);
    for (unsigned i = 0; i < history->length; i++) {
        LLVMValueRef bit = keep_bit(history->branches[i]);
        LLVMValueRef outcome =
            words_first(builder, LLVMBuildLoad2(builder, LLVMGlobalGetValueType(bit), bit, ""));
        value = LLVMBuildOr(builder, value,
                            LLVMBuildShl(builder, outcome, words_constant(function, i), ""), "");
    }
    return value;
}
