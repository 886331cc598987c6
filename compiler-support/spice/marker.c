#include "compiler-support/spice/marker.h"

#include "compiler-support/bridge/ir.h"
#include "isa/marker.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

struct source_place marker_place(const struct loop *loop)
{
    LLVMMetadataRef location = loop->location;
    LLVMMetadataRef file = location ? LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) : NULL;
    if (!file)
        return (struct source_place){.path = g_strdup("")};
    unsigned length = 0;
    const char *text = LLVMDIFileGetDirectory(file, &length);
    g_autofree char *written_folder = g_strndup(length ? text : ".", MAX(length, 1));
    g_autofree char *folder = g_canonicalize_filename(written_folder, NULL);
    text = LLVMDIFileGetFilename(file, &length);
    g_autofree char *name = g_strndup(length ? text : "", length);
    return (struct source_place){g_canonicalize_filename(name, folder),
                                 LLVMDILocationGetLine(location),
                                 LLVMDILocationGetColumn(location)};
}

/* The record names the file without its folders, so that a binary and its statistics do not depend
 * on where it was built. */
static LLVMValueRef marker_assembly(const struct loop *loop, enum marker_kind kind)
{
    struct source_place place = marker_place(loop);
    const char *slash = strrchr(place.path, '/');
    const char *name = slash ? slash + 1 : place.path;
    size_t padding = 8 - strlen(name) % 8;

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    ".Lmarker${:uid}: slti x0, x0, %d\n"
                    ".pushsection " MARKER_SECTION ",\"\",@progbits\n"
                    ".2byte %d, %zu, %d, %d\n"
                    ".4byte %u, %u\n"
                    ".8byte .Lmarker${:uid}, %s\n"
                    ".byte ",
                    kind, MARKER_FORMAT, sizeof(struct marker_record) + strlen(name) + padding,
                    kind, SCHEME_SPICE, place.line, place.column,
                    kind == MARKER_GATE ? "${0:l}" : "0");
    for (const char *letter = name; *letter; letter++)
        g_string_append_printf(text, "%u, ", (unsigned char)*letter);
    for (size_t i = 1; i < padding; i++)
        g_string_append(text, "0, ");
    g_string_append(text, "0\n.popsection");
    g_free(place.path);

    const char *constraints = kind == MARKER_GATE ? "!i" : "";
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(ir_context(loop->function)), NULL, 0, false);
    return LLVMGetInlineAsm(type, text->str, text->len, constraints, strlen(constraints), true,
                            false, LLVMInlineAsmDialectATT, false);
}

void marker_build_gate(LLVMBuilderRef builder, const struct loop *loop,
                       LLVMBasicBlockRef sequential, LLVMBasicBlockRef speculative)
{
    LLVMValueRef gate = marker_assembly(loop, MARKER_GATE);
    bridge_mark_harmless(LLVMBuildCallBr(builder, LLVMGetInlineAsmFunctionType(gate), gate,
                                         sequential, &speculative, 1, NULL, 0, NULL, 0, ""),
                         false);
}

/* A marker touches none of the program's memory, so it hinders the optimiser as little as it can.
 */
static void mark_before(LLVMValueRef instruction, const struct loop *loop, enum marker_kind kind)
{
    g_autoptr(Builder) builder = ir_builder_before(instruction);
    LLVMValueRef marker = marker_assembly(loop, kind);
    bridge_mark_harmless(
        LLVMBuildCall2(builder, LLVMGetInlineAsmFunctionType(marker), marker, NULL, 0, ""), false);
}

void marker_bound_loop(const struct loop *loop)
{
    mark_before(LLVMGetBasicBlockTerminator(loop->preheader), loop, MARKER_REGION_BEGIN);
    g_autoptr(GArray) exits = loop_exits(loop);
    g_autoptr(GHashTable) marked = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < exits->len; i++) {
        LLVMBasicBlockRef target = g_array_index(exits, struct edge, i).to;
        if (g_hash_table_add(marked, target))
            mark_before(ir_first_non_phi(target), loop, MARKER_REGION_END);
    }
}
