#include "compiler-support/coproc/evolution.h"

#include "compiler-support/bridge/managers.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace
{

ScalarEvolution &inner(evolution *evolution)
{
    return *reinterpret_cast<ScalarEvolution *>(evolution);
}

const SCEV *inner(const expression *expression)
{
    return reinterpret_cast<const SCEV *>(expression);
}

const expression *outer(const SCEV *found)
{
    return reinterpret_cast<const expression *>(found);
}

term_kind kind_of(const SCEV *found)
{
    switch (found->getSCEVType()) {
    case scTruncate:
        return TERM_TRUNCATE;
    case scZeroExtend:
        return TERM_ZERO_EXTEND;
    case scSignExtend:
        return TERM_SIGN_EXTEND;
    case scPtrToInt:
        return TERM_ADDRESS;
    case scAddExpr:
        return TERM_ADD;
    case scMulExpr:
        return TERM_MULTIPLY;
    case scUDivExpr:
        return TERM_DIVIDE;
    case scAddRecExpr:
        return TERM_RECURRENCE;
    case scUMaxExpr:
        return TERM_UNSIGNED_MAX;
    case scSMaxExpr:
        return TERM_SIGNED_MAX;
    case scUMinExpr:
    case scSequentialUMinExpr:
        return TERM_UNSIGNED_MIN;
    case scSMinExpr:
        return TERM_SIGNED_MIN;
    default:
        return TERM_VALUE;
    }
}

struct FirstTrips : SCEVRewriteVisitor<FirstTrips> {
    FirstTrips(ScalarEvolution &evolution, const BasicBlock *kept)
        : SCEVRewriteVisitor(evolution), kept(kept)
    {
    }

    /* NOLINTNEXTLINE(misc-no-recursion,readability-identifier-naming): LLVM's visitor calls it */
    const SCEV *visitAddRecExpr(const SCEVAddRecExpr *recurrence)
    {
        return recurrence->getLoop()->getHeader() == kept ? recurrence
                                                          : visit(recurrence->getStart());
    }

    const BasicBlock *kept;
};

/* Where `address` is in the loop's first or last trip, or NULL if it does not move evenly. */
const SCEV *at_end(ScalarEvolution &evolution, const SCEV *address, const Loop *loop, bool last)
{
    if (evolution.isLoopInvariant(address, loop))
        return address;
    const auto *recurrence = dyn_cast<SCEVAddRecExpr>(address);
    const SCEV *repeats = evolution.getBackedgeTakenCount(loop);
    if (!recurrence || recurrence->getLoop() != loop || !recurrence->isAffine() ||
        isa<SCEVCouldNotCompute>(repeats))
        return nullptr;
    return last ? recurrence->evaluateAtIteration(repeats, evolution) : recurrence->getStart();
}

} // namespace

evolution *evolution_for(analysis *analysis, LLVMValueRef function)
{
    return reinterpret_cast<evolution *>(
        &analysis->functions.getResult<ScalarEvolutionAnalysis>(*unwrap<Function>(function)));
}

const expression *evolution_of(evolution *evolution, LLVMValueRef value)
{
    return outer(inner(evolution).getSCEV(unwrap(value)));
}

term evolution_term(evolution *evolution, const expression *expression)
{
    const SCEV *found = inner(expression);
    term term{};
    term.kind = kind_of(found);
    term.bits = inner(evolution).getTypeSizeInBits(found->getType());
    term.count = found->operands().size();
    term.operands = reinterpret_cast<const struct expression *const *>(found->operands().data());
    if (const auto *constant = dyn_cast<SCEVConstant>(found))
        term.value = wrap(constant->getValue());
    else if (const auto *unknown = dyn_cast<SCEVUnknown>(found))
        term.value = wrap(unknown->getValue());
    else if (const auto *recurrence = dyn_cast<SCEVAddRecExpr>(found))
        term.header = wrap(recurrence->getLoop()->getHeader());
    return term;
}

bool evolution_range(evolution *evolution, const expression *expression, bool is_signed,
                     uint64_t most, int64_t *least, int64_t *greatest)
{
    ConstantRange range = is_signed ? inner(evolution).getSignedRange(inner(expression))
                                    : inner(evolution).getUnsignedRange(inner(expression));
    if (range.getBitWidth() > 64 || range.isEmptySet())
        return false;
    *least = is_signed ? range.getSignedMin().getSExtValue()
                       : static_cast<int64_t>(range.getUnsignedMin().getZExtValue());
    *greatest = is_signed ? range.getSignedMax().getSExtValue()
                          : static_cast<int64_t>(range.getUnsignedMax().getZExtValue());
    return static_cast<uint64_t>(*greatest) - static_cast<uint64_t>(*least) < most;
}

const expression *evolution_modulus(evolution *evolution, const expression *expression)
{
    if (!isa<SCEVAddExpr>(inner(expression)))
        return nullptr;
    for (const SCEV *addend : inner(expression)->operands())
        for (const SCEV *factor : addend->operands())
            if (const auto *quotient = dyn_cast<SCEVUDivExpr>(factor);
                quotient && inner(evolution).getURemExpr(quotient->getLHS(), quotient->getRHS()) ==
                                inner(expression))
                return outer(quotient->getRHS());
    return nullptr;
}

const expression *evolution_offset(evolution *evolution, LLVMValueRef pointer, LLVMValueRef *base)
{
    const SCEV *address = inner(evolution).getSCEV(unwrap(pointer));
    const auto *first = dyn_cast<SCEVUnknown>(inner(evolution).getPointerBase(address));
    *base = first ? wrap(first->getValue()) : nullptr;
    return outer(inner(evolution).removePointerBase(address));
}

bool evolution_gap(evolution *evolution, const expression *first, const expression *second,
                   int64_t *gap)
{
    const auto *difference =
        dyn_cast<SCEVConstant>(inner(evolution).getMinusSCEV(inner(first), inner(second)));
    if (difference)
        *gap = difference->getAPInt().getSExtValue();
    return difference;
}

const expression *evolution_start(evolution *evolution, const expression *expression,
                                  LLVMBasicBlockRef header)
{
    return outer(FirstTrips(inner(evolution), unwrap(header)).visit(inner(expression)));
}

const expression *evolution_repeats(analysis *analysis, LLVMBasicBlockRef header, bool *is_exact)
{
    Function &function = *unwrap(header)->getParent();
    ScalarEvolution &evolution = inner(evolution_for(analysis, wrap(&function)));
    Loop *loop = analysis->functions.getResult<LoopAnalysis>(function).getLoopFor(unwrap(header));
    const SCEV *most = evolution.getSymbolicMaxBackedgeTakenCount(loop);
    *is_exact = loop->getExitingBlock() && most == evolution.getBackedgeTakenCount(loop);
    return isa<SCEVCouldNotCompute>(most) ? nullptr : outer(most);
}

bool evolution_sweep(analysis *analysis, LLVMValueRef pointer, LLVMBasicBlockRef block,
                     sweep *sweep)
{
    Function &function = *unwrap(block)->getParent();
    ScalarEvolution &evolution = inner(evolution_for(analysis, wrap(&function)));
    auto &dominators = analysis->functions.getResult<DominatorTreeAnalysis>(function);
    SCEVExpander expander(evolution, function.getDataLayout(), "sweep");
    expander.disableCanonicalMode();
    const SCEV *first = evolution.getSCEV(unwrap(pointer));
    const SCEV *last = first;
    Instruction *place = nullptr;
    for (Loop *loop =
             analysis->functions.getResult<LoopAnalysis>(function).getLoopFor(unwrap(block));
         loop; loop = loop->getParentLoop()) {
        BasicBlock *inside = place ? place->getParent() : unwrap(block);
        if (!loop->isLoopSimplifyForm() || loop->getExitingBlock() != loop->getLoopLatch() ||
            !dominators.dominates(inside, loop->getLoopLatch()))
            break;
        /* Two ends that move need not stay the extremes. */
        bool moves =
            !evolution.isLoopInvariant(first, loop) || !evolution.isLoopInvariant(last, loop);
        const SCEV *before = at_end(evolution, first, loop, false);
        const SCEV *after = at_end(evolution, last, loop, true);
        Instruction *outside = loop->getLoopPreheader()->getTerminator();
        if ((moves && first != last) || !before || !after ||
            !expander.isSafeToExpandAt(before, outside) ||
            !expander.isSafeToExpandAt(after, outside))
            break;
        first = before;
        last = after;
        place = outside;
    }
    if (!place)
        return false;
    auto expand = [&](const SCEV *address) {
        return wrap(expander.expandCodeFor(address, address->getType(), place));
    };
    *sweep = {wrap(place), expand(first), expand(last)};
    return true;
}
