/* An interval holds a value modulo 2 to the power of its width. An index of 32 bits or more that
 * wraps round is thrown so far that the hardware's own bound catches it, so its wrapping needs no
 * test unless a clamp or a large divisor could bring it back. */
#include "compiler-support/coproc/ranges.h"

#include "compiler-support/coproc/checks.h"
#include "compiler-support/loops/words.h"

enum { WIDEST_TABLE = 4096, WIDE_BITS = 32, SMALL_DIVISOR = 256 };

#define FAR INT64_C(0xffffffff)

static LLVMValueRef number(const struct ranges *ranges, int64_t value)
{
    return words_constant(ranges->scalars->thread->code, value);
}

struct interval interval_constant(const struct ranges *ranges, int64_t least, int64_t greatest)
{
    return (struct interval){number(ranges, least), number(ranges, greatest), 0};
}

struct offsets interval_offsets(struct interval interval)
{
    if (!LLVMIsAConstantInt(interval.least) || !LLVMIsAConstantInt(interval.greatest))
        return (struct offsets){0, 0};
    return (struct offsets){LLVMConstIntGetSExtValue(interval.least),
                            (int64_t)(LLVMConstIntGetZExtValue(interval.greatest) + 1)};
}

static LLVMValueRef pick(const struct ranges *ranges, LLVMIntPredicate predicate, LLVMValueRef a,
                         LLVMValueRef b)
{
    LLVMBuilderRef builder = ranges->scalars->builder;
    return a == b ? a
                  : LLVMBuildSelect(builder, LLVMBuildICmp(builder, predicate, a, b, ""), a, b, "");
}

LLVMValueRef ranges_min(const struct ranges *ranges, LLVMValueRef a, LLVMValueRef b)
{
    return pick(ranges, LLVMIntSLT, a, b);
}

LLVMValueRef ranges_max(const struct ranges *ranges, LLVMValueRef a, LLVMValueRef b)
{
    return pick(ranges, LLVMIntSGT, a, b);
}

static bool is_point(struct interval interval)
{
    return interval.least == interval.greatest;
}

/* For an operation that does not fall as either operand grows. */
static struct interval apply(const struct ranges *ranges, LLVMOpcode opcode, struct interval a,
                             struct interval b)
{
    LLVMBuilderRef builder = ranges->scalars->builder;
    LLVMValueRef least = LLVMBuildBinOp(builder, opcode, a.least, b.least, "");
    return (struct interval){least,
                             is_point(a) && is_point(b)
                                 ? least
                                 : LLVMBuildBinOp(builder, opcode, a.greatest, b.greatest, ""),
                             a.doubts | b.doubts};
}

static struct interval pick_ends(const struct ranges *ranges, LLVMIntPredicate predicate,
                                 struct interval a, struct interval b)
{
    LLVMValueRef least = pick(ranges, predicate, a.least, b.least);
    return (struct interval){
        least, is_point(a) && is_point(b) ? least : pick(ranges, predicate, a.greatest, b.greatest),
        a.doubts | b.doubts};
}

struct interval interval_add(const struct ranges *ranges, struct interval a, struct interval b)
{
    return apply(ranges, LLVMAdd, a, b);
}

struct interval interval_join(const struct ranges *ranges, struct interval a, struct interval b)
{
    return (struct interval){ranges_min(ranges, a.least, b.least),
                             ranges_max(ranges, a.greatest, b.greatest), a.doubts | b.doubts};
}

static struct interval point(LLVMValueRef value, unsigned doubts)
{
    return (struct interval){value, value, doubts};
}

static struct interval multiply(const struct ranges *ranges, struct interval a, struct interval b)
{
    if (!is_point(a))
        return interval_join(ranges, multiply(ranges, point(a.least, a.doubts), b),
                             multiply(ranges, point(a.greatest, a.doubts), b));
    struct interval ends = apply(ranges, LLVMMul, a, b);
    struct interval swapped = {ends.greatest, ends.least, ends.doubts};
    if (LLVMIsAConstantInt(a.least))
        return LLVMConstIntGetSExtValue(a.least) < 0 ? swapped : ends;
    return interval_join(ranges, ends, swapped);
}

static struct interval evaluate(struct ranges *ranges, const struct expression *expression);

static LLVMValueRef extend(const struct ranges *ranges, LLVMValueRef value, unsigned bits,
                           bool is_signed)
{
    LLVMBuilderRef builder = ranges->scalars->builder;
    LLVMTypeRef type = LLVMIntTypeInContext(ir_context(value), MIN(bits, 64));
    return LLVMBuildIntCast2(builder, LLVMBuildTrunc(builder, value, type, ""), words_type(value),
                             is_signed, "");
}

/* The expression as a signed or an unsigned number. */
static struct interval interpret(struct ranges *ranges, const struct expression *expression,
                                 bool is_signed, bool is_strict)
{
    LLVMBuilderRef builder = ranges->scalars->builder;
    struct interval raw = evaluate(ranges, expression);
    unsigned bits = evolution_term(ranges->evolution, expression).bits;
    if (is_point(raw) && (bits < 64 || is_signed))
        return point(extend(ranges, raw.least, bits, is_signed), raw.doubts);
    bool keeps_sign = is_signed || bits >= WIDE_BITS;
    if (raw.doubts & DOUBT_OPEN)
        return interval_join(ranges, point(extend(ranges, raw.least, bits, keeps_sign), raw.doubts),
                             point(extend(ranges, raw.greatest, bits, keeps_sign), raw.doubts));
    if ((bits >= WIDE_BITS && !is_strict) || (bits >= 64 && is_signed))
        return raw;
    int64_t top = bits < 64 ? (int64_t)(UINT64_MAX >> (64 - bits + is_signed)) : INT64_MAX;
    struct interval all = interval_constant(ranges, is_signed ? -top - 1 : 0, top);
    LLVMValueRef fits =
        LLVMBuildAnd(builder, LLVMBuildICmp(builder, LLVMIntSGE, raw.least, all.least, ""),
                     LLVMBuildICmp(builder, LLVMIntSLE, raw.greatest, all.greatest, ""), "");
    return (struct interval){LLVMBuildSelect(builder, fits, raw.least, all.least, ""),
                             LLVMBuildSelect(builder, fits, raw.greatest, all.greatest, ""),
                             raw.doubts};
}

static struct interval signed_value(struct ranges *ranges, LLVMValueRef value)
{
    return interpret(ranges, evolution_of(ranges->evolution, value), true, false);
}

static struct interval unknown(const struct ranges *ranges)
{
    return point(number(ranges, 0), DOUBT_OPEN);
}

/* A count that is below 0 belongs to a loop that is not entered. */
static struct interval repeats_of(struct ranges *ranges, LLVMBasicBlockRef header)
{
    bool is_exact = false;
    const struct expression *repeats =
        evolution_repeats(thread_analysis(ranges->scalars->thread), header, &is_exact);
    if (!repeats)
        return unknown(ranges);
    is_exact &= evolution_term(ranges->evolution, repeats).bits >= WIDE_BITS;
    struct interval count = interpret(ranges, repeats, is_exact, !is_exact);
    LLVMValueRef most = ranges_max(ranges, count.greatest, number(ranges, 0));
    return (struct interval){number(ranges, 0), ranges_min(ranges, most, number(ranges, FAR / 2)),
                             count.doubts};
}

static struct interval recurrence(struct ranges *ranges, struct term term)
{
    struct interval start = evaluate(ranges, term.operands[0]);
    if (term.count > 2)
        return interval_add(ranges, start, unknown(ranges));
    struct interval step = interpret(ranges, term.operands[1], true, false);
    return interval_add(ranges, start, multiply(ranges, step, repeats_of(ranges, term.header)));
}

static struct interval quotient(struct ranges *ranges, struct term term)
{
    struct interval divisor = interpret(ranges, term.operands[1], false, true);
    struct offsets constant = interval_offsets(divisor);
    if (constant.least > FAR) /* the top of a whole word, whose wrapping no interval shows */
        return unknown(ranges);
    struct interval dividend =
        interpret(ranges, term.operands[0], false,
                  offsets_are_empty(constant) || constant.end > SMALL_DIVISOR + 1);
    struct interval one = interval_constant(ranges, 1, 1), zero = interval_constant(ranges, 0, 0);
    divisor = pick_ends(ranges, LLVMIntSGT, divisor, one);
    if (!is_point(dividend))
        dividend = pick_ends(ranges, LLVMIntSGT, dividend, zero);
    return apply(ranges, LLVMUDiv, dividend,
                 (struct interval){divisor.greatest, divisor.least, divisor.doubts});
}

/* A bound that is known caps one that is not. */
static struct interval extreme(struct ranges *ranges, struct term term)
{
    bool is_signed = term.kind == TERM_SIGNED_MAX || term.kind == TERM_SIGNED_MIN;
    bool is_least = term.kind == TERM_SIGNED_MIN || term.kind == TERM_UNSIGNED_MIN;
    struct interval result = {0};
    for (unsigned i = 0; i < term.count; i++) {
        struct interval next =
            interpret(ranges, term.operands[i], is_signed, is_signed || is_least);
        if (i && !is_signed && is_least && (result.doubts ^ next.doubts) & DOUBT_OPEN) {
            result = result.doubts & DOUBT_OPEN ? next : result;
            result.least = number(ranges, 0);
        } else {
            result = i ? pick_ends(ranges, is_least ? LLVMIntSLT : LLVMIntSGT, result, next) : next;
        }
    }
    return result;
}

/* Whether `value` is `phi` with something added. */
static bool advances(LLVMValueRef value, LLVMValueRef phi, bool has_added, GHashTable *seen)
{
    LLVMOpcode opcode = ir_opcode(value);
    if (value == phi)
        return has_added;
    has_added |= opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMGetElementPtr;
    if ((opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMGetElementPtr &&
         opcode != LLVMPHI && opcode != LLVMSelect && opcode != LLVMTrunc && opcode != LLVMSExt &&
         opcode != LLVMZExt) ||
        !g_hash_table_add(seen, (char *)value + has_added))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (advances(LLVMGetOperand(value, i), phi, has_added, seen))
            return true;
    return false;
}

/* What comes round a loop is not followed. */
static struct interval choice(struct ranges *ranges, LLVMValueRef phi)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(phi);
    struct interval result = {0};
    unsigned doubts = 0;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        if (analysis_dominates(thread_analysis(ranges->scalars->thread), block,
                               LLVMGetIncomingBlock(phi, i))) {
            g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
            doubts |= DOUBT_OPEN;
            doubts |=
                block == ranges->outermost && advances(value, phi, false, seen) ? DOUBT_CURSOR : 0;
        } else if (!LLVMIsUndef(value)) {
            struct interval next = signed_value(ranges, value);
            result = result.least ? interval_join(ranges, result, next) : next;
        }
    }
    result = result.least ? result : unknown(ranges);
    result.doubts |= doubts;
    return result;
}

static struct interval unless(const struct ranges *ranges, LLVMValueRef is_certain,
                              struct interval certain, struct interval otherwise)
{
    LLVMBuilderRef builder = ranges->scalars->builder;
    return (struct interval){
        LLVMBuildSelect(builder, is_certain, certain.least, otherwise.least, ""),
        LLVMBuildSelect(builder, is_certain, certain.greatest, otherwise.greatest, ""),
        otherwise.doubts};
}

/* An arm that no trip of this launch takes, such as a clamp to the far edge, adds nothing. */
static struct interval selection(struct ranges *ranges, LLVMValueRef select)
{
    struct interval arms[] = {signed_value(ranges, LLVMGetOperand(select, 1)),
                              signed_value(ranges, LLVMGetOperand(select, 2))};
    struct interval both = interval_join(ranges, arms[0], arms[1]);
    LLVMValueRef test = LLVMGetOperand(select, 0);
    if (!offsets_are_empty(interval_offsets(both)))
        return both;
    if (scalars_know(ranges->scalars, test))
        return unless(ranges, scalars_value(ranges->scalars, test), arms[0],
                      (struct interval){arms[1].least, arms[1].greatest, both.doubts});
    LLVMIntPredicate predicate = LLVMIsAICmpInst(test) ? LLVMGetICmpPredicate(test) : LLVMIntEQ;
    if (predicate < LLVMIntUGT ||
        LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(test, 0))) != LLVMIntegerTypeKind)
        return both;
    struct interval sides[2];
    for (unsigned i = 0; i < 2; i++)
        sides[i] = interpret(ranges, evolution_of(ranges->evolution, LLVMGetOperand(test, i)),
                             predicate >= LLVMIntSGT, true);
    if (sides[0].doubts || sides[1].doubts)
        return both;
    LLVMBuilderRef builder = ranges->scalars->builder;
    LLVMValueRef low = LLVMBuildICmp(builder, predicate, sides[0].least, sides[1].greatest, "");
    LLVMValueRef high = LLVMBuildICmp(builder, predicate, sides[0].greatest, sides[1].least, "");
    return unless(ranges, LLVMBuildAnd(builder, low, high, ""), arms[0],
                  unless(ranges, LLVMBuildOr(builder, low, high, ""), both,
                         (struct interval){arms[1].least, arms[1].greatest, both.doubts}));
}

static struct interval below(const struct ranges *ranges, struct interval bound, int64_t less)
{
    LLVMValueRef greatest =
        LLVMBuildSub(ranges->scalars->builder, bound.greatest, number(ranges, less), "");
    return (struct interval){number(ranges, 0), ranges_max(ranges, greatest, number(ranges, 0)),
                             bound.doubts | DOUBT_LIKELY};
}

/* What scalar evolution does not look into. */
static struct interval operation(struct ranges *ranges, LLVMValueRef value)
{
    LLVMOpcode opcode = ir_opcode(value);
    LLVMValueRef second = LLVMIsABinaryOperator(value) ? LLVMGetOperand(value, 1) : NULL;
    if (opcode == LLVMPHI)
        return choice(ranges, value);
    if (opcode == LLVMSelect)
        return selection(ranges, value);
    if (opcode == LLVMFreeze)
        return signed_value(ranges, LLVMGetOperand(value, 0));
    if ((opcode == LLVMAShr || opcode == LLVMSDiv) && LLVMIsAConstantInt(second) &&
        LLVMConstIntGetSExtValue(second) > 0 &&
        LLVMConstIntGetSExtValue(second) <= (opcode == LLVMAShr ? WIDE_BITS : FAR))
        return apply(ranges, opcode,
                     interpret(ranges, evolution_of(ranges->evolution, LLVMGetOperand(value, 0)),
                               true, true),
                     signed_value(ranges, second));
    if (opcode == LLVMSRem && scalars_know(ranges->scalars, second))
        return below(ranges, signed_value(ranges, second), 1);
    for (unsigned i = 0; opcode == LLVMAnd && i < 2; i++)
        if (scalars_know(ranges->scalars, LLVMGetOperand(value, i)) && !LLVMIsAConstant(second))
            return below(ranges, signed_value(ranges, LLVMGetOperand(value, i)), 0);
    return unknown(ranges);
}

static struct interval leaf(struct ranges *ranges, LLVMValueRef value)
{
    struct scalars *scalars = ranges->scalars;
    bool is_known = scalars_know(scalars, value);
    if (!is_known && !scalars_can_peek(scalars, value))
        return operation(ranges, value);
    unsigned doubts = is_known ? 0 : DOUBT_OPEN | DOUBT_CURSOR;
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind && !ranges->is_absolute)
        return point(number(ranges, 0), doubts);
    LLVMValueRef now = is_known ? scalars_value(scalars, value) : scalars_peek(scalars, value);
    return point(LLVMIsAConstantInt(now) ? number(ranges, LLVMConstIntGetSExtValue(now))
                                         : words_first(scalars->builder, now),
                 doubts);
}

static struct interval as_integer(struct ranges *ranges, const struct expression *pointer)
{
    bool was_absolute = ranges->is_absolute;
    ranges->is_absolute = true;
    struct interval addresses = evaluate(ranges, pointer);
    ranges->is_absolute = was_absolute;
    return addresses;
}

static struct interval by_structure(struct ranges *ranges, const struct expression *expression)
{
    struct term term = evolution_term(ranges->evolution, expression);
    const struct expression *modulus = evolution_modulus(ranges->evolution, expression);
    if (term.bits > 64)
        return unknown(ranges);
    if (modulus)
        return below(ranges, interpret(ranges, modulus, false, true), 1);
    switch (term.kind) {
    case TERM_VALUE:
        return term.value ? leaf(ranges, term.value) : unknown(ranges);
    case TERM_TRUNCATE:
        return evaluate(ranges, term.operands[0]);
    case TERM_ZERO_EXTEND:
    case TERM_SIGN_EXTEND:
        return interpret(ranges, term.operands[0], term.kind == TERM_SIGN_EXTEND, false);
    case TERM_ADDRESS:
        return as_integer(ranges, term.operands[0]);
    case TERM_DIVIDE:
        return quotient(ranges, term);
    case TERM_RECURRENCE:
        return recurrence(ranges, term);
    case TERM_ADD:
    case TERM_MULTIPLY:
        break;
    default:
        return extreme(ranges, term);
    }
    struct interval result = interpret(ranges, term.operands[0], true, false);
    for (unsigned i = 1; i < term.count; i++)
        result = (term.kind == TERM_ADD ? interval_add : multiply)(
            ranges, result, interpret(ranges, term.operands[i], true, false));
    return result;
}

static struct interval evaluate(struct ranges *ranges, const struct expression *expression)
{
    GHashTable *known = ranges->known[ranges->is_absolute];
    struct interval *result = g_hash_table_lookup(known, expression);
    if (result)
        return *result;
    result = g_new(struct interval, 1);
    *result = unknown(ranges); /* for a cycle that is no loop */
    g_hash_table_insert(known, (void *)expression, result);
    *result = by_structure(ranges, expression);
    int64_t least = 0, greatest = 0;
    if (result->doubts &&
        (evolution_range(ranges->evolution, expression, false, WIDEST_TABLE, &least, &greatest) ||
         evolution_range(ranges->evolution, expression, true, WIDEST_TABLE, &least, &greatest)))
        *result = interval_constant(ranges, least, greatest);
    return *result;
}

struct interval ranges_of(struct ranges *ranges, LLVMValueRef value)
{
    return signed_value(ranges, value);
}

LLVMValueRef ranges_trips(struct ranges *ranges)
{
    if (!ranges->outermost)
        return number(ranges, 1);
    struct interval repeats = repeats_of(ranges, ranges->outermost);
    LLVMValueRef limit = LLVMGetParam(ranges->scalars->thread->code, COPY_TRIPS);
    return repeats.doubts
               ? scalars_value(ranges->scalars, limit)
               : LLVMBuildAdd(ranges->scalars->builder, repeats.greatest, number(ranges, 1), "");
}

struct ranges ranges_new(struct scalars *scalars)
{
    const struct thread *thread = scalars->thread;
    g_autoptr(GPtrArray) tests = checks_find(thread->code, MARK_ROOMY);
    return (struct ranges){
        scalars,
        evolution_for(thread_analysis(thread), thread->code),
        tests->len == 1
            ? analysis_loop_of(thread_analysis(thread), LLVMGetInstructionParent(tests->pdata[0]))
            : NULL,
        false,
        {g_hash_table_new_full(NULL, NULL, NULL, g_free),
         g_hash_table_new_full(NULL, NULL, NULL, g_free)},
    };
}

void ranges_clear(struct ranges *ranges)
{
    g_hash_table_unref(ranges->known[0]);
    g_hash_table_unref(ranges->known[1]);
}
