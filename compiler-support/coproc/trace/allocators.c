#include "compiler-support/coproc/trace/allocators.h"

#include "isa/extraction.h"

enum { NO = NO_ARGUMENT };

static const struct allocator allocators[] = {
    {"malloc", 0, NO, NO, NO},   {"calloc", 1, 0, NO, NO},
    {"realloc", 1, NO, 0, NO},   {"reallocarray", 2, 1, 0, NO},
    {"valloc", 0, NO, NO, NO},   {"aligned_alloc", 1, NO, NO, NO},
    {"memalign", 1, NO, NO, NO}, {"posix_memalign", 2, NO, NO, 0},
    {"mmap", 1, NO, NO, NO},     {"mmap64", 1, NO, NO, NO},
    {"_Znwm", 0, NO, NO, NO},    {"_Znam", 0, NO, NO, NO},
    {"free", NO, NO, 0, NO},     {"munmap", NO, NO, 0, NO},
    {"_ZdlPv", NO, NO, 0, NO},   {"_ZdaPv", NO, NO, 0, NO},
    {"_ZdlPvm", NO, NO, 0, NO},  {"_ZdaPvm", NO, NO, 0, NO},
};

static bool has_argument(LLVMValueRef call, int argument, LLVMTypeKind kind)
{
    return argument == NO_ARGUMENT ||
           ((unsigned)argument < LLVMGetNumArgOperands(call) &&
            LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, argument))) == kind);
}

/* A program may declare something else under one of the names. */
static bool fits(const struct allocator *allocator, LLVMValueRef call)
{
    LLVMTypeKind result = LLVMGetTypeKind(LLVMTypeOf(call));
    return has_argument(call, allocator->bytes, LLVMIntegerTypeKind) &&
           has_argument(call, allocator->count, LLVMIntegerTypeKind) &&
           has_argument(call, allocator->freed, LLVMPointerTypeKind) &&
           has_argument(call, allocator->result, LLVMPointerTypeKind) &&
           (allocator->bytes == NO_ARGUMENT ||
            result ==
                (allocator->result == NO_ARGUMENT ? LLVMPointerTypeKind : LLVMIntegerTypeKind));
}

const struct allocator *allocator_called(LLVMValueRef instruction)
{
    if (!ir_is_call(instruction))
        return NULL;
    size_t length = 0;
    const char *name = LLVMGetValueName2(LLVMGetCalledValue(instruction), &length);
    for (size_t i = 0; length && i < G_N_ELEMENTS(allocators); i++)
        if (g_str_equal(name, allocators[i].name) && fits(&allocators[i], instruction))
            return &allocators[i];
    return NULL;
}

static unsigned flags_of(GHashTable *wrappers, LLVMValueRef function)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(wrappers, function));
}

static bool is_returned(LLVMValueRef value, GHashTable *seen)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        bool passes_on =
            LLVMIsAPHINode(user) || LLVMIsASelectInst(user) || LLVMIsAGetElementPtrInst(user);
        if (LLVMIsAReturnInst(user) ||
            (passes_on && g_hash_table_add(seen, user) && is_returned(user, seen)))
            return true;
    }
    return false;
}

static bool passes_an_argument(LLVMValueRef call)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef operand = LLVMGetOperand(call, i);
        if (LLVMGetTypeKind(LLVMTypeOf(operand)) == LLVMPointerTypeKind &&
            LLVMIsAArgument(bridge_strip_constant_offsets(operand)))
            return true;
    }
    return false;
}

/* A function that makes other blocks too, such as a decoder that returns its image, is no wrapper:
 * they would all fall into one set. */
static unsigned wrapping(LLVMValueRef function, GHashTable *wrappers)
{
    g_autoptr(GPtrArray) blocks = ir_blocks(function);
    g_autoptr(GPtrArray) instructions = ir_instructions(blocks);
    unsigned does = 0, does_otherwise = 0;
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef call = instructions->pdata[i];
        if (!ir_is_call(call))
            continue;
        const struct allocator *allocator = allocator_called(call);
        unsigned callee = flags_of(wrappers, LLVMGetCalledValue(call));
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        if (allocator ? allocator->bytes != NO_ARGUMENT : callee & SITE_WRAPS_ALLOCATE)
            *(is_returned(call, seen) ? &does : &does_otherwise) |= SITE_WRAPS_ALLOCATE;
        if (allocator ? allocator->freed != NO_ARGUMENT : callee & SITE_WRAPS_FREE)
            *(passes_an_argument(call) ? &does : &does_otherwise) |= SITE_WRAPS_FREE;
    }
    return does & ~does_otherwise;
}

GHashTable *allocators_find_wrappers(GPtrArray *functions)
{
    enum { DEEPEST_WRAPPER = 4 };
    GHashTable *wrappers = g_hash_table_new(NULL, NULL);
    for (unsigned round = 0; round < DEEPEST_WRAPPER; round++)
        for (guint i = 0; i < functions->len; i++)
            g_hash_table_insert(wrappers, functions->pdata[i],
                                GUINT_TO_POINTER(wrapping(functions->pdata[i], wrappers)));
    return wrappers;
}
