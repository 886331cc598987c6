#include "compiler-support/driver/regions.h"

#include "compiler-support/bridge/ir.h"
#include "compiler-support/error.h"
#include "compiler-support/spice/marker.h"

#include <errno.h>
#include <stdio.h>

enum { REPORT_FORMAT = 1 };

/* One copy of a source loop: inlining may have made several. */
struct candidate {
    LLVMBasicBlockRef header;
    struct source_place place;
    const char *obstacle; /* NULL if it can be transformed */
    bool encloses;        /* another that is transformed, perhaps through calls */
    char *live_ins;
};

static void clear_candidate(void *element)
{
    struct candidate *candidate = element;
    g_free(candidate->place.path);
    g_free(candidate->live_ins);
}

static bool is_named(const struct loop_name *name, const struct candidate *candidate)
{
    return loop_name_matches(name, candidate->place.path, candidate->place.line);
}

static bool is_wanted(const struct options *options, const struct candidate *candidate)
{
    for (guint i = 0; i < options->loops->len; i++)
        if (is_named(&g_array_index(options->loops, struct loop_name, i), candidate))
            return true;
    return options->everywhere;
}

static GArray *find_candidates(const struct options *options, LLVMModuleRef module,
                               struct analysis *analysis)
{
    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
    g_array_set_clear_func(candidates, clear_candidate);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function) ||
            LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
            continue;
        g_autoptr(GPtrArray) headers = analysis_loop_headers(analysis, function);
        for (guint i = 0; i < headers->len; i++) {
            g_autoptr(Loop) loop = loop_new(analysis, headers->pdata[i]);
            struct candidate candidate = {.header = loop->header, .place = marker_place(loop)};
            if (is_wanted(options, &candidate)) {
                candidate.obstacle = spice_obstacle(loop);
                g_array_append_val(candidates, candidate);
            } else {
                clear_candidate(&candidate);
            }
        }
        analysis_forget(analysis, function);
    }
    return candidates;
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

static void find_enclosures(GArray *candidates, struct analysis *analysis)
{
    g_autoptr(GHashTable) headers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        if (!candidate->obstacle) {
            g_hash_table_add(headers, candidate->header);
            add_callers(callers, LLVMGetBasicBlockParent(candidate->header));
        }
    }
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        g_autoptr(Loop) loop = loop_new(analysis, candidate->header);
        for (guint k = 0; k < loop->blocks->len; k++) {
            LLVMBasicBlockRef block = loop->blocks->pdata[k];
            candidate->encloses |= g_hash_table_contains(callers, block) ||
                                   (block != loop->header && g_hash_table_contains(headers, block));
        }
    }
}

static bool check_name(const struct loop_name *name, GArray *candidates, GError **error)
{
    const char *problem = "no loop begins on that line, or the optimiser removed it";
    for (guint i = 0; i < candidates->len && problem; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        if (is_named(name, candidate))
            problem = candidate->obstacle;
    }
    return !problem || COMPILER_FAIL(error, "--loop %s:%u: %s", name->file, name->line, problem);
}

static bool write_report(const char *path, GArray *candidates, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "spmtcc report, format %d\n", REPORT_FORMAT);
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        size_t length = 0;
        const char *function =
            LLVMGetValueName2(LLVMGetBasicBlockParent(candidate->header), &length);
        g_string_append_printf(text, "%s:%u:%u: in %s: %s: %s\n", candidate->place.path,
                               candidate->place.line, candidate->place.column, function,
                               candidate->obstacle ? "declined" : "chosen",
                               candidate->obstacle ? candidate->obstacle : candidate->live_ins);
    }
    /* Not g_file_set_contents, which would replace a device such as /dev/stdout. */
    FILE *file = fopen(path, "w");
    bool written = file && fputs(text->str, file) >= 0;
    if ((file && fclose(file) != 0) || !written)
        return COMPILER_FAIL(error, "--report %s: %s", path, g_strerror(errno));
    return true;
}

static bool transform_all(const struct options *options, LLVMModuleRef module,
                          struct analysis *analysis, GArray *candidates, GError **error)
{
    for (guint i = 0; i < options->loops->len; i++)
        if (!check_name(&g_array_index(options->loops, struct loop_name, i), candidates, error))
            return false;
    find_enclosures(candidates, analysis);
    bool speculate = !options->markers_only && options->spice.threads > 1;
    if (speculate && !spice_link_runtime(module, &options->spice, error))
        return false;
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        if (candidate->obstacle)
            continue;
        g_autoptr(Loop) loop = loop_new(analysis, candidate->header);
        if (speculate) {
            candidate->live_ins = spice_transform(loop, &options->spice, candidate->encloses);
        } else {
            candidate->live_ins = spice_describe(loop);
            marker_bound_loop(loop);
        }
        analysis_forget(analysis, loop->function);
    }
    return true;
}

bool regions_transform(const struct options *options, LLVMModuleRef module,
                       LLVMTargetMachineRef machine, GError **error)
{
    g_autoptr(GArray) candidates = NULL;
    if (options->scheme == SCHEME_SPICE) {
        struct analysis *analysis = analysis_new(module, machine);
        candidates = find_candidates(options, module, analysis);
        bool transformed = transform_all(options, module, analysis, candidates, error);
        analysis_free(analysis);
        if (!transformed)
            return false;
    } else {
        candidates = g_array_new(false, false, sizeof(struct candidate));
    }
    return !options->report || write_report(options->report, candidates, error);
}
