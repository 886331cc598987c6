/* Dominators and loops of a whole function, and edits of its control flow. */
#include "compiler-support/bridge/managers.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

using namespace llvm;

namespace
{

DominatorTree &dominators(analysis *analysis, LLVMBasicBlockRef block)
{
    return analysis->functions.getResult<DominatorTreeAnalysis>(*unwrap(block)->getParent());
}

LoopInfo &loops(analysis *analysis, LLVMBasicBlockRef block)
{
    return analysis->functions.getResult<LoopAnalysis>(*unwrap(block)->getParent());
}

} // namespace

bool analysis_dominates(analysis *analysis, LLVMBasicBlockRef first, LLVMBasicBlockRef second)
{
    return dominators(analysis, first).dominates(unwrap(first), unwrap(second));
}

LLVMBasicBlockRef analysis_dominator(analysis *analysis, LLVMBasicBlockRef block)
{
    auto *node = dominators(analysis, block).getNode(unwrap(block));
    return node && node->getIDom() ? wrap(node->getIDom()->getBlock()) : nullptr;
}

LLVMValueRef analysis_common_place(analysis *analysis, LLVMValueRef first, LLVMValueRef second)
{
    return wrap(
        dominators(analysis, LLVMGetInstructionParent(first))
            .findNearestCommonDominator(unwrap<Instruction>(first), unwrap<Instruction>(second)));
}

LLVMBasicBlockRef analysis_loop_of(analysis *analysis, LLVMBasicBlockRef block)
{
    Loop *found = loops(analysis, block).getLoopFor(unwrap(block));
    return found ? wrap(found->getHeader()) : nullptr;
}

LLVMBasicBlockRef analysis_leave_loops(analysis *analysis, LLVMBasicBlockRef block,
                                       LLVMBasicBlockRef anchor)
{
    for (;;) {
        Loop *found = loops(analysis, block).getLoopFor(unwrap(block));
        if (!found || found->contains(unwrap(anchor)))
            return block;
        block = analysis_dominator(analysis, wrap(found->getHeader()));
    }
}

void analysis_restore_loop(analysis *analysis, LLVMBasicBlockRef header)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(header);
    analysis_forget(analysis, function);
    DominatorTree &tree = dominators(analysis, header);
    LoopInfo &all = loops(analysis, header);
    Loop *loop = all.getLoopFor(unwrap(header));
    if (!loop->getLoopPreheader())
        InsertPreheaderForLoop(loop, &tree, &all, nullptr, false);
    for (Loop *inner : loop->getLoopsInPreorder())
        formDedicatedExitBlocks(inner, &tree, &all, nullptr, false);
    formLCSSARecursively(*loop, tree, &all, nullptr);
}

bool loop_is_irreducible(const loop *loop)
{
    LoopInfo &all = loops(loop->analysis, loop->header);
    LoopBlocksRPO order(all.getLoopFor(unwrap(loop->header)));
    order.perform(&all);
    return containsIrreducibleCFG<const BasicBlock *>(order, all);
}

GPtrArray *bridge_reverse_post_order(LLVMValueRef function)
{
    GPtrArray *blocks = g_ptr_array_new();
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(unwrap<Function>(function)))
        g_ptr_array_add(blocks, wrap(block));
    return blocks;
}

bool bridge_comes_before(LLVMValueRef first, LLVMValueRef second)
{
    return unwrap<Instruction>(first)->comesBefore(unwrap<Instruction>(second));
}

bool bridge_is_address_taken(LLVMValueRef function)
{
    return unwrap<Function>(function)->hasAddressTaken();
}

bool bridge_is_static_alloca(LLVMValueRef instruction)
{
    auto *slot = dyn_cast<AllocaInst>(unwrap(instruction));
    return slot && slot->isStaticAlloca();
}

LLVMValueRef bridge_place_of_use(LLVMUseRef use)
{
    auto *phi = dyn_cast<PHINode>(unwrap(use)->getUser());
    return phi ? wrap(phi->getIncomingBlock(*unwrap(use))->getTerminator()) : LLVMGetUser(use);
}

void bridge_set_use(LLVMUseRef use, LLVMValueRef value)
{
    unwrap(use)->set(unwrap(value));
}

LLVMBasicBlockRef bridge_split_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    BasicBlock *source = unwrap(from), *target = unwrap(to);
    auto *middle = BasicBlock::Create(source->getContext(), "", source->getParent(), target);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(wrap(&source->getContext()));
    LLVMPositionBuilderAtEnd(builder, wrap(middle));
    LLVMBuildBr(builder, wrap(target));
    LLVMDisposeBuilder(builder);
    middle->getTerminator()->setDebugLoc(source->getTerminator()->getDebugLoc());
    source->getTerminator()->replaceSuccessorWith(target, middle);
    for (PHINode &phi : target->phis()) {
        phi.setIncomingBlock(phi.getBasicBlockIndex(source), middle);
        phi.removeIncomingValueIf([&](unsigned i) { return phi.getIncomingBlock(i) == source; });
    }
    return wrap(middle);
}

void bridge_move_before(LLVMValueRef instruction, LLVMValueRef place)
{
    unwrap<Instruction>(instruction)->moveBefore(unwrap<Instruction>(place));
}

void bridge_add_definition(LLVMValueRef first, LLVMValueRef second)
{
    auto *original = unwrap<Instruction>(first), *later = unwrap<Instruction>(second);
    SSAUpdater updater;
    updater.Initialize(original->getType(), "");
    updater.AddAvailableValue(original->getParent(), original);
    updater.AddAvailableValue(later->getParent(), later);
    SmallVector<Use *> uses(make_pointer_range(original->uses()));
    for (Use *use : uses)
        if (use->getUser() != later)
            updater.RewriteUseAfterInsertions(*use);
}
