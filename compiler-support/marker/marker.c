#include "compiler-support/marker/marker.h"

#include "compiler-support/loops/words.h"

#include <inttypes.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

struct source_place marker_place_at(LLVMMetadataRef location)
{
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
static LLVMValueRef marker_assembly(const struct marker *marker, LLVMBuilderRef builder,
                                    const char *target, const char *constraints, GPtrArray *inputs)
{
    struct source_place place = marker_place_at(marker->location);
    const char *slash = strrchr(place.path, '/');
    const char *name = slash ? slash + 1 : place.path;
    size_t padding = 8 - strlen(name) % 8;
    bool has_thread = marker->kind >= MARKER_SPAWN && marker->kind <= MARKER_CANCEL;
    size_t size = sizeof(struct marker_record) + (has_thread ? sizeof marker->thread : 0) +
                  strlen(name) + padding;

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    ".Lmarker${:uid}: slti x0, x0, %d\n"
                    ".pushsection " MARKER_SECTION ",\"\",@progbits\n"
                    ".2byte %d, %zu, %d, %d\n"
                    ".4byte %u, %u\n"
                    ".8byte .Lmarker${:uid}, %s\n",
                    marker->kind, has_thread ? MARKER_THREAD_FORMAT : MARKER_FORMAT, size,
                    marker->kind, marker->scheme, place.line, place.column, target);
    if (has_thread)
        g_string_append_printf(text, ".4byte %u, %u\n", marker->thread.point, marker->thread.kind);
    g_string_append(text, ".byte ");
    for (const char *letter = name; *letter; letter++)
        g_string_append_printf(text, "%u, ", (unsigned char)*letter);
    for (size_t i = 1; i < padding; i++)
        g_string_append(text, "0, ");
    g_string_append(text, "0\n.popsection");
    g_free(place.path);

    LLVMTypeRef types[MARKER_MOST_LIVE_OUTS];
    unsigned count = inputs ? inputs->len : 0;
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(inputs->pdata[i]);
    LLVMContextRef context = ir_context(LLVMBasicBlockAsValue(LLVMGetInsertBlock(builder)));
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), types, count, false);
    return LLVMGetInlineAsm(type, text->str, text->len, constraints, strlen(constraints), true,
                            false, LLVMInlineAsmDialectATT, false);
}

void marker_build_branch(LLVMBuilderRef builder, const struct marker *marker,
                         LLVMBasicBlockRef onward, LLVMBasicBlockRef target)
{
    LLVMValueRef code = marker_assembly(marker, builder, "${0:l}", "!i", NULL);
    bridge_mark_harmless(LLVMBuildCallBr(builder, LLVMGetInlineAsmFunctionType(code), code, onward,
                                         &target, 1, NULL, 0, NULL, 0, ""),
                         false);
}

static LLVMValueRef build_call(LLVMBuilderRef builder, const struct marker *marker,
                               const char *target, const char *constraints, GPtrArray *inputs)
{
    LLVMValueRef code = marker_assembly(marker, builder, target, constraints, inputs);
    return LLVMBuildCall2(builder, LLVMGetInlineAsmFunctionType(code), code,
                          inputs ? (LLVMValueRef *)inputs->pdata : NULL, inputs ? inputs->len : 0,
                          "");
}

void marker_build(LLVMBuilderRef builder, const struct marker *marker)
{
    bridge_mark_harmless(build_call(builder, marker, "0", "", NULL), false);
}

static void mark_before(LLVMValueRef place, struct marker marker, enum marker_kind kind)
{
    g_autoptr(Builder) builder = ir_builder_before(place);
    marker.kind = kind;
    marker_build(builder, &marker);
}

/* Only the assembler learns which register holds an operand, and only by name. */
static void number_registers(LLVMModuleRef module)
{
    static const char text[] =
        ".set .Lregisters, 0\n"
        ".irp name, zero, ra, sp, gp, tp, t0, t1, t2, s0, s1, a0, a1, a2, a3, a4, a5, a6, a7, "
        "s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, t3, t4, t5, t6, "
        "ft0, ft1, ft2, ft3, ft4, ft5, ft6, ft7, fs0, fs1, fa0, fa1, fa2, fa3, fa4, fa5, fa6, fa7, "
        "fs2, fs3, fs4, fs5, fs6, fs7, fs8, fs9, fs10, fs11, ft8, ft9, ft10, ft11\n"
        ".set .Lregister.\\name, .Lregisters\n"
        ".set .Lregisters, .Lregisters + 1\n"
        ".endr\n";
    size_t length = 0;
    const char *present = LLVMGetModuleInlineAsm(module, &length);
    if (!g_strstr_len(present, (gssize)length, text))
        LLVMAppendModuleInlineAsm(module, text, strlen(text));
}

/* Whether two correct runs may differ in `value`: it may be undefined, or be rounded in any order.
 */
static bool is_unspecified(LLVMValueRef value, GHashTable *seen)
{
    if (!LLVMIsAInstruction(value))
        return LLVMIsUndef(value);
    if (!g_hash_table_add(seen, value) || LLVMIsALoadInst(value))
        return false;
    if (LLVMCanValueUseFastMathFlags(value) && LLVMGetFastMathFlags(value))
        return true;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (is_unspecified(LLVMGetOperand(value, i), seen))
            return true;
    return false;
}

static bool has_a_register(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    return kind == LLVMPointerTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind ||
           (kind == LLVMIntegerTypeKind && words_needed(LLVMTypeOf(value)) == 1);
}

/* The live-out as one whole register, or NULL if it cannot be compared as one. An integer is
 * extended as the ABI would, which is mostly free. */
static LLVMValueRef as_register(LLVMBuilderRef builder, LLVMValueRef live_out)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    LLVMTypeRef type = LLVMTypeOf(live_out);
    if (!has_a_register(live_out) || is_unspecified(live_out, seen))
        return NULL;
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return live_out;
    return LLVMBuildIntCast2(builder, live_out, words_type(live_out),
                             LLVMGetIntTypeWidth(type) >= 32, "");
}

/* --check compares memory at a region's end, so no store may be moved past it or be dropped for a
 * later one. LLVM's attribute has a read and a write bit for each of three kinds of memory. */
static void mark_as_reader(LLVMValueRef call)
{
    enum { READS_ARGUMENTS = 1 << 0, CHANGES_HIDDEN_STATE = 3 << 2, READS_THE_REST = 1 << 4 };
    static const char name[] = "memory";
    bridge_mark_harmless(call, false);
    LLVMAddCallSiteAttribute(
        call, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(ir_context(call),
                                LLVMGetEnumAttributeKindForName(name, strlen(name)),
                                READS_ARGUMENTS | CHANGES_HIDDEN_STATE | READS_THE_REST));
}

/* A marker whose record lists the registers that hold `inputs`, and then has the bits of `flags`.
 */
static LLVMValueRef build_with_registers(LLVMBuilderRef builder, const struct marker *marker,
                                         GPtrArray *inputs, uint64_t flags)
{
    number_registers(LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder))));
    g_autoptr(GString) constraints = g_string_new(NULL);
    g_autoptr(GString) target = g_string_new(NULL);
    for (guint i = 0; i < inputs->len; i++) {
        LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(inputs->pdata[i]));
        g_string_append_printf(constraints, "%s%c", i ? "," : "",
                               kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind ? 'f' : 'r');
        g_string_append_printf(target, "(.Lregister.${%u} << %u) | ", i, i * MARKER_LIVE_OUT_BITS);
    }
    g_string_append_printf(target, "0x%" PRIx64, flags);
    if (marker->kind == MARKER_JOIN)
        g_string_append(constraints, inputs->len ? ",~{memory}" : "~{memory}");
    return build_call(builder, marker, target->str, constraints->str, inputs);
}

/* Threads meet only at the very same address, and the back end copies no convergent code. */
void marker_build_join(LLVMBuilderRef builder, const struct marker *marker, GPtrArray *awaited)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    for (guint i = 0; i < awaited->len && inputs->len < MARKER_MOST_LIVE_OUTS; i++)
        if (has_a_register(awaited->pdata[i]))
            g_ptr_array_add(inputs, awaited->pdata[i]);
    ir_add_call_attribute(build_with_registers(builder, marker, inputs, 0), "convergent");
}

static void mark_end_with_live_outs(const struct marker *end, LLVMBasicBlockRef exit)
{
    g_autoptr(Builder) builder = ir_builder_before(ir_first_non_phi(exit));
    g_autoptr(GPtrArray) live_outs = ir_phis(exit);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    for (guint i = 0; i < live_outs->len && inputs->len < MARKER_MOST_LIVE_OUTS; i++) {
        LLVMValueRef input = as_register(builder, live_outs->pdata[i]);
        if (input)
            g_ptr_array_add(inputs, input);
    }
    mark_as_reader(build_with_registers(builder, end, inputs,
                                        inputs->len == live_outs->len ? MARKER_ALL_LIVE_OUTS : 0));
}

void marker_bound_loop(const struct loop *loop, enum marker_scheme scheme)
{
    struct marker end = {MARKER_REGION_END, scheme, loop->location, {0, 0}};
    mark_before(LLVMGetBasicBlockTerminator(loop->preheader), end, MARKER_REGION_BEGIN);
    g_autoptr(GArray) exits = loop_exits(loop);
    g_autoptr(GHashTable) marked = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < exits->len; i++) {
        LLVMBasicBlockRef target = g_array_index(exits, struct edge, i).to;
        if (!g_hash_table_add(marked, target))
            continue;
        if (scheme != SCHEME_SPMT)
            mark_end_with_live_outs(&end, target);
        else
            mark_before(ir_first_non_phi(target), end, MARKER_REGION_END);
    }
}

void marker_bound_call(LLVMValueRef call, LLVMMetadataRef location)
{
    struct marker marker = {.scheme = SCHEME_SPMT, .location = location};
    mark_before(call, marker, MARKER_REGION_BEGIN);
    mark_before(LLVMGetNextInstruction(call), marker, MARKER_REGION_END);
}
