#include "compiler-support/profile/keys.h"

#include <string.h>

enum { HASH_DIGITS = 16, LONGEST_INLINE_COPY = 64 };

static char *source_name(LLVMValueRef global)
{
    size_t length = 0;
    const char *name = LLVMGetValueName2(global, &length);
    return g_utf8_make_valid(name, (gssize)strcspn(name, "."));
}

/* `numbers` has the function's own values and blocks. Data is left out, as a string may hold the
 * date or the file's path. */
static void describe_operand(GString *text, LLVMValueRef operand, GHashTable *numbers)
{
    LLVMBool inexact = false;
    if (g_hash_table_contains(numbers, operand)) {
        g_string_append_printf(text, " %%%u",
                               GPOINTER_TO_UINT(g_hash_table_lookup(numbers, operand)));
    } else if (LLVMIsAConstantInt(operand) && LLVMGetIntTypeWidth(LLVMTypeOf(operand)) <= 64) {
        g_string_append_printf(text, " %lld", LLVMConstIntGetSExtValue(operand));
    } else if (LLVMIsAConstantFP(operand)) {
        g_string_append_printf(text, " %a", LLVMConstRealGetDouble(operand, &inexact));
    } else if (LLVMIsAGlobalValue(operand)) {
        g_autofree char *name = source_name(operand);
        g_string_append_printf(text, " @%s", name);
    } else {
        g_string_append(text, " _");
    }
}

static GString *describe_code(const struct function_key *key, GPtrArray *blocks)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(blocks);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    guint next = 0;
    for (unsigned i = 0; i < LLVMCountParams(key->function); i++)
        g_hash_table_insert(numbers, LLVMGetParam(key->function, i), GUINT_TO_POINTER(next++));
    for (guint i = 0; i < blocks->len; i++)
        g_hash_table_insert(numbers, LLVMBasicBlockAsValue(blocks->pdata[i]),
                            GUINT_TO_POINTER(next++));
    for (guint i = 0; i < instructions->len; i++)
        g_hash_table_insert(numbers, instructions->pdata[i], GUINT_TO_POINTER(next++));

    GString *text = g_string_new(key->name);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        g_string_append_printf(
            text, "\n%d %d %d %d", ir_opcode(instruction), LLVMGetTypeKind(LLVMTypeOf(instruction)),
            LLVMGetICmpPredicate(instruction), LLVMGetFCmpPredicate(instruction));
        /* A failed assertion passes its own line number. */
        LLVMValueRef after = LLVMGetNextInstruction(instruction);
        bool is_fatal = after && LLVMIsAUnreachableInst(after);
        for (int k = 0; !is_fatal && k < LLVMGetNumOperands(instruction); k++)
            describe_operand(text, LLVMGetOperand(instruction, k), numbers);
    }
    return text;
}

/* Static functions of several files may be alike in name and code; then their order counts. */
static char *unique_hash(GString *description, GHashTable *taken)
{
    for (;; g_string_append_c(description, '+')) {
        char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, description->str, -1);
        hash[HASH_DIGITS] = '\0';
        if (g_hash_table_add(taken, g_strdup(hash)))
            return hash;
        g_free(hash);
    }
}

static void clear_function_key(void *element)
{
    struct function_key *key = element;
    g_free(key->name);
    g_free(key->hash);
}

struct keys *keys_new(LLVMModuleRef module)
{
    struct keys *keys = g_new(struct keys, 1);
    *keys =
        (struct keys){g_array_new(false, false, sizeof(struct function_key)), g_ptr_array_new()};
    g_array_set_clear_func(keys->functions, clear_function_key);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) functions = ir_defined_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        g_autoptr(GPtrArray) blocks = ir_blocks(functions->pdata[i]);
        struct function_key key = {
            .function = functions->pdata[i],
            .name = source_name(functions->pdata[i]),
            .first_block = keys->blocks->len,
            .block_count = blocks->len,
        };
        g_autoptr(GString) description = describe_code(&key, blocks);
        key.hash = unique_hash(description, taken);
        g_array_append_val(keys->functions, key);
        g_ptr_array_extend(keys->blocks, blocks, NULL, NULL);
    }
    return keys;
}

void keys_free(struct keys *keys)
{
    g_array_unref(keys->functions);
    g_ptr_array_unref(keys->blocks);
    g_free(keys);
}

bool keys_is_access(LLVMValueRef instruction)
{
    return LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction) ||
           LLVMIsAMemIntrinsic(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAAtomicCmpXchgInst(instruction);
}

bool keys_is_tail_call(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) && LLVMIsTailCall(instruction) &&
           LLVMIsAReturnInst(LLVMGetNextInstruction(instruction));
}

bool keys_is_library_copy(LLVMValueRef instruction)
{
    if (!LLVMIsAMemIntrinsic(instruction))
        return false;
    LLVMValueRef size = LLVMGetOperand(instruction, 2);
    return !LLVMIsAConstantInt(size) || LLVMConstIntGetZExtValue(size) > LONGEST_INLINE_COPY;
}

GPtrArray *keys_calls(LLVMBasicBlockRef block)
{
    GPtrArray *calls = g_ptr_array_new(), *copies = g_ptr_array_new();
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
         instruction = LLVMGetNextInstruction(instruction)) {
        if (keys_is_library_copy(instruction))
            g_ptr_array_add(copies, instruction);
        else if (ir_is_call(instruction) && !keys_is_tail_call(instruction))
            g_ptr_array_add(calls, instruction);
    }
    g_ptr_array_extend_and_steal(calls, copies);
    return calls;
}
