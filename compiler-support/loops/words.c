#include "compiler-support/loops/words.h"

static unsigned bits_of(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(type);
    case LLVMHalfTypeKind:
    case LLVMBFloatTypeKind:
        return 16;
    case LLVMFloatTypeKind:
        return 32;
    case LLVMDoubleTypeKind:
    case LLVMPointerTypeKind:
        return 64;
    case LLVMFP128TypeKind:
        return 128;
    case LLVMVectorTypeKind:
        if (LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMPointerTypeKind)
            return 0;
        return LLVMGetVectorSize(type) * bits_of(LLVMGetElementType(type));
    default:
        return 0;
    }
}

unsigned words_needed(LLVMTypeRef type)
{
    return (bits_of(type) + 63) / 64;
}

LLVMTypeRef words_type(LLVMValueRef in_same_context)
{
    return LLVMInt64TypeInContext(ir_context(in_same_context));
}

LLVMValueRef words_constant(LLVMValueRef in_same_context, uint64_t number)
{
    return LLVMConstInt(words_type(in_same_context), number, false);
}

LLVMValueRef words_address(LLVMBuilderRef builder, LLVMValueRef array, unsigned word)
{
    LLVMValueRef index = words_constant(array, word);
    return LLVMBuildGEP2(builder, words_type(array), array, &index, 1, "");
}

LLVMValueRef words_allocate(LLVMBuilderRef builder, unsigned count)
{
    LLVMValueRef block = LLVMBasicBlockAsValue(LLVMGetInsertBlock(builder));
    LLVMValueRef array = LLVMBuildAlloca(builder, LLVMArrayType2(words_type(block), count), "");
    for (unsigned word = 0; word < count; word++)
        LLVMBuildStore(builder, words_constant(array, 0), words_address(builder, array, word));
    return array;
}

static LLVMTypeRef integer_like(LLVMTypeRef type, unsigned bits)
{
    return LLVMIntTypeInContext(LLVMGetTypeContext(type), bits);
}

/* Sign extension is free for the 32-bit values that RISC-V keeps in registers. */
static LLVMValueRef widen(LLVMBuilderRef builder, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeRef same_size = integer_like(type, bits_of(type));
    value = LLVMBuildFreeze(builder, value, "");
    value = LLVMGetTypeKind(type) == LLVMPointerTypeKind
                ? LLVMBuildPtrToInt(builder, value, same_size, "")
                : LLVMBuildBitCast(builder, value, same_size, "");
    return LLVMBuildSExt(builder, value, integer_like(type, 64 * words_needed(type)), "");
}

LLVMValueRef words_first(LLVMBuilderRef builder, LLVMValueRef value)
{
    return LLVMBuildTrunc(builder, widen(builder, value), words_type(value), "");
}

LLVMValueRef words_compare(LLVMBuilderRef builder, LLVMIntPredicate predicate, LLVMValueRef a,
                           LLVMValueRef b)
{
    LLVMValueRef first = words_first(builder, a);
    return LLVMBuildICmp(builder, predicate, first, words_first(builder, b), "");
}

void words_store(LLVMBuilderRef builder, LLVMValueRef array, unsigned word, LLVMValueRef value)
{
    LLVMValueRef wide = widen(builder, value);
    LLVMSetAlignment(LLVMBuildStore(builder, wide, words_address(builder, array, word)), 8);
}

LLVMValueRef words_load(LLVMBuilderRef builder, LLVMValueRef array, unsigned word, LLVMTypeRef type)
{
    LLVMValueRef wide = LLVMBuildLoad2(builder, integer_like(type, 64 * words_needed(type)),
                                       words_address(builder, array, word), "");
    LLVMSetAlignment(wide, 8);
    LLVMValueRef bits = LLVMBuildTrunc(builder, wide, integer_like(type, bits_of(type)), "");
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? LLVMBuildIntToPtr(builder, bits, type, "")
                                                        : LLVMBuildBitCast(builder, bits, type, "");
}

LLVMValueRef emit_input(const struct emitter *emitter, LLVMValueRef invariant)
{
    if (!emitter->inputs->values || (!LLVMIsAArgument(invariant) && !LLVMIsAInstruction(invariant)))
        return invariant;
    struct inputs *inputs = emitter->inputs;
    unsigned word = inputs->first_word;
    for (guint i = 0; i < inputs->values->len && inputs->values->pdata[i] != invariant; i++)
        word += words_needed(LLVMTypeOf(inputs->values->pdata[i]));
    if (word == inputs->end_word) {
        g_ptr_array_add(inputs->values, invariant);
        inputs->end_word += words_needed(LLVMTypeOf(invariant));
    }
    return words_load(emitter->builder, LLVMGetParam(emitter->function, 0), word,
                      LLVMTypeOf(invariant));
}

LLVMValueRef emit_expression(const struct emitter *emitter, LLVMValueRef value, GHashTable *known)
{
    LLVMValueRef copy = g_hash_table_lookup(known, value);
    if (copy)
        return copy;
    if (!loop_defines(emitter->inputs->loop, value))
        return emit_input(emitter, value);
    copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        LLVMSetOperand(copy, i, emit_expression(emitter, LLVMGetOperand(value, i), known));
    bridge_drop_poison_flags(copy);
    LLVMInsertIntoBuilder(emitter->builder, copy);
    g_hash_table_insert(known, value, copy);
    return copy;
}

void inputs_store(const struct inputs *inputs, LLVMBuilderRef builder, LLVMValueRef array)
{
    unsigned word = inputs->first_word;
    for (guint i = 0; i < inputs->values->len; i++) {
        words_store(builder, array, word, inputs->values->pdata[i]);
        word += words_needed(LLVMTypeOf(inputs->values->pdata[i]));
    }
}
