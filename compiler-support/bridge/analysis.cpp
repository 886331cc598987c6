/* Loops, dominators, scalar evolution and alias analysis, from LLVM's analysis managers. */
#include "compiler-support/bridge/managers.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/GlobalsModRef.h>
#include <llvm/Analysis/Loads.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/MustExecute.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace
{

template <typename Analysis>
typename Analysis::Result &result(const loop *loop)
{
    return loop->analysis->functions.getResult<Analysis>(*unwrap<Function>(loop->function));
}

Loop *natural(const loop *loop)
{
    return result<LoopAnalysis>(loop).getLoopFor(unwrap(loop->header));
}

Instruction *entry_point(const loop *loop)
{
    return unwrap(loop->preheader)->getTerminator();
}

const SCEVAddRecExpr *recurrence(const loop *loop, Value *value)
{
    auto &evolution = result<ScalarEvolutionAnalysis>(loop);
    if (!evolution.isSCEVable(value->getType()))
        return nullptr;
    const auto *found = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(value));
    return found && found->isAffine() && found->getLoop() == natural(loop) ? found : nullptr;
}

LLVMValueRef expand(const loop *loop, const SCEV *expression)
{
    SCEVExpander expander(result<ScalarEvolutionAnalysis>(loop), entry_point(loop)->getDataLayout(),
                          "expanded");
    if (!expander.isSafeToExpandAt(expression, entry_point(loop)))
        return nullptr;
    return wrap(expander.expandCodeFor(expression, expression->getType(), entry_point(loop)));
}

/* Scoped no-alias facts may hold within one iteration only, so only the type's tag is kept. */
MemoryLocation location_across_iterations(LLVMValueRef access)
{
    MemoryLocation location = MemoryLocation::get(unwrap<Instruction>(access));
    location.AATags.Scope = location.AATags.NoAlias = nullptr;
    return location;
}

} // namespace

analysis *analysis_new(LLVMModuleRef module, LLVMTargetMachineRef machine)
{
    auto *self = new analysis(reinterpret_cast<TargetMachine *>(machine));
    self->builder.registerModuleAnalyses(self->modules);
    self->builder.registerCGSCCAnalyses(self->components);
    self->builder.registerFunctionAnalyses(self->functions);
    self->builder.registerLoopAnalyses(self->loops);
    self->builder.crossRegisterProxies(self->loops, self->functions, self->components,
                                       self->modules);
    self->modules.getResult<GlobalsAA>(*unwrap(module));
    return self;
}

void analysis_free(analysis *analysis)
{
    delete analysis;
}

void analysis_forget(analysis *analysis, LLVMValueRef function)
{
    analysis->functions.clear(*unwrap<Function>(function), "");
}

GPtrArray *analysis_loop_headers(analysis *analysis, LLVMValueRef function)
{
    GPtrArray *headers = g_ptr_array_new();
    auto &loops = analysis->functions.getResult<LoopAnalysis>(*unwrap<Function>(function));
    for (Loop *found : loops.getLoopsInPreorder())
        g_ptr_array_add(headers, wrap(found->getHeader()));
    return headers;
}

loop *loop_new(analysis *analysis, LLVMBasicBlockRef header)
{
    auto *self = new loop{};
    self->analysis = analysis;
    self->function = LLVMGetBasicBlockParent(header);
    self->header = header;
    Loop *found = natural(self);
    self->preheader = wrap(found->getLoopPreheader());
    self->latch = wrap(found->getLoopLatch());
    self->simplified = found->isLoopSimplifyForm();
    self->location = wrap(found->getStartLoc().get());
    self->blocks = g_ptr_array_new();
    self->block_set = g_hash_table_new(nullptr, nullptr);
    for (BasicBlock *block : found->blocks()) {
        g_ptr_array_add(self->blocks, wrap(block));
        g_hash_table_add(self->block_set, wrap(block));
    }
    return self;
}

void loop_free(loop *loop)
{
    g_ptr_array_unref(loop->blocks);
    g_hash_table_unref(loop->block_set);
    delete loop;
}

bool loop_dominates(const loop *loop, LLVMBasicBlockRef first, LLVMBasicBlockRef second)
{
    return result<DominatorTreeAnalysis>(loop).dominates(unwrap(first), unwrap(second));
}

LLVMBasicBlockRef loop_post_dominator(const loop *loop, LLVMBasicBlockRef block)
{
    auto *parent = result<PostDominatorTreeAnalysis>(loop).getNode(unwrap(block))->getIDom();
    return parent ? wrap(parent->getBlock()) : nullptr;
}

bool loop_is_affine(const loop *loop, LLVMValueRef value)
{
    const auto *found =
        dyn_cast<SCEVAddRecExpr>(result<ScalarEvolutionAnalysis>(loop).getSCEV(unwrap(value)));
    return found && found->isAffine();
}

LLVMValueRef loop_expand_step(const loop *loop, LLVMValueRef affine)
{
    const SCEVAddRecExpr *found = recurrence(loop, unwrap(affine));
    return found ? expand(loop, found->getOperand(1)) : nullptr;
}

LLVMValueRef loop_expand_latch_trips(const loop *loop)
{
    auto &evolution = result<ScalarEvolutionAnalysis>(loop);
    const SCEV *repeats = evolution.getExitCount(natural(loop), unwrap(loop->latch));
    if (isa<SCEVCouldNotCompute>(repeats) || evolution.getTypeSizeInBits(repeats->getType()) > 64)
        return nullptr;
    Type *word = Type::getInt64Ty(entry_point(loop)->getContext());
    return expand(loop, evolution.getAddExpr(evolution.getNoopOrZeroExtend(repeats, word),
                                             evolution.getOne(word)));
}

unsigned loop_constant_trips(const loop *loop)
{
    return result<ScalarEvolutionAnalysis>(loop).getSmallConstantTripCount(natural(loop));
}

bool loop_proves(const loop *loop, LLVMIntPredicate predicate, LLVMValueRef left,
                 LLVMValueRef right)
{
    auto &evolution = result<ScalarEvolutionAnalysis>(loop);
    return evolution.isSCEVable(unwrap(left)->getType()) &&
           evolution.isKnownPredicate(static_cast<CmpInst::Predicate>(predicate),
                                      evolution.getSCEV(unwrap(left)),
                                      evolution.getSCEV(unwrap(right)));
}

bool loop_extends_to(const loop *loop, LLVMValueRef extension, LLVMValueRef narrow,
                     LLVMValueRef wide)
{
    Type *type = unwrap(extension)->getType();
    if (!type->isIntegerTy() || type != unwrap(wide)->getType())
        return false;
    bool is_signed = isa<SExtInst>(unwrap(extension));
    auto *cut = dyn_cast<TruncInst>(unwrap(narrow));
    if (cut && cut->getOperand(0) == unwrap(wide) &&
        (is_signed ? cut->hasNoSignedWrap() : cut->hasNoUnsignedWrap()))
        return true;
    auto &evolution = result<ScalarEvolutionAnalysis>(loop);
    const SCEV *value = evolution.getSCEV(unwrap(narrow));
    return evolution.getSCEV(unwrap(wide)) == (is_signed
                                                   ? evolution.getSignExtendExpr(value, type)
                                                   : evolution.getZeroExtendExpr(value, type));
}

void loop_export_range(const loop *loop, LLVMValueRef argument, LLVMValueRef parameter)
{
    Value *value = unwrap(argument);
    if (!value->getType()->isIntegerTy())
        return;
    auto &evolution = result<ScalarEvolutionAnalysis>(loop);
    ConstantRange range = evolution.getSignedRange(
        evolution.applyLoopGuards(evolution.getSCEV(value), natural(loop)));
    if (!range.isFullSet() && !range.isEmptySet())
        unwrap<Argument>(parameter)->addAttr(
            Attribute::get(value->getContext(), Attribute::Range, range));
}

bool loop_may_touch(const loop *loop, LLVMValueRef instruction, LLVMValueRef access)
{
    return isModOrRefSet(result<AAManager>(loop).getModRefInfo(unwrap<Instruction>(instruction),
                                                               location_across_iterations(access)));
}

bool loop_may_overwrite(const loop *loop, LLVMValueRef load)
{
    /* Not GlobalsAA: it was computed before any loop was copied, and a copy may take the address of
     * a global as an argument. */
    AAResults aliases(result<TargetLibraryAnalysis>(loop));
    aliases.addAAResult(result<BasicAA>(loop));
    aliases.addAAResult(result<TypeBasedAA>(loop));
    MemoryLocation location =
        location_across_iterations(load).getWithNewSize(LocationSize::beforeOrAfterPointer());
    for (BasicBlock *block : natural(loop)->blocks())
        for (Instruction &instruction : *block)
            if (isModSet(aliases.getModRefInfo(&instruction, location)))
                return true;
    return false;
}

bool loop_can_preload(const loop *loop, LLVMValueRef access)
{
    auto *instruction = unwrap<Instruction>(access);
    auto &dominators = result<DominatorTreeAnalysis>(loop);
    SimpleLoopSafetyInfo safety;
    safety.computeLoopSafetyInfo(natural(loop));
    return safety.isGuaranteedToExecute(*instruction, &dominators, natural(loop)) ||
           isSafeToLoadUnconditionally(
               getLoadStorePointerOperand(instruction), getLoadStoreType(instruction), Align(1),
               instruction->getDataLayout(), entry_point(loop), nullptr, &dominators);
}
