/* The steps of a thread's construction, in order. */
#include "compiler-support/coproc/thread.h"

#include "compiler-support/choice/cost.h"
#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/editing.h"
#include "compiler-support/coproc/lowering.h"
#include "compiler-support/coproc/mapping.h"
#include "compiler-support/coproc/paths.h"
#include "compiler-support/marker/marker.h"

#include <llvm-c/DebugInfo.h>

/* What the optimiser would do later anyway. It has to come before the translation, which hides the
 * contents of constant tables. */
#define TIDY "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg"
#define LOOPS                                                                                      \
    "loop-mssa(licm,loop-rotate,licm),simplifycfg,instcombine<no-verify-fixpoint>,loop(indvars,"   \
    "loop-deletion,loop-unroll-full)"
#define SIMPLIFY                                                                                   \
    TIDY ",jump-threading,correlated-propagation," LOOPS "," TIDY ",gvn,sccp," LOOPS "," TIDY      \
         ",dse,loop-mssa(licm),adce,loop-simplify"

/* What an instruction may come to, in bundles, once loops have been unrolled. */
enum { UNROLLED_BYTES = 40 };
enum { STACK_BYTES = 512, INSTRUCTIONS_PER_SPILL = 4, MOST_SPILLS = 256 };

bool thread_decline(struct thread *thread, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!thread->obstacle)
        thread->obstacle = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return false;
}

char *thread_place_of(LLVMValueRef instruction)
{
    struct source_place place = marker_place_at(
        LLVMIsAInstruction(instruction) ? LLVMInstructionGetDebugLoc(instruction) : NULL);
    g_autofree char *file = g_path_get_basename(place.path);
    g_free(place.path);
    return place.line ? g_strdup_printf(" at %s:%u", file, place.line) : g_strdup("");
}

double thread_trips(const struct thread *thread)
{
    const struct traced_block *header =
        thread->trace ? candidate_thread_block(thread->trace, thread->trace->entry) : NULL;
    return header ? (double)header->count / (double)thread->trace->activations : 1;
}

static void take_stock(struct thread *thread)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(thread_module(thread));
    g_autoptr(GPtrArray) all = function_instructions(thread->code);
    for (guint i = 0; i < all->len; i++) {
        thread->instructions += !cost_is_free(all->pdata[i]);
        if (LLVMIsAAllocaInst(all->pdata[i]))
            thread->stack_bytes += LLVMGetAlignment(all->pdata[i]) +
                                   LLVMABISizeOfType(layout, LLVMGetAllocatedType(all->pdata[i])) *
                                       LLVMConstIntGetZExtValue(LLVMGetOperand(all->pdata[i], 0));
    }
    thread->stack_bytes +=
        STACK_BYTES + sizeof(uint64_t) * MIN(all->len / INSTRUCTIONS_PER_SPILL, MOST_SPILLS);
    thread->stack_bytes -= thread->stack_bytes % WINDOW_GAP;
    g_autoptr(GPtrArray) headers = analysis_loop_headers(thread_analysis(thread), thread->code);
    thread->has_inner_loop = headers->len > piece_is_loop(thread->piece);
}

static bool map_memory(struct thread *thread)
{
    g_auto(Scalars) scalars = scalars_new(thread);
    scalars_pin(&scalars);
    g_auto(Ranges) ranges = ranges_new(&scalars);
    g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) windows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(struct access));
    struct mapping mapping = {thread, &ranges, roots, windows, accesses};
    if (!roots_find(&mapping) || !windows_choose(&mapping))
        return false;
    footprint_estimate(&mapping);
    windows_place(&mapping);
    guards_insert(&mapping);
    return true;
}

static void add_recovery(struct thread *thread)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    LLVMValueRef goes_on = NULL;
    LLVMValueRef copy = piece_copy(thread->piece, ".resumed", copies, &goes_on);
    LLVMTypeRef pointer = LLVMTypeOf(copy);
    thread->recover = bridge_add_sibling(
        copy, "spmt.recover",
        LLVMFunctionType(LLVMVoidTypeInContext(ir_context(copy)), &pointer, 1, false));
    ir_add_attribute(thread->recover, "noinline");
    g_autoptr(Builder) builder = ir_builder_at_end(ir_append_block(thread->recover, ""));
    LLVMValueRef call = piece_call(thread->piece, builder, copy, LLVMGetParam(thread->recover, 0));
    LLVMBuildRetVoid(builder);
    bridge_adopt_locations(thread->recover, thread->piece->region->location);
    editing_inline(call);
    LLVMDeleteFunction(copy);
}

static void build(struct thread *thread)
{
    if (!paths_copy(thread))
        return;
    LLVMValueRef memory = local_memory(thread_module(thread));
    LLVMReplaceAllUsesWith(LLVMGetParam(thread->code, COPY_FRAME), memory);
    lowering_restrict(thread->code);
    editing_optimise(thread_analysis(thread), thread->code, SIMPLIFY);
    take_stock(thread);
    if (!map_memory(thread))
        return;
    if ((double)(thread->fixed_bytes + thread->stack_bytes) > thread->machine->local_memory)
        thread_decline(thread,
                       "its tables and variables take %" G_GUINT64_FORMAT
                       " bytes, more than local memory",
                       thread->fixed_bytes + thread->stack_bytes);
    piece_read_parameters(thread->piece, thread->code, memory);
    lowering_prepare(thread->code);
    if (thread->instructions * UNROLLED_BYTES > thread->machine->instruction_memory)
        ir_add_attribute(thread->code, "optsize");
    if (piece_is_loop(thread->piece))
        add_recovery(thread);
}

struct thread *thread_construct(struct piece *piece, const struct candidate_thread *trace,
                                const struct machine *machine, bool is_forced, const char *obstacle)
{
    struct thread *thread = g_new(struct thread, 1);
    *thread = (struct thread){piece,
                              trace,
                              machine,
                              is_forced,
                              g_strdup(obstacle),
                              .frame_words = piece->words,
                              .plans = g_array_new(false, false, sizeof(struct window_plan))};
    if (!obstacle)
        build(thread);
    return thread;
}

void thread_discard(struct thread *thread)
{
    LLVMValueRef functions[] = {thread->code, thread->measure, thread->recover};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (functions[i] && !LLVMGetFirstUse(functions[i])) {
            analysis_forget(thread_analysis(thread), functions[i]);
            LLVMDeleteFunction(functions[i]);
        }
    }
    piece_free(thread->piece);
    g_array_unref(thread->plans);
    g_free(thread->obstacle);
    g_free(thread);
}
