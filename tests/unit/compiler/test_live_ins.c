/* Shapes of IR that C source cannot be made to produce reliably. Each is classified, and then
 * transformed into IR that LLVM's verifier must accept. */
#include "compiler-support/bridge/ir.h"
#include "compiler-support/driver/pipeline.h"
#include "compiler-support/runtime/layout.h"
#include "compiler-support/spice/spice.h"
#include "tests/unit/unit.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>

/* A walk over a list that carries %key and %load. The body starts in the header, sees the node's
 * %weight and %id, and defines %new_key and %new_load by the time it is in the latch. */
static const char *const walk =
    "target datalayout = \"e-m:e-p:64:64-i64:64-i128:128-n32:64-S128\"\n"
    "target triple = \"riscv64-unknown-linux-gnu\"\n"
    "define i64 @walk(ptr %list, i64 %seed, i1 %flag, ptr %out) nounwind {\n"
    "entry: br label %header\n"
    "header:\n"
    "  %node = phi ptr [%list, %entry], [%next, %latch]\n"
    "  %key = phi i64 [%seed, %entry], [%new_key, %latch]\n"
    "  %load = phi i64 [0, %entry], [%new_load, %latch]\n"
    "  %weight_at = getelementptr inbounds i64, ptr %node, i64 1\n"
    "  %weight = load i64, ptr %weight_at\n"
    "  %id_at = getelementptr inbounds i64, ptr %node, i64 2\n"
    "  %id = load i64, ptr %id_at\n"
    "  BODY\n"
    "  %next = load ptr, ptr %node\n"
    "  %done = icmp eq ptr %next, null\n"
    "  br i1 %done, label %exit, label %header\n"
    "exit:\n"
    "  %last_key = phi i64 [%new_key, %latch]\n"
    "  %last_load = phi i64 [%new_load, %latch]\n"
    "  %result = add i64 %last_key, %last_load\n"
    "  ret i64 %result\n"
    "}\n";

#define LATCH " br label %latch latch: "
#define SMIN " %new_key = call i64 @llvm.smin.i64(i64 %key, i64 %weight) "
#define SELECT_ID " %new_load = select i1 %better, i64 %id, i64 %load "
#define IF_LIGHTER                                                                                 \
    " %better = icmp slt i64 %weight, %key br i1 %better, label %take, label %latch take: "
#define TAKE(value)                                                                                \
    LATCH " %new_key = phi i64 [%weight, %take], [%key, %header] %new_load = phi i64 [" value      \
          ", %take], [%load, %header]"

static const char *const SELECTED = "predicted, selection of 2 by 1 key";
static const char *const KEY_PREDICTED = "predicted, predicted, selection of 1 by 0 keys";

static void assert_live_ins(const char *body, const char *expected)
{
    g_autoptr(GString) text = g_string_new(walk);
    g_string_replace(text, "BODY", body, 1);
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = NULL;
    char *message = NULL;
    if (LLVMParseIRInContext(context,
                             LLVMCreateMemoryBufferWithMemoryRangeCopy(text->str, text->len, ""),
                             &module, &message))
        fail_msg("%s", message);
    LLVMTargetMachineRef machine = pipeline_new_machine();
    struct analysis *analysis = analysis_new(module, machine);
    g_autoptr(GPtrArray) headers =
        analysis_loop_headers(analysis, LLVMGetNamedFunction(module, "walk"));
    g_autoptr(Loop) loop = loop_new(analysis, headers->pdata[0]);
    assert_null(spice_obstacle(loop));

    const struct spice_settings settings = {
        .threads = 4, .features = SPICE_ALL_FEATURES, .message_cycles = 10};
    assert_true(spice_link_runtime(module, &settings, NULL));
    g_autofree char *description = spice_transform(loop, &settings, false);
    assert_string_equal(strchr(description, ':') + 2, expected);
    assert_false(LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
    analysis_free(analysis);
    LLVMDisposeTargetMachine(machine);
    LLVMContextDispose(context);
}

TEST(a_branch_with_phis_is_a_selection)
{
    assert_live_ins(IF_LIGHTER TAKE("%id"), SELECTED);
}

TEST(a_minimum_with_a_separate_select_is_a_selection_whichever_tie_wins)
{
    assert_live_ins("%better = icmp sgt i64 %key, %weight" SMIN SELECT_ID LATCH, SELECTED);
    assert_live_ins("%better = icmp sle i64 %weight, %key" SMIN SELECT_ID LATCH, SELECTED);
}

#define TIE_IF(condition)                                                                          \
    "%below = icmp slt i64 %weight, %key %level = icmp sle i64 %weight, %key %odd = trunc i64 "    \
    "%id to i1 %better = select i1 " condition ", i1 %level, i1 %below" SMIN SELECT_ID LATCH

TEST(only_an_invariant_flag_may_decide_ties)
{
    assert_live_ins(TIE_IF("%flag"), SELECTED);
    assert_live_ins(TIE_IF("%odd"), KEY_PREDICTED);
}

TEST(a_payload_must_change_exactly_when_its_key_does)
{
    assert_live_ins("%better = icmp sgt i64 %weight, %key" SMIN SELECT_ID LATCH, KEY_PREDICTED);
    assert_live_ins("%better = icmp ult i64 %weight, %key" SMIN SELECT_ID LATCH, KEY_PREDICTED);
    assert_live_ins("%better = icmp slt i64 %id, %key" SMIN SELECT_ID LATCH, KEY_PREDICTED);
}

TEST(a_payload_may_not_remember_the_runner_up)
{
    assert_live_ins(IF_LIGHTER TAKE("%key"), KEY_PREDICTED);
}

TEST(a_selection_may_not_steer_a_store_or_a_load_that_could_fault)
{
    assert_live_ins(IF_LIGHTER "store i64 %id, ptr %out" TAKE("%id"), KEY_PREDICTED);
    assert_live_ins(IF_LIGHTER
                    "%far = inttoptr i64 %id to ptr %name = load i64, ptr %far" TAKE("%name"),
                    KEY_PREDICTED);
}

TEST(a_sum_must_only_be_added_to)
{
    assert_live_ins("%new_key = sub nsw i64 %key, %weight %new_load = sub i64 %id, %load" LATCH,
                    "predicted, predicted, sum");
    assert_live_ins("%new_key = add i64 %key, %weight %new_load = xor i64 %load, %key" LATCH,
                    "predicted, predicted, bitwise xor");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_branch_with_phis_is_a_selection),
        cmocka_unit_test(a_minimum_with_a_separate_select_is_a_selection_whichever_tie_wins),
        cmocka_unit_test(only_an_invariant_flag_may_decide_ties),
        cmocka_unit_test(a_payload_must_change_exactly_when_its_key_does),
        cmocka_unit_test(a_payload_may_not_remember_the_runner_up),
        cmocka_unit_test(a_selection_may_not_steer_a_store_or_a_load_that_could_fault),
        cmocka_unit_test(a_sum_must_only_be_added_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
