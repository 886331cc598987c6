#include "compiler-support/choice/candidate.h"

enum { REPORT_FORMAT = 1 };

static void clear_candidate(void *element)
{
    struct candidate *candidate = element;
    g_free(candidate->place.path);
    g_free(candidate->reason);
    g_free(candidate->evidence);
    g_free(candidate->live_ins);
}

GArray *candidates_new(void)
{
    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
    g_array_set_clear_func(candidates, clear_candidate);
    return candidates;
}

GArray *candidates_find(LLVMModuleRef module, struct analysis *analysis)
{
    GArray *candidates = candidates_new();
    g_autoptr(GPtrArray) functions = ir_defined_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        g_autoptr(GPtrArray) headers = analysis_loop_headers(analysis, functions->pdata[i]);
        for (guint k = 0; k < headers->len; k++) {
            g_autoptr(Loop) loop = loop_new(analysis, headers->pdata[k]);
            struct candidate candidate = {.header = loop->header,
                                          .place = marker_place(loop),
                                          .obstacle = spice_obstacle(loop)};
            g_array_append_val(candidates, candidate);
        }
        analysis_forget(analysis, functions->pdata[i]);
    }
    return candidates;
}

void candidate_decide(struct candidate *candidate, bool chosen, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(candidate->reason);
    candidate->reason = reason;
    candidate->chosen = chosen;
    candidate->listed = true;
}

char *candidate_short_place(const struct candidate *candidate)
{
    g_autofree char *file = g_path_get_basename(candidate->place.path);
    return g_strdup_printf("%s:%u", file, candidate->place.line);
}

/* Adds the blocks that call `function`, directly or through others. */
static void add_callers(GHashTable *blocks, LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));
        if (call && g_hash_table_add(blocks, LLVMGetInstructionParent(call)))
            add_callers(blocks, LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)));
    }
}

void candidates_find_enclosures(GArray *candidates, struct analysis *analysis)
{
    g_autoptr(GHashTable) headers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = candidate_at(candidates, i);
        if (candidate->chosen) {
            g_hash_table_add(headers, candidate->header);
            add_callers(callers, LLVMGetBasicBlockParent(candidate->header));
        }
    }
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = candidate_at(candidates, i);
        if (!candidate->chosen)
            continue;
        g_autoptr(Loop) loop = loop_new(analysis, candidate->header);
        for (guint k = 0; k < loop->blocks->len; k++) {
            LLVMBasicBlockRef block = loop->blocks->pdata[k];
            candidate->encloses |= g_hash_table_contains(callers, block) ||
                                   (block != loop->header && g_hash_table_contains(headers, block));
        }
    }
}

char *candidates_report(GArray *candidates, const char *basis)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "spmtcc report, format %d: %s\n", REPORT_FORMAT, basis);
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = candidate_at(candidates, i);
        if (!candidate->listed)
            continue;
        size_t length = 0;
        const char *function =
            LLVMGetValueName2(LLVMGetBasicBlockParent(candidate->header), &length);
        g_string_append_printf(text, "%s:%u:%u: in %s: %s: %s", candidate->place.path,
                               candidate->place.line, candidate->place.column, function,
                               candidate->chosen ? "chosen" : "declined", candidate->reason);
        if (candidate->live_ins)
            g_string_append_printf(text, "; %s", candidate->live_ins);
        if (candidate->evidence)
            g_string_append_printf(text, " [%s]", candidate->evidence);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}
