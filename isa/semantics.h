/* The meaning of each row of instructions.def, as an inline function named meaning_NAME. They are
 * pure: the includer supplies registers and memory. */
#pragma once

#include "isa/float/float.h"
#include "isa/instruction.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define MAYBE_UNUSED __attribute__((unused))

ALWAYS_INLINE int64_t word(uint64_t value)
{
    return (int32_t)value;
}

ALWAYS_INLINE uint64_t high_product(__int128 a, __int128 b)
{
    return (unsigned __int128)a * (unsigned __int128)b >> 64;
}

ALWAYS_INLINE uint64_t unsigned_quotient(uint64_t a, uint64_t b)
{
    return b ? a / b : UINT64_MAX;
}

ALWAYS_INLINE uint64_t unsigned_remainder(uint64_t a, uint64_t b)
{
    return b ? a % b : a;
}

/* Division by -1 is apart because the host traps when it overflows. */
ALWAYS_INLINE uint64_t signed_quotient(int64_t a, int64_t b)
{
    if (b == -1)
        return -(uint64_t)a;
    return b ? a / b : -1;
}

ALWAYS_INLINE uint64_t signed_remainder(int64_t a, int64_t b)
{
    if (b == -1)
        return 0;
    return b ? a % b : a;
}

#define MEANING(name, expression, ...)                                                             \
    ALWAYS_INLINE uint64_t meaning_##name(__VA_ARGS__)                                             \
    {                                                                                              \
        return (expression);                                                                       \
    }
#define ROW(...)
#define COMPUTE(name, mnemonic, bits, operands, unit, expression)                                  \
    MEANING(name, expression, uint64_t a, uint64_t b MAYBE_UNUSED)
#define IMMEDIATE COMPUTE
#define BRANCH COMPUTE
#define UPPER(name, mnemonic, bits, operands, unit, expression)                                    \
    MEANING(name, expression, uint64_t pc MAYBE_UNUSED, uint64_t b)
#define FLOAT(name, mnemonic, bits, operands, unit, expression)                                    \
    MEANING(name, expression, uint64_t a, uint64_t b MAYBE_UNUSED, uint64_t c MAYBE_UNUSED,        \
            struct fp_env env)
#define LOAD(name, mnemonic, bits, operands, unit, size, expression)                               \
    MEANING(name, expression, uint64_t m)
#define ATOMIC(name, mnemonic, bits, operands, unit, size, expression)                             \
    MEANING(name, expression, uint64_t m MAYBE_UNUSED, uint64_t b)
#include "isa/instructions.def"
#undef MEANING

/* The result of an instruction that depends only on its address and on the values `a` and `b` of
 * rs1 and rs2. False for any other. */
static inline bool meaning_evaluate(const struct instruction *instruction, uint64_t pc, uint64_t a,
                                    uint64_t b, uint64_t *result)
{
#define EVALUATE(name, first, second)                                                              \
    case OP_##name:                                                                                \
        *result = meaning_##name(first, second);                                                   \
        return true;
    switch (instruction->opcode) {
#define ROW(...)
#define COMPUTE(name, ...) EVALUATE(name, a, b)
#define IMMEDIATE(name, ...) EVALUATE(name, a, instruction->immediate)
#define UPPER(name, ...) EVALUATE(name, pc, instruction->immediate)
#include "isa/instructions.def"
    default:
        return false;
    }
#undef EVALUATE
}
