#include "compiler-support/coproc/launcher.h"

#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/lowering.h"
#include "compiler-support/loops/outline.h"
#include "compiler-support/loops/words.h"
#include "compiler-support/marker/marker.h"
#include "compiler-support/runtime/launch.h"
#include "compiler-support/spice/runtime.h"

#include <llvm-c/DebugInfo.h>
#include <math.h>
#include <string.h>

enum { PLAN_WORDS = sizeof(struct launch_plan) / sizeof(uint64_t) };

#define PLAN(field) [offsetof(struct launch_plan, field) / sizeof(uint64_t)]

static LLVMValueRef section_end(LLVMValueRef code, const char *which)
{
    g_autofree char *name = g_strconcat(which, LLVMGetSection(code), NULL);
    LLVMValueRef end =
        LLVMAddGlobal(LLVMGetGlobalParent(code), LLVMInt8TypeInContext(ir_context(code)), name);
    LLVMSetVisibility(end, LLVMHiddenVisibility);
    return end;
}

static LLVMValueRef add_windows(const struct thread *thread)
{
    guint count = thread->plans->len * (sizeof(struct window_plan) / sizeof(uint64_t));
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(words,
                        words_constant(thread->code, g_array_index(thread->plans, uint64_t, i)));
    return add_constant(
        thread_module(thread), "spmt.windows",
        LLVMConstArray2(words_type(thread->code), (LLVMValueRef *)words->pdata, count));
}

/* Where every trip does the same work, the trips alone tell whether a launch can pay. */
static double least_trips(const struct thread *thread, const struct estimate *estimate)
{
    if (thread->is_forced || !piece_is_loop(thread->piece) || thread->has_inner_loop)
        return 0;
    double trips = thread->trace ? thread_trips(thread) * (double)thread->trace->activations : 1;
    double saved = estimate->main_cycles * (1 - 1 / estimate->speed_up) / trips;
    return MIN(estimate->launch_cycles / saved, estimate_most_trips(thread) / 2);
}

static LLVMValueRef add_plan(const struct thread *thread, const struct estimate *estimate,
                             LLVMValueRef state)
{
    LLVMValueRef code = thread->code;
    double most = estimate_most_trips(thread), least = least_trips(thread, estimate);
    double first = thread->has_cursor ? MIN(2 * MAX(thread_trips(thread), least + 1), most) : most;
    LLVMValueRef fields[PLAN_WORDS] = {
        PLAN(state) = state,
        PLAN(measure) = thread->measure,
        PLAN(recover) = thread->recover ? thread->recover : LLVMConstNull(LLVMTypeOf(code)),
        PLAN(entry) = code,
        PLAN(code_begin) = section_end(code, "__start_"),
        PLAN(code_end) = section_end(code, "__stop_"),
        PLAN(windows) = add_windows(thread),
        PLAN(window_count) = words_constant(code, thread->plans->len),
        PLAN(frame_bytes) = words_constant(code, thread->frame_words * sizeof(uint64_t)),
        PLAN(fixed_bytes) = words_constant(code, thread->fixed_bytes),
        PLAN(stack_bytes) = words_constant(code, thread->stack_bytes),
        PLAN(first_trips) = words_constant(code, (uint64_t)first),
        PLAN(least_trips) = words_constant(code, (uint64_t)least),
        PLAN(most_trips) = words_constant(code, (uint64_t)most),
        PLAN(launch_cycles) = words_constant(code, (uint64_t)estimate->launch_cycles),
        PLAN(cycles_per_kilobyte) =
            words_constant(code, (uint64_t)(thread->machine->dma_cycles_per_1000_bytes * 1.024)),
        PLAN(gain) = words_constant(
            code, thread->is_forced ? 0 : (uint64_t)ceil((estimate->speed_up - 1) * 16)),
    };
    return add_constant(thread_module(thread), "spmt.plan",
                        LLVMConstStructInContext(ir_context(code), fields, PLAN_WORDS, false));
}

/* A function of its own leaves the registers around the original code as they were. */
static LLVMValueRef add_launcher(const struct thread *thread, LLVMValueRef plan)
{
    LLVMTypeRef parameters[] = {LLVMTypeOf(plan), words_type(plan)};
    LLVMValueRef launcher = bridge_add_sibling(
        thread->piece->region->function, "spmt.launcher",
        LLVMFunctionType(LLVMInt1TypeInContext(ir_context(plan)), parameters, 2, false));
    ir_add_attribute(launcher, "noinline");
    g_autoptr(Builder) builder = ir_builder_at_end(ir_append_block(launcher, ""));
    LLVMValueRef arguments[] = {plan, LLVMGetParam(launcher, 0), LLVMGetParam(launcher, 1)};
    LLVMBuildRet(builder,
                 runtime_call(builder, "coproc_visit", arguments, G_N_ELEMENTS(arguments)));
    bridge_adopt_locations(launcher, thread->piece->region->location);
    return launcher;
}

void launcher_build(struct thread *thread, const struct estimate *estimate, unsigned number)
{
    const struct loop *region = thread->piece->region;
    g_autofree char *section = g_strdup_printf(THREAD_SECTION "%u", number);
    LLVMSetSection(thread->code, section);
    LLVMValueRef state =
        runtime_add_storage(thread_module(thread), "launch", sizeof(struct launch_state));
    LLVMValueRef launcher = add_launcher(thread, add_plan(thread, estimate, state));
    LLVMValueRef frame =
        ir_add_slot(region->function, LLVMArrayType2(words_type(state), thread->frame_words));

    LLVMBasicBlockRef original = bridge_split_block(LLVMGetBasicBlockTerminator(region->preheader));
    LLVMBasicBlockRef speculative = ir_append_block(region->function, "launch");
    g_autoptr(Builder) builder = ir_builder_instead_of_terminator(region->preheader);
    LLVMSetCurrentDebugLocation2(builder, bridge_call_location(region->function, region->location));
    struct marker gate = {MARKER_GATE, SCHEME_COPROC, region->location, {0, 0}};
    marker_build_branch(builder, &gate, original, speculative);

    LLVMPositionBuilderAtEnd(builder, speculative);
    ir_continue_if(builder, runtime_call(builder, "coproc_admit", &state, 1), original);
    piece_store_inputs(thread->piece, builder, frame);
    LLVMValueRef arguments[] = {frame, thread->uses_history
                                           ? history_keep(&thread->trace->history, builder)
                                           : words_constant(frame, 0)};
    ir_continue_if(builder, ir_call(builder, launcher, arguments, G_N_ELEMENTS(arguments)),
                   original);
    piece_leave(thread->piece, builder, frame);
}

/* The line of the piece's own function that the instruction stems from. */
static unsigned own_line(LLVMValueRef instruction, LLVMMetadataRef start)
{
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    while (location && LLVMDILocationGetInlinedAt(location) != LLVMDILocationGetInlinedAt(start))
        location = LLVMDILocationGetInlinedAt(location);
    return location ? LLVMDILocationGetLine(location) : 0;
}

void launcher_record_facts(const struct thread *thread, const struct estimate *estimate,
                           double program_instructions)
{
    const struct loop *region = thread->piece->region;
    struct source_place place = marker_place(region);
    g_autofree char *name = *place.path ? g_path_get_basename(place.path) : g_strdup("");
    g_free(place.path);
    unsigned last_line = place.line;
    g_autoptr(GPtrArray) own = ir_instructions(region->blocks);
    for (guint i = 0; region->location && i < own->len; i++)
        last_line = MAX(last_line, own_line(own->pdata[i], region->location));
    size_t padding = 8 - strlen(name) % 8;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    ".pushsection " COPROC_FACTS_SECTION ",\"\",@progbits\n"
                    ".2byte %d, %zu\n.4byte %u, %u, %u, %u, %.0f, %.0f, 0\n",
                    COPROC_FACTS_FORMAT, sizeof(struct coproc_facts) + strlen(name) + padding,
                    place.line, place.column, place.line, last_line,
                    COPROC_MILLION * MIN(thread->source_instructions / program_instructions, 1),
                    thread->trace ? 1000 * MIN(estimate_break_even(estimate), COPROC_MILLION) : 0);
    for (const char *letter = name; *letter; letter++)
        g_string_append_printf(text, ".byte %u\n", (unsigned char)*letter);
    g_string_append_printf(text, ".zero %zu\n.popsection\n", padding);
    LLVMAppendModuleInlineAsm(thread_module(thread), text->str, text->len);
}
