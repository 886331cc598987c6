#include "compiler-support/driver/pipeline.h"

#include "compiler-support/coproc/lowering.h"
#include "compiler-support/coproc/trace/extraction.h"
#include "compiler-support/driver/offload.h"
#include "compiler-support/driver/partitioning.h"
#include "compiler-support/driver/regions.h"
#include "compiler-support/error.h"
#include "compiler-support/profile/instrument.h"
#include "compiler-support/spmt/placeholders.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>

LLVMTargetMachineRef pipeline_new_machine(void)
{
    LLVMInitializeRISCVTargetInfo();
    LLVMInitializeRISCVTarget();
    LLVMInitializeRISCVTargetMC();
    LLVMInitializeRISCVAsmParser();
    /* Each function's attributes name its own tuning and further features. */
    return LLVMCreateTargetMachine(LLVMGetTargetFromName("riscv64"), "riscv64-unknown-linux-gnu",
                                   "generic-rv64", "+m,+a,+f,+d,+c", LLVMCodeGenLevelDefault,
                                   LLVMRelocStatic, LLVMCodeModelDefault);
}

static bool fail_with(char *message, const char *what, GError **error)
{
    g_set_error(error, COMPILER_ERROR, 0, "%s: %s", what, message);
    LLVMDisposeMessage(message);
    return false;
}

static bool run_passes(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *passes,
                       bool unroll, GError **error)
{
    LLVMPassBuilderOptionsRef tuning = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopUnrolling(tuning, unroll);
    LLVMPassBuilderOptionsSetLoopInterleaving(tuning, unroll);
    LLVMErrorRef failure = LLVMRunPasses(module, passes, machine, tuning);
    LLVMDisposePassBuilderOptions(tuning);
    if (!failure)
        return true;
    char *message = LLVMGetErrorMessage(failure);
    g_set_error(error, COMPILER_ERROR, 0, "%s: %s", passes, message);
    LLVMDisposeErrorMessage(message);
    return false;
}

static bool verify(LLVMModuleRef module, GError **error)
{
    char *message = NULL;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        return fail_with(message, "internal error: the transformation made invalid IR", error);
    LLVMDisposeMessage(message);
    return true;
}

/* Sets `*markers` if it leaves placeholders for them. */
static bool transform(const struct compilation *compilation, LLVMModuleRef module,
                      struct analysis *analysis, struct marker **markers, GError **error)
{
    if (compilation->instruments)
        return compilation->options->scheme == SCHEME_COPROC
                   ? extraction_instrument(module, analysis, error)
                   : instrument_program(module, analysis, error);
    g_autoptr(Profile) profile =
        compilation->profile ? profile_read(compilation->profile, module, error) : NULL;
    if (compilation->profile && !profile)
        return false;
    if (compilation->options->scheme == SCHEME_SPMT)
        return partitioning_transform(compilation, module, analysis, profile, markers, error);
    if (compilation->options->scheme == SCHEME_COPROC)
        return offload_transform(compilation, module, analysis, profile, error);
    return regions_transform(compilation, module, analysis, profile, error);
}

static bool compile(const struct compilation *compilation, LLVMModuleRef module,
                    LLVMTargetMachineRef machine, GError **error)
{
    char level = compilation->level;
    g_autofree char *simplify =
        g_strdup_printf("thinlto-pre-link<O%c>,function(loop-simplify,lcssa)", level);
    g_autofree char *optimise = compilation->instruments ? g_strdup("elim-avail-extern,globaldce")
                                                         : g_strdup_printf("default<O%c>", level);
    if (!run_passes(module, machine, simplify, false, error))
        return false;
    g_autofree struct marker *markers = NULL;
    struct analysis *analysis = analysis_new(module, machine);
    bool transformed = transform(compilation, module, analysis, &markers, error);
    analysis_free(analysis);
    if (!transformed || compilation->stage == STAGE_LISTING)
        return transformed;
    if (!verify(module, error) || !run_passes(module, machine, optimise, level >= '2', error))
        return false;
    if (compilation->options->scheme == SCHEME_COPROC)
        lowering_finish(module, machine);
    if (markers)
        placeholders_lower(module, markers);
    return true;
}

/* Keeps the first error. Warnings are about optimisations that a pragma asked for in vain. */
static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *first_error)
{
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError && !*(GError **)first_error)
        fail_with(LLVMGetDiagInfoDescription(diagnostic), "LLVM", first_error);
}

static bool compile_in(LLVMContextRef context, const struct compilation *compilation,
                       const char *input, const char *output, GError **error)
{
    char *message = NULL;
    LLVMMemoryBufferRef bitcode = NULL;
    LLVMModuleRef module = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(input, &bitcode, &message) ||
        LLVMParseIRInContext(context, bitcode, &module, &message))
        return fail_with(message, input, error);
    LLVMTargetMachineRef machine = pipeline_new_machine();
    bool compiled = compile(compilation, module, machine, error);
    LLVMDisposeTargetMachine(machine);
    return compiled &&
           (compilation->stage == STAGE_LISTING || LLVMWriteBitcodeToFile(module, output) == 0 ||
            COMPILER_FAIL(error, "cannot write %s", output));
}

void pipeline_tune(void)
{
    /* A thread's chunk has a trip count at hand, and so is unrolled. The baseline must be too, even
     * where working out its count takes a few more operations than LLVM would spend. */
    const char *const tuning[] = {"spmtcc", "-scev-cheap-expansion-budget=20"};
    LLVMParseCommandLineOptions(G_N_ELEMENTS(tuning), tuning, NULL);
}

bool pipeline_compile_file(const struct compilation *compilation, const char *input,
                           const char *output, GError **error)
{
    GError *diagnosed = NULL;
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, note_diagnostic, &diagnosed);
    bool compiled = compile_in(context, compilation, input, output, error);
    LLVMContextDispose(context);
    if (!diagnosed)
        return compiled;
    g_clear_error(error);
    g_propagate_error(error, diagnosed);
    return false;
}
