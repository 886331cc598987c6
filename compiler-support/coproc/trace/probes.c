/* Puts in the probes of the sites, around those of the ordinary profile. */
#include "compiler-support/coproc/trace/allocators.h"
#include "compiler-support/coproc/trace/extraction.h"
#include "compiler-support/coproc/trace/sites.h"
#include "compiler-support/error.h"
#include "compiler-support/loops/words.h"
#include "compiler-support/profile/instrument.h"

#include <llvm-c/Target.h>

/* The profile's own probes have given an invoke a block to itself. */
static LLVMValueRef behind(LLVMValueRef instruction)
{
    return LLVMIsAInvokeInst(instruction) ? ir_first_non_phi(LLVMGetNormalDest(instruction))
                                          : LLVMGetNextInstruction(instruction);
}

static LLVMValueRef operand_word(LLVMBuilderRef builder, LLVMValueRef instruction, int operand)
{
    return operand == NO_ARGUMENT ? words_constant(instruction, 1)
                                  : words_first(builder, LLVMGetOperand(instruction, operand));
}

static LLVMValueRef build_length(LLVMBuilderRef builder, LLVMValueRef instruction)
{
    const struct allocator *allocator = allocator_called(instruction);
    if (allocator)
        return LLVMBuildMul(builder, operand_word(builder, instruction, allocator->bytes),
                            operand_word(builder, instruction, allocator->count), "");
    if (!LLVMIsAAllocaInst(instruction))
        return operand_word(builder, instruction, 2);
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
    uint64_t element =
        LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGetAllocatedType(instruction));
    return LLVMBuildMul(builder, operand_word(builder, instruction, 0),
                        words_constant(instruction, element), "");
}

static LLVMValueRef build_new_block(LLVMBuilderRef builder, LLVMValueRef call)
{
    int result = allocator_called(call)->result;
    if (result == NO_ARGUMENT)
        return call;
    LLVMValueRef stored =
        LLVMBuildLoad2(builder, words_type(call), LLVMGetOperand(call, result), "");
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, call, ""), stored,
                           words_constant(call, 0), "");
}

/* The site before it is its SITE_LENGTH, unless it has a number. */
static void probe_sized(const struct program_site *site, int32_t number)
{
    enum site_kind kind = site->site.kind;
    LLVMValueRef place = kind == SITE_ACCESS ? site->value : behind(site->value);
    g_autoptr(Builder) builder = ir_builder_before(place);
    if (!site->site.number)
        instrument_probe(place, PROBE_SITE, number - 1, build_length(builder, site->value));
    instrument_probe(place, PROBE_SITE, number,
                     kind == SITE_ACCESS     ? LLVMGetOperand(site->value, site->operand)
                     : kind == SITE_ALLOCATE ? build_new_block(builder, site->value)
                                             : site->value);
}

/* A function's scope begins ahead of its first block's probe, and a loop's behind its entry's. */
static LLVMValueRef scope_place(const struct program_site *scope)
{
    return scope->preheader ? LLVMGetBasicBlockTerminator(scope->preheader)
                            : LLVMGetFirstInstruction(LLVMValueAsBasicBlock(scope->value));
}

static void probe_site(const struct sites *sites, int32_t number, LLVMValueRef *places)
{
    const struct program_site *site = sites_at(sites, number);
    LLVMValueRef value = site->value;
    switch (site->site.kind) {
    case SITE_SCOPE:
        places[number] = scope_place(site);
        break;
    case SITE_LIVE_IN:
        instrument_probe(places[site->site.owner], PROBE_SITE, number, value);
        break;
    case SITE_ACCESS:
    case SITE_VARIABLE:
    case SITE_ALLOCATE:
        probe_sized(site, number);
        break;
    case SITE_CALL:
    case SITE_RETURN:
        instrument_probe(value, PROBE_SITE, number, NULL);
        break;
    case SITE_BRANCH:
        instrument_probe(value, PROBE_SITE, number, LLVMGetOperand(value, 0));
        break;
    case SITE_FREE:
        instrument_probe(value, PROBE_SITE, number,
                         LLVMGetOperand(value, allocator_called(value)->freed));
        break;
    default:
        break;
    }
}

/* As in the paper, the beginning of main is their creation point. */
static void probe_globals(const struct sites *sites, LLVMValueRef main)
{
    if (!main || LLVMIsDeclaration(main))
        return;
    LLVMValueRef place = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(main));
    for (guint i = 0; i < sites->all->len; i++)
        if (sites_at(sites, i)->site.kind == SITE_GLOBAL)
            instrument_probe(place, PROBE_SITE, i, sites_at(sites, i)->value);
}

static void add_table(LLVMModuleRef module, const struct sites *sites)
{
    json_t *rows = json_array();
    for (guint i = 0; i < sites->all->len; i++) {
        const struct site *site = &sites_at(sites, i)->site;
        json_array_append_new(rows, json_pack("[iiiiI]", site->kind, site->owner, site->origin,
                                              site->flags, (json_int_t)site->number));
    }
    json_auto_t *table =
        json_pack("{si ss so}", "format", SITE_FORMAT, "checksum", sites->checksum, "sites", rows);
    instrument_add_section(module, SITE_SECTION, table);
}

bool extraction_instrument(LLVMModuleRef module, struct analysis *analysis, GError **error)
{
    g_autoptr(Sites) sites = sites_new(module, analysis);
    if (sites->all->len > PROBE_MAX_BLOCKS)
        return COMPILER_FAIL(error,
                             "--tls=coproc can watch %d accesses, calls and branches, and the "
                             "program has %u",
                             PROBE_MAX_BLOCKS, sites->all->len);
    if (!instrument_program(module, analysis, error))
        return false;
    LLVMValueRef *places = g_new0(LLVMValueRef, sites->all->len); /* of the scopes */
    for (guint i = 0; i < sites->all->len; i++)
        probe_site(sites, i, places);
    for (guint i = 0; i < sites->all->len; i++)
        if (places[i])
            instrument_probe(places[i], PROBE_SITE, i, NULL);
    g_free(places);
    probe_globals(sites, LLVMGetNamedFunction(module, "main"));
    add_table(module, sites);
    return true;
}
