#include "compiler-support/profile/instrument.h"

#include "compiler-support/error.h"
#include "compiler-support/loops/words.h"
#include "compiler-support/profile/keys.h"
#include "compiler-support/spice/spice.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

/* What is known of a loop before any probe has blurred the analyses. */
struct probed_loop {
    struct loop *loop;
    enum probe_kind entry;
    struct spice_survey survey;
    LLVMValueRef bound;
};

struct instrumenter {
    GHashTable *numbers; /* of blocks */
    GHashTable *loops;   /* from a block to the innermost struct loop that holds it */
};

static unsigned number_of(const struct instrumenter *instrumenter, LLVMBasicBlockRef block)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(instrumenter->numbers, block));
}

static LLVMValueRef call_assembly(LLVMBuilderRef builder, const char *text, const char *constraints,
                                  LLVMValueRef operand)
{
    LLVMTypeRef operand_type = LLVMTypeOf(operand);
    LLVMTypeRef type = LLVMFunctionType(operand_type, &operand_type, 1, false);
    LLVMValueRef assembly =
        LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), true, false,
                         LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(builder, type, assembly, &operand, 1, "");
}

void instrument_probe(LLVMValueRef instruction, enum probe_kind kind, unsigned block,
                      LLVMValueRef value)
{
    g_autoptr(Builder) builder = ir_builder_before(instruction);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "lui $0, %u\n", block);
    if (kind != PROBE_BLOCK)
        g_string_append_printf(text, "addi $0, $0, %d\n", kind);
    g_string_append(text, "slt x0, $0, ${1:z}");
    call_assembly(builder, text->str, "=&r,rJ,~{memory}",
                  value ? words_first(builder, value) : words_constant(instruction, 0));
}

/* A probe that is put here comes before those that are there already. */
static LLVMValueRef top_of(LLVMBasicBlockRef block)
{
    LLVMValueRef first = ir_first_non_phi(block);
    return LLVMIsALandingPadInst(first) ? LLVMGetNextInstruction(first) : first;
}

static void probe_landing(const struct instrumenter *instrumenter, LLVMValueRef before)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(before);
    const struct loop *loop = g_hash_table_lookup(instrumenter->loops, block);
    instrument_probe(before, PROBE_LANDING, number_of(instrumenter, block),
                     words_constant(before, loop ? 1 + number_of(instrumenter, loop->header) : 0));
}

/* Where control goes on after a call, and by no other way. */
static LLVMValueRef behind_call(LLVMValueRef call)
{
    if (!LLVMIsAInvokeInst(call))
        return LLVMGetNextInstruction(call);
    LLVMBasicBlockRef from = LLVMGetInstructionParent(call), to = LLVMGetNormalDest(call);
    LLVMBasicBlockRef edge = ir_append_block(LLVMGetBasicBlockParent(from), "");
    LLVMSetNormalDest(call, edge);
    bridge_replace_incoming_block(to, from, edge);
    g_autoptr(Builder) builder = ir_builder_at_end(edge);
    return LLVMBuildBr(builder, to);
}

static void probe_calls(const struct instrumenter *instrumenter, LLVMBasicBlockRef block)
{
    g_autoptr(GPtrArray) calls = keys_calls(block);
    for (guint place = 0; place < calls->len; place++) {
        LLVMValueRef call = calls->pdata[place];
        if (bridge_returns_twice(call) && LLVMIsACallInst(call)) {
            probe_landing(instrumenter, LLVMGetNextInstruction(call));
            continue;
        }
        unsigned number = number_of(instrumenter, block);
        instrument_probe(call, PROBE_CALL, number, words_constant(call, place));
        instrument_probe(behind_call(call), PROBE_RETURN, number, NULL);
    }
}

/* A chunk puts off reading a narrow integer that only some paths update. */
static enum probe_kind live_in_kind(const struct loop *loop, LLVMValueRef phi)
{
    LLVMTypeRef type = LLVMTypeOf(phi);
    bool is_narrow =
        LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 32;
    return is_narrow && LLVMIsAPHINode(ir_incoming(phi, loop->latch)) ? PROBE_TALLY : PROBE_LIVE_IN;
}

static void probe_loop(const struct instrumenter *instrumenter, const struct probed_loop *probed)
{
    const struct loop *loop = probed->loop;
    const struct spice_survey *survey = &probed->survey;
    unsigned number = number_of(instrumenter, loop->header);
    LLVMValueRef entry = LLVMGetBasicBlockTerminator(loop->preheader), top = top_of(loop->header);
    instrument_probe(entry, probed->entry, number, probed->bound);
    for (guint i = 0; survey->reductions && i < survey->reductions->len; i++)
        instrument_probe(entry, PROBE_REDUCTION, number, survey->reductions->pdata[i]);
    for (guint i = 0; survey->predicted && i < survey->predicted->len; i++)
        instrument_probe(top, live_in_kind(loop, survey->predicted->pdata[i]), number,
                         survey->predicted->pdata[i]);

    g_autoptr(GArray) exits = loop_exits(loop);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < exits->len; i++) {
        LLVMBasicBlockRef exit = g_array_index(exits, struct edge, i).to;
        if (g_hash_table_add(seen, exit))
            instrument_probe(top_of(exit), PROBE_EXIT, number, NULL);
    }
}

/* The simulator takes whatever is addressed from the stack pointer for a spill. */
static void hide_variables(GPtrArray *instructions)
{
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef variable = instructions->pdata[i];
        if (!LLVMIsAAllocaInst(variable))
            continue;
        g_autoptr(Builder) builder = ir_builder_before(LLVMGetNextInstruction(variable));
        LLVMValueRef hidden = call_assembly(builder, "", "=r,0", variable);
        LLVMReplaceAllUsesWith(variable, hidden);
        LLVMSetOperand(hidden, 0, variable);
    }
}

static void clear_probed_loop(void *element)
{
    struct probed_loop *probed = element;
    spice_survey_clear(&probed->survey);
    loop_free(probed->loop);
}

static GArray *survey_loops(struct analysis *analysis, LLVMValueRef function)
{
    GArray *loops = g_array_new(false, false, sizeof(struct probed_loop));
    g_array_set_clear_func(loops, clear_probed_loop);
    g_autoptr(GPtrArray) headers = analysis_loop_headers(analysis, function);
    for (guint i = 0; i < headers->len; i++) {
        struct probed_loop probed = {loop_new(analysis, headers->pdata[i]), .entry = PROBE_ENTER};
        if (!probed.loop->simplified) {
            loop_free(probed.loop);
            continue;
        }
        if (!spice_obstacle(probed.loop)) {
            probed.survey = spice_survey(probed.loop);
            probed.entry = probed.survey.counted ? PROBE_ENTER_COUNTED : PROBE_ENTER_PREDICTED;
        }
        g_array_append_val(loops, probed);
    }
    for (guint i = 0; i < loops->len; i++) {
        struct probed_loop *probed = &g_array_index(loops, struct probed_loop, i);
        if (probed->entry == PROBE_ENTER_COUNTED)
            probed->bound = loop_expand_latch_trips(probed->loop);
    }
    return loops;
}

/* A block begins with its landing, the exits from the inside out, its live-ins and its count. */
static void probe_function(const struct function_key *key, GArray *loops)
{
    g_autoptr(GPtrArray) blocks = ir_blocks(key->function);
    g_autoptr(GPtrArray) instructions = ir_instructions(blocks);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) innermost = g_hash_table_new(NULL, NULL);
    struct instrumenter instrumenter = {numbers, innermost};
    for (guint i = 0; i < loops->len; i++) {
        struct loop *loop = g_array_index(loops, struct probed_loop, i).loop;
        for (guint k = 0; k < loop->blocks->len; k++)
            g_hash_table_insert(innermost, loop->blocks->pdata[k], loop);
    }
    for (guint i = 0; i < blocks->len; i++) {
        LLVMBasicBlockRef block = blocks->pdata[i];
        const struct loop *loop = g_hash_table_lookup(innermost, block);
        g_hash_table_insert(numbers, block, GUINT_TO_POINTER(key->first_block + i));
        instrument_probe(top_of(block), loop && loop->header == block ? PROBE_TRIP : PROBE_BLOCK,
                         key->first_block + i, NULL);
    }
    for (guint i = 0; i < loops->len; i++)
        probe_loop(&instrumenter, &g_array_index(loops, struct probed_loop, i));
    for (guint i = 0; i < instructions->len; i++)
        if (LLVMIsALandingPadInst(instructions->pdata[i]))
            probe_landing(&instrumenter, LLVMGetNextInstruction(instructions->pdata[i]));
    for (guint i = 0; i < blocks->len; i++)
        probe_calls(&instrumenter, blocks->pdata[i]);
    hide_variables(instructions);
}

/* Gives each load and store its place in its block as its source column. The line table then names
 * the instruction behind any access, and the run pays for no probe. */
static void number_steps(LLVMBasicBlockRef block)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(block);
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    unsigned column = 1;
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); subprogram && instruction;
         instruction = LLVMGetNextInstruction(instruction), column++) {
        LLVMMetadataRef old = LLVMInstructionGetDebugLoc(instruction);
        bool has_line = old && LLVMDILocationGetLine(old);
        if (!keys_is_access(instruction))
            continue;
        LLVMInstructionSetDebugLoc(
            instruction,
            LLVMDIBuilderCreateDebugLocation(
                ir_context(function),
                has_line ? LLVMDILocationGetLine(old) : LLVMDISubprogramGetLine(subprogram), column,
                has_line ? LLVMDILocationGetScope(old) : subprogram,
                has_line ? LLVMDILocationGetInlinedAt(old) : NULL));
    }
}

void instrument_add_section(LLVMModuleRef module, const char *name, const json_t *table)
{
    g_autofree char *text = json_dumps(table, JSON_COMPACT);
    g_autofree char *escaped = g_strescape(text, NULL);
    g_autofree char *assembly = g_strdup_printf(
        "\n.pushsection %s,\"\",@progbits\n.ascii \"%s\"\n.popsection\n", name, escaped);
    LLVMAppendModuleInlineAsm(module, assembly, strlen(assembly));
}

static void add_table(LLVMModuleRef module, const struct keys *keys)
{
    json_t *functions = json_array();
    for (guint i = 0; i < keys->functions->len; i++) {
        const struct function_key *key = &g_array_index(keys->functions, struct function_key, i);
        json_array_append_new(functions, json_pack("{ss ss si}", "hash", key->hash, "name",
                                                   key->name, "blocks", (int)key->block_count));
    }
    json_auto_t *table =
        json_pack("{si sb so}", "format", PROBE_FORMAT, "steps", true, "functions", functions);
    instrument_add_section(module, PROBE_SECTION, table);
}

bool instrument_program(LLVMModuleRef module, struct analysis *analysis, GError **error)
{
    g_autoptr(Keys) keys = keys_new(module);
    if (!keys->blocks->len || keys->blocks->len > PROBE_MAX_BLOCKS)
        return COMPILER_FAIL(error,
                             "a profiled program must have from 1 to %d basic blocks, not %u",
                             PROBE_MAX_BLOCKS, keys->blocks->len);
    for (guint i = 0; i < keys->blocks->len; i++)
        number_steps(keys->blocks->pdata[i]);
    g_autoptr(GPtrArray) loops = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < keys->functions->len; i++) {
        LLVMValueRef function = g_array_index(keys->functions, struct function_key, i).function;
        g_ptr_array_add(loops, survey_loops(analysis, function));
        analysis_forget(analysis, function);
    }
    for (guint i = 0; i < keys->functions->len; i++) {
        const struct function_key *key = &g_array_index(keys->functions, struct function_key, i);
        if (!ir_has_attribute(key->function, "naked"))
            probe_function(key, loops->pdata[i]);
    }
    add_table(module, keys);
    return true;
}
