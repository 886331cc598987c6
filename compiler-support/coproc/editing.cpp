#include "compiler-support/coproc/editing.h"

#include "compiler-support/bridge/managers.h"

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

void editing_begin(analysis *analysis)
{
    analysis->functions.clear();
    analysis->modules.clear();
}

void editing_optimise(analysis *analysis, LLVMValueRef function, const char *passes)
{
    FunctionPassManager manager;
    cantFail(analysis->builder.parsePassPipeline(manager, passes));
    analysis_forget(analysis, function);
    manager.run(*unwrap<Function>(function), analysis->functions);
    analysis_forget(analysis, function);
}

loop *editing_body(analysis *analysis, LLVMValueRef function)
{
    auto *body = new loop{};
    body->analysis = analysis;
    body->function = function;
    body->header = LLVMGetEntryBasicBlock(function);
    body->simplified = true;
    body->blocks = g_ptr_array_new();
    body->block_set = g_hash_table_new(nullptr, nullptr);
    for (BasicBlock &block : *unwrap<Function>(function)) {
        g_ptr_array_add(body->blocks, wrap(&block));
        g_hash_table_add(body->block_set, wrap(&block));
    }
    return body;
}

LLVMValueRef editing_copy_function(LLVMValueRef function, GHashTable *copies)
{
    ValueToValueMapTy map;
    Function *copy = CloneFunction(unwrap<Function>(function), map);
    copy->setComdat(nullptr);
    copy->setLinkage(Function::InternalLinkage);
    for (BasicBlock &block : *unwrap<Function>(function))
        g_hash_table_insert(copies, wrap(&block), wrap(map[&block]));
    return wrap(copy);
}

bool editing_inline(LLVMValueRef call)
{
    InlineFunctionInfo changes;
    return InlineFunction(*unwrap<CallBase>(call), changes).isSuccess();
}

LLVMValueRef editing_test_callee(LLVMValueRef call, LLVMValueRef callee)
{
    return wrap(&promoteCallWithIfThenElse(*unwrap<CallBase>(call), unwrap<Function>(callee)));
}

void editing_cut_off(LLVMValueRef instruction)
{
    changeToUnreachable(unwrap<Instruction>(instruction), true);
}

void editing_remove_dead_blocks(LLVMValueRef function)
{
    removeUnreachableBlocks(*unwrap<Function>(function));
}

void editing_force_branch(LLVMValueRef branch, unsigned successor)
{
    auto *instruction = unwrap<BranchInst>(branch);
    instruction->setCondition(ConstantInt::getBool(instruction->getContext(), successor == 0));
    ConstantFoldTerminator(instruction->getParent());
}

void editing_delete_unused(LLVMValueRef value)
{
    RecursivelyDeleteTriviallyDeadInstructions(unwrap(value));
}

void editing_declare_disjoint(GPtrArray *classes)
{
    SmallVector<Metadata *> scopes;
    MDNode *domain = nullptr;
    for (guint i = 0; i < classes->len; i++) {
        auto *first =
            static_cast<Instruction *>(static_cast<GPtrArray *>(classes->pdata[i])->pdata[0]);
        MDBuilder builder(first->getContext());
        domain = domain ? domain : builder.createAnonymousAliasScopeDomain();
        scopes.push_back(builder.createAnonymousAliasScope(domain));
    }
    for (guint i = 0; i < classes->len; i++) {
        SmallVector<Metadata *> others = scopes;
        others.erase(others.begin() + i);
        auto *accesses = static_cast<GPtrArray *>(classes->pdata[i]);
        for (guint k = 0; k < accesses->len; k++) {
            auto *access = static_cast<Instruction *>(accesses->pdata[k]);
            auto add = [&](unsigned kind, ArrayRef<Metadata *> more) {
                access->setMetadata(kind,
                                    MDNode::concatenate(access->getMetadata(kind),
                                                        MDNode::get(access->getContext(), more)));
            };
            add(LLVMContext::MD_alias_scope, scopes[i]);
            add(LLVMContext::MD_noalias, others);
        }
    }
}

bool editing_may_be_stored(LLVMValueRef variable)
{
    struct Stores : CaptureTracker {
        void tooManyUses() override { found = true; }
        bool captured(const Use *use) override
        {
            found = !isa<ICmpInst, PtrToIntInst>(use->getUser());
            return found;
        }
        bool found = false;
    } stores;
    PointerMayBeCaptured(unwrap(variable), &stores, UINT16_MAX);
    return stores.found;
}

field editing_field(LLVMModuleRef module, LLVMValueRef pointer)
{
    const DataLayout &layout = unwrap(module)->getDataLayout();
    field found{pointer, {0, 1}, true};
    while (auto *step = dyn_cast<GEPOperator>(unwrap(found.origin))) {
        Type *outer = nullptr;
        for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
            auto *constant = dyn_cast<ConstantInt>(index.getOperand());
            auto *array = dyn_cast_or_null<ArrayType>(outer);
            int64_t size = index.isStruct() ? 0 : index.getSequentialElementStride(layout);
            int64_t offset = constant ? constant->getSExtValue() * size : 0;
            if (index.isStruct())
                offset = layout.getStructLayout(index.getStructType())
                             ->getElementOffset(constant->getZExtValue());
            found.offsets.least += offset;
            found.offsets.end += offset;
            /* An array of one element may stand for a longer one at the end of a structure. */
            if (!constant && array && array->getNumElements() > 1)
                found.offsets.end += static_cast<int64_t>(array->getNumElements() - 1) * size;
            else if (!constant)
                found.is_bounded = false;
            outer = index.getIndexedType();
        }
        found.origin = wrap(step->getPointerOperand());
    }
    return found;
}
