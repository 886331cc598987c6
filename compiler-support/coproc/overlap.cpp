#include "compiler-support/coproc/overlap.h"

#include "compiler-support/bridge/managers.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ScalarEvolution.h>

using namespace llvm;

namespace
{

/* Uses the conditions under which the loop is entered, such as its least number of trips. */
bool keep_their_distance(analysis *analysis, StoreInst *store, LoadInst *load)
{
    Function &function = *store->getFunction();
    auto &evolution = analysis->functions.getResult<ScalarEvolutionAnalysis>(function);
    const Loop *loop =
        analysis->functions.getResult<LoopAnalysis>(function).getLoopFor(store->getParent());
    const SCEV *distance = evolution.getMinusSCEV(evolution.getSCEV(load->getPointerOperand()),
                                                  evolution.getSCEV(store->getPointerOperand()));
    if (isa<SCEVCouldNotCompute>(distance))
        return false;
    if (loop != nullptr)
        distance = evolution.applyLoopGuards(distance, loop);
    unsigned bits = evolution.getTypeSizeInBits(distance->getType());
    ConstantRange overlapping(1 - APInt(bits, MemoryLocation::get(load).Size.getValue()),
                              APInt(bits, MemoryLocation::get(store).Size.getValue()));
    return evolution.getSignedRange(distance).intersectWith(overlapping).isEmptySet() ||
           evolution.getUnsignedRange(distance).intersectWith(overlapping).isEmptySet();
}

} // namespace

bool overlap_is_possible(analysis *analysis, LLVMValueRef store, LLVMValueRef later)
{
    auto *writer = unwrap<StoreInst>(store);
    auto &aliases = analysis->functions.getResult<AAManager>(*writer->getFunction());
    if (isNoModRef(aliases.getModRefInfo(unwrap<Instruction>(later), MemoryLocation::get(writer))))
        return false;
    auto *load = dyn_cast<LoadInst>(unwrap(later));
    return load == nullptr || !keep_their_distance(analysis, writer, load);
}
