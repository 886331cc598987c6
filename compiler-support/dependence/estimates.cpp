#include "compiler-support/dependence/estimates.h"

#include "compiler-support/bridge/managers.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace
{

MDNode *type_tag(LLVMValueRef access)
{
    return access ? unwrap<Instruction>(access)->getMetadata(LLVMContext::MD_tbaa) : nullptr;
}

MemoryLocation memory_location(location where)
{
    AAMDNodes tags;
    tags.TBAA = type_tag(where.access);
    return MemoryLocation::getBeforeOrAfter(unwrap(where.pointer), tags);
}

/* Where the pointer is as each loop inside `loop` begins. */
const SCEV *without_inner_loops(const SCEV *pointer, const Loop *loop, bool *is_exact)
{
    while (const auto *recurrence = dyn_cast<SCEVAddRecExpr>(pointer)) {
        if (recurrence->getLoop() == loop || (loop && !loop->contains(recurrence->getLoop())))
            break;
        pointer = recurrence->getStart();
        *is_exact = false;
    }
    return pointer;
}

bool get_constant(const SCEV *expression, int64_t *value)
{
    const auto *constant = dyn_cast<SCEVConstant>(expression);
    if (constant)
        *value = constant->getAPInt().getSExtValue();
    return constant != nullptr;
}

void clear_component(void *element)
{
    g_ptr_array_unref(static_cast<component *>(element)->functions);
}

} // namespace

GArray *estimates_components(LLVMModuleRef module)
{
    GArray *components = g_array_new(false, false, sizeof(component));
    g_array_set_clear_func(components, clear_component);
    CallGraph graph(*unwrap(module));
    for (Function &function : *unwrap(module))
        graph.getExternalCallingNode()->addCalledFunction(nullptr, graph[&function]);
    for (auto nodes = scc_begin(&graph); !nodes.isAtEnd(); ++nodes) {
        component found = {g_ptr_array_new(), nodes.hasCycle()};
        for (const CallGraphNode *node : *nodes)
            if (node->getFunction() && !node->getFunction()->isDeclaration())
                g_ptr_array_add(found.functions, wrap(node->getFunction()));
        g_array_append_val(components, found);
    }
    return components;
}

double estimates_frequency(analysis *analysis, LLVMBasicBlockRef block)
{
    auto &frequencies =
        analysis->functions.getResult<BlockFrequencyAnalysis>(*unwrap(block)->getParent());
    return static_cast<double>(frequencies.getBlockFreq(unwrap(block)).getFrequency()) /
           static_cast<double>(frequencies.getEntryFreq().getFrequency());
}

double estimates_probability(analysis *analysis, LLVMBasicBlockRef from, unsigned successor)
{
    BranchProbability probability =
        analysis->functions.getResult<BranchProbabilityAnalysis>(*unwrap(from)->getParent())
            .getEdgeProbability(unwrap(from), successor);
    return static_cast<double>(probability.getNumerator()) / BranchProbability::getDenominator();
}

bool estimates_is_counted(const loop *loop)
{
    Function &code = *unwrap<Function>(loop->function);
    FunctionAnalysisManager &analyses = loop->analysis->functions;
    return analyses.getResult<ScalarEvolutionAnalysis>(code).hasLoopInvariantBackedgeTakenCount(
        analyses.getResult<LoopAnalysis>(code).getLoopFor(unwrap(loop->header)));
}

const void *estimates_type_tag(LLVMValueRef access)
{
    return type_tag(access);
}

bool estimates_may_alias(analysis *analysis, LLVMValueRef function, location first, location second,
                         bool across_trips)
{
    Function &code = *unwrap<Function>(function);
    AAResults &aliases = analysis->functions.getResult<AAManager>(code);
    SimpleAAQueryInfo query(aliases);
    query.MayBeCrossIteration = across_trips;
    if (first.pointer && second.pointer)
        return aliases.alias(memory_location(first), memory_location(second), query) !=
               AliasResult::NoAlias;
    return analysis->functions.getResult<TypeBasedAA>(code).alias(memory_location(first),
                                                                  memory_location(second), query,
                                                                  nullptr) != AliasResult::NoAlias;
}

bool estimates_offset(analysis *analysis, LLVMValueRef function, LLVMBasicBlockRef header,
                      LLVMValueRef first, LLVMValueRef second, offset *offset)
{
    Function &code = *unwrap<Function>(function);
    auto &evolution = analysis->functions.getResult<ScalarEvolutionAnalysis>(code);
    const Loop *loop = analysis->functions.getResult<LoopAnalysis>(code).getLoopFor(unwrap(header));
    *offset = {0, 0, true};
    const SCEV *from =
        without_inner_loops(evolution.getSCEV(unwrap(first)), loop, &offset->is_exact);
    const SCEV *to =
        without_inner_loops(evolution.getSCEV(unwrap(second)), loop, &offset->is_exact);
    if (from->getType() != to->getType() ||
        !get_constant(evolution.getMinusSCEV(from, to), &offset->gap))
        return false;
    if (!loop || evolution.isLoopInvariant(from, loop))
        return true;
    const auto *recurrence = dyn_cast<SCEVAddRecExpr>(from);
    if (!recurrence || !recurrence->isAffine())
        return false;
    /* With no gap, the stride of an array's rows matters only in not being zero. */
    offset->stride = INT32_MAX;
    return get_constant(recurrence->getOperand(1), &offset->stride) || !offset->gap;
}

call_reach estimates_call_reach(LLVMValueRef call)
{
    MemoryEffects effects = unwrap<CallBase>(call)->getMemoryEffects();
    ModRefInfo program = effects.getModRef(IRMemLocation::Other);
    return {isRefSet(program), isModSet(program),
            effects.getModRef(IRMemLocation::InaccessibleMem) == ModRefInfo::ModRef};
}

bool estimates_reaches_argument(LLVMValueRef call, unsigned argument, bool writes)
{
    const auto *instruction = unwrap<CallBase>(call);
    ModRefInfo effect = instruction->getMemoryEffects().getModRef(IRMemLocation::ArgMem);
    return instruction->getArgOperand(argument)->getType()->isPointerTy() &&
           (writes ? isModSet(effect) && !instruction->onlyReadsMemory(argument)
                   : isRefSet(effect) && !instruction->onlyWritesMemory(argument));
}
