#include "compiler-support/spice/runtime.h"

#include "compiler-support/error.h"
#include "compiler-support/runtime/bitcode.h"
#include "compiler-support/runtime/layout.h"
#include "compiler-support/spice/spice.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

/* No C name holds a dot, so the run-time's names cannot meet the program's. */
#define PREFIX "spmt."

static const char *const longjmp_names[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"};

static LLVMValueRef find_function(LLVMModuleRef module, const char *name)
{
    g_autofree char *full_name = g_strconcat(PREFIX, name, NULL);
    return LLVMGetNamedFunction(module, full_name);
}

LLVMValueRef runtime_call(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments,
                          unsigned count)
{
    LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
    return ir_call(builder, find_function(LLVMGetGlobalParent(caller), name), arguments, count);
}

LLVMValueRef runtime_add_storage(LLVMModuleRef module, const char *name, uint64_t bytes)
{
    g_autofree char *full_name = g_strconcat(PREFIX, name, NULL);
    LLVMTypeRef type = LLVMArrayType2(LLVMInt8TypeInContext(LLVMGetModuleContext(module)), bytes);
    LLVMValueRef storage = LLVMAddGlobal(module, type, full_name);
    LLVMSetInitializer(storage, LLVMConstNull(type));
    LLVMSetLinkage(storage, LLVMInternalLinkage);
    LLVMSetAlignment(storage, SPICE_LINE);
    return storage;
}

/* The functions and variables that a module defines. */
static GPtrArray *definitions(LLVMModuleRef module)
{
    GPtrArray *found = g_ptr_array_new();
    for (LLVMValueRef value = LLVMGetFirstFunction(module); value;
         value = LLVMGetNextFunction(value))
        if (!LLVMIsDeclaration(value))
            g_ptr_array_add(found, value);
    for (LLVMValueRef value = LLVMGetFirstGlobal(module); value; value = LLVMGetNextGlobal(value))
        if (!LLVMIsDeclaration(value))
            g_ptr_array_add(found, value);
    return found;
}

static LLVMModuleRef load_runtime(LLVMContextRef context, unsigned threads)
{
    LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(
        runtime_bitcode, runtime_bitcode_end - runtime_bitcode, "runtime", false);
    LLVMModuleRef runtime = NULL;
    LLVMParseBitcodeInContext2(context, bitcode, &runtime);
    LLVMDisposeMemoryBuffer(bitcode);
    bridge_drop_module_flags(runtime);

    g_autoptr(GPtrArray) defined = definitions(runtime);
    for (guint i = 0; i < defined->len; i++) {
        size_t length = 0;
        const char *name = LLVMGetValueName2(defined->pdata[i], &length);
        if (g_str_has_prefix(name, "spmt_"))
            name += strlen("spmt_");
        g_autofree char *full_name = g_strconcat(PREFIX, name, NULL);
        LLVMSetValueName2(defined->pdata[i], full_name, strlen(full_name));
    }
    LLVMReplaceAllUsesWith(
        LLVMGetNamedGlobal(runtime, "spmt_stacks"),
        runtime_add_storage(runtime, "stacks", (uint64_t)(threads - 1) << SPICE_STACK_SHIFT));
    return runtime;
}

bool runtime_link(LLVMModuleRef module, unsigned threads, GError **error)
{
    if (LLVMLinkModules2(module, load_runtime(LLVMGetModuleContext(module), threads)))
        return COMPILER_FAIL(error, "the program cannot be linked with the run-time");

    g_autoptr(GPtrArray) defined = definitions(module);
    for (guint i = 0; i < defined->len; i++) {
        size_t length = 0;
        if (g_str_has_prefix(LLVMGetValueName2(defined->pdata[i], &length), PREFIX))
            LLVMSetLinkage(defined->pdata[i], LLVMInternalLinkage);
    }
    return true;
}

bool spice_link_runtime(LLVMModuleRef module, const struct spice_settings *settings, GError **error)
{
    LLVMValueRef stand_in = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(longjmp_names); i++) {
        LLVMValueRef jump = LLVMGetNamedFunction(module, longjmp_names[i]);
        if (!jump || !LLVMIsDeclaration(jump))
            continue;
        if (!stand_in)
            stand_in = LLVMAddFunction(module, PREFIX "longjmp", LLVMGlobalGetValueType(jump));
        LLVMReplaceAllUsesWith(jump, stand_in);
    }
    return runtime_link(module, settings->threads, error);
}
