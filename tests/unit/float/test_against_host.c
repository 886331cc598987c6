/* Seeded operands give the results and flags of the host's own IEEE 754 unit, in the four rounding
 * modes that it has, on the fast paths and off them. An argument sets the number of trials. */
#include "isa/float/float.h"
#include "tests/unit/unit.h"

#include <fenv.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum operation { ADD, SUBTRACT, MULTIPLY, DIVIDE, SQRT, FUSED, CONVERT, FROM_INTEGER, TO_INTEGER };

struct trial {
    enum operation operation;
    enum fp_format format;
    enum fp_integer type;
    unsigned rounding;
    uint64_t a, b, c;
};

struct outcome {
    uint64_t image;
    uint32_t flags;
};

static enum fp_format other(enum fp_format format)
{
    return format == FP_SINGLE ? FP_DOUBLE : FP_SINGLE;
}

/* Long runs of ones and zeros make ties and carries likely. */
static uint64_t random_bits(GRand *random)
{
    uint64_t bits = g_rand_int(random);
    bits = bits << 32 | g_rand_int(random);
    if (g_rand_boolean(random))
        bits = g_rand_boolean(random) ? 0 : UINT64_MAX;
    for (int runs = g_rand_int_range(random, 0, 3); runs > 0; runs--)
        bits ^= UINT64_MAX >> g_rand_int_range(random, 0, 64);
    return bits;
}

static uint64_t random_operand(GRand *random, enum fp_format format)
{
    int bias = fp_bias(format);
    const int centres[] = {0,         bias / 2,   bias,       bias,        bias + 31,
                           bias + 63, bias - 126, bias + 127, 2 * bias + 1};
    int spread = g_rand_boolean(random) ? 2 : fp_fraction_bits(format) + 4;
    int field = centres[g_rand_int_range(random, 0, G_N_ELEMENTS(centres))];
    field += g_rand_int_range(random, -spread, spread + 1);
    uint64_t sign = g_rand_boolean(random) ? fp_sign_bit(format) : 0;
    return sign | (uint64_t)CLAMP(field, 0, 2 * bias + 1) << fp_fraction_bits(format) |
           (random_bits(random) & (fp_least_normal(format) - 1));
}

static struct trial random_trial(GRand *random, enum operation operation)
{
    struct trial t = {.operation = operation};
    t.format = g_rand_int_range(random, FP_SINGLE, FP_DOUBLE + 1);
    t.type = g_rand_int_range(random, FP_INT32, FP_UINT64 + 1);
    t.rounding = g_rand_int_range(random, FP_NEAREST_EVEN, FP_UP + 1);
    t.a = operation == FROM_INTEGER ? random_bits(random) : random_operand(random, t.format);
    t.b = random_operand(random, t.format);
    t.c = random_operand(random, t.format);
    if (g_rand_int_range(random, 0, 4) == 0) /* nearly cancels the product */
        t.c = HOST_OPERATE(t.format, t.a, *, t.b) ^ fp_sign_bit(t.format) ^ (t.c & 1);
    if (fp_is_nan(t.format, t.c)) /* hosts differ on zero times infinity plus a NaN */
        t.c = 0;
    return t;
}

static uint64_t simulate(const struct trial *t, struct fp_env env)
{
    uint64_t a = fp_image(t->format, t->a);
    uint64_t b = fp_image(t->format, t->b);
    switch (t->operation) {
    case ADD:
        return fp_add(t->format, a, b, env);
    case SUBTRACT:
        return fp_subtract(t->format, a, b, env);
    case MULTIPLY:
        return fp_multiply(t->format, a, b, env);
    case DIVIDE:
        return fp_divide(t->format, a, b, env);
    case SQRT:
        return fp_sqrt(t->format, a, env);
    case FUSED:
        return fp_fused(t->format, a, b, fp_image(t->format, t->c), false, false, env);
    case CONVERT:
        return fp_convert(other(t->format), t->format, a, env);
    case FROM_INTEGER:
        return fp_from_integer(t->format, t->type, t->a, env);
    default:
        return fp_to_integer(t->format, t->type, a, env);
    }
}

/* A long double holds every 64-bit integer on the hosts that have __int128. */
static uint64_t native_from_integer(const volatile struct trial *t)
{
    const long double values[] = {(int32_t)t->a, (uint32_t)t->a, (int64_t)t->a, t->a};
    volatile long double value = values[t->type];
    if (value == 0)
        return 0;
    return t->format == FP_SINGLE ? host_single_bits((float)value)
                                  : host_double_bits((double)value);
}

/* Volatile operands keep the arithmetic between the calls that set and read the environment. */
static uint64_t native(const volatile struct trial *t)
{
    bool single = t->format == FP_SINGLE;
    switch (t->operation) {
    case ADD:
        return HOST_OPERATE(t->format, t->a, +, t->b);
    case SUBTRACT:
        return HOST_OPERATE(t->format, t->a, -, t->b);
    case MULTIPLY:
        return HOST_OPERATE(t->format, t->a, *, t->b);
    case DIVIDE:
        return HOST_OPERATE(t->format, t->a, /, t->b);
    case SQRT:
        return single ? host_single_bits(sqrtf(host_single(t->a)))
                      : host_double_bits(sqrt(host_double(t->a)));
    case FUSED:
        if (single)
            return host_single_bits(fmaf(host_single(t->a), host_single(t->b), host_single(t->c)));
        return host_double_bits(fma(host_double(t->a), host_double(t->b), host_double(t->c)));
    case CONVERT:
        return single ? host_double_bits(host_single(t->a))
                      : host_single_bits((float)host_double(t->a));
    case FROM_INTEGER:
        return native_from_integer(t);
    default:
        return host_double_bits(nearbyint(single ? host_single(t->a) : host_double(t->a)));
    }
}

/* The specification's table of conversions, applied to the operand as the host rounded it. */
static struct outcome saturate(const struct trial *t, double rounded)
{
    const double least[] = {-0x1p31, 0, -0x1p63, 0};
    const double beyond[] = {0x1p31, 0x1p32, 0x1p63, 0x1p64};
    const uint64_t greatest[] = {INT32_MAX, UINT64_MAX, INT64_MAX, UINT64_MAX};
    if (isnan(rounded) || rounded >= beyond[t->type])
        return (struct outcome){greatest[t->type], FP_INVALID};
    if (rounded < least[t->type])
        return (struct outcome){(int64_t)least[t->type], FP_INVALID};
    int64_t value = (int64_t)(__int128)rounded;
    return (struct outcome){t->type == FP_UINT32 ? (int32_t)value : value,
                            rounded != host_value(t->format, t->a) ? FP_INEXACT : 0};
}

static struct outcome ask_host(const struct trial *t)
{
    const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    const int exceptions[] = {FE_INEXACT, FE_UNDERFLOW, FE_OVERFLOW, FE_DIVBYZERO, FE_INVALID};
    fesetround(modes[t->rounding]);
    feclearexcept(FE_ALL_EXCEPT);
    volatile uint64_t bits = native(t);
    uint32_t flags = 0;
    for (unsigned bit = 0; bit < G_N_ELEMENTS(exceptions); bit++)
        flags |= (fetestexcept(exceptions[bit]) != 0) << bit;
    fesetround(FE_TONEAREST);

    if (t->operation == TO_INTEGER)
        return saturate(t, host_double(bits));
    enum fp_format format = t->operation == CONVERT ? other(t->format) : t->format;
    if (fp_is_nan(format, bits))
        bits = fp_canonical_nan(format);
    return (struct outcome){fp_image(format, bits), flags};
}

/* Hosts that judge tininess before rounding also flag some results of the least normal size. */
static uint32_t flags_to_ignore(uint64_t image)
{
#ifdef __x86_64__
    (void)image;
    return 0;
#else
    bool least_normal = fp_magnitude(FP_DOUBLE, image) == fp_least_normal(FP_DOUBLE) ||
                        fp_magnitude(FP_SINGLE, image) == fp_least_normal(FP_SINGLE);
    return least_normal ? FP_UNDERFLOW : 0;
#endif
}

static void check(const struct trial *t)
{
    struct outcome expected = ask_host(t);
    for (uint32_t before = 0; before <= FP_INEXACT; before++) {
        uint32_t flags = before;
        uint64_t image = simulate(t, (struct fp_env){t->rounding, &flags});
        uint32_t wrong_flags = (flags ^ (expected.flags | before)) & ~flags_to_ignore(image);
        if (image != expected.image || wrong_flags)
            fail_msg("operation %d, format %d, type %d, mode %u on %" PRIx64 " %" PRIx64 " %" PRIx64
                     ": %" PRIx64 " with flags %x, expected %" PRIx64 " with %x",
                     t->operation, t->format, t->type, t->rounding, t->a, t->b, t->c, image, flags,
                     expected.image, expected.flags | before);
    }
}

static void results_and_flags_match_the_host(void **state)
{
    const long *trials = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(754);
    for (long i = 0; i < *trials; i++) {
        struct trial t = random_trial(random, i % (TO_INTEGER + 1));
        check(&t);
    }
}

int main(int argc, char **argv)
{
    long trials = argc > 1 ? strtol(argv[1], NULL, 10) : 1000000;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(results_and_flags_match_the_host, &trials),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
