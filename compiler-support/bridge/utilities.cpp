/* Questions about single instructions, and LLVM's utilities for copying and editing code. */
#include "compiler-support/bridge/bridge.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/Archive.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

bool bridge_is_speculatable(LLVMValueRef instruction)
{
    return isSafeToSpeculativelyExecute(unwrap<Instruction>(instruction));
}

bool bridge_has_side_effects(LLVMValueRef instruction)
{
    return unwrap<Instruction>(instruction)->mayHaveSideEffects();
}

bool bridge_is_pure(LLVMValueRef instruction)
{
    auto *self = unwrap<Instruction>(instruction);
    auto *call = dyn_cast<CallBase>(self);
    return !self->mayReadFromMemory() && !self->mayHaveSideEffects() && !self->isTerminator() &&
           !self->isEHPad() && !isa<AllocaInst>(self) &&
           (!call || call->isInlineAsm() || call->getIntrinsicID());
}

bool bridge_may_store(LLVMValueRef instruction)
{
    auto *call = dyn_cast<CallBase>(unwrap(instruction));
    return unwrap<Instruction>(instruction)->mayWriteToMemory() &&
           !(call && call->onlyAccessesInaccessibleMemory());
}

bool bridge_may_throw(LLVMValueRef instruction)
{
    return unwrap<Instruction>(instruction)->mayThrow();
}

bool bridge_returns_twice(LLVMValueRef instruction)
{
    auto *call = dyn_cast<CallBase>(unwrap(instruction));
    return call && call->hasFnAttr(Attribute::ReturnsTwice);
}

bool bridge_same_operation(LLVMValueRef first, LLVMValueRef second)
{
    return unwrap<Instruction>(first)->isSameOperationAs(unwrap<Instruction>(second),
                                                         Instruction::CompareIgnoringAlignment);
}

LLVMValueRef bridge_plain_address(LLVMValueRef instruction)
{
    if (auto *load = dyn_cast<LoadInst>(unwrap(instruction)))
        return load->isSimple() ? wrap(load->getPointerOperand()) : nullptr;
    auto *store = dyn_cast<StoreInst>(unwrap(instruction));
    return store && store->isSimple() ? wrap(store->getPointerOperand()) : nullptr;
}

LLVMValueRef bridge_strip_constant_offsets(LLVMValueRef pointer)
{
    return wrap(unwrap(pointer)->stripInBoundsConstantOffsets());
}

LLVMValueRef bridge_underlying_object(LLVMValueRef pointer)
{
    return wrap(getUnderlyingObject(unwrap(pointer)));
}

LLVMValueRef bridge_identity(LLVMValueRef operation)
{
    auto *instruction = unwrap<Instruction>(operation);
    return wrap(ConstantExpr::getIdentity(instruction, instruction->getType(), true));
}

GPtrArray *bridge_predecessors(LLVMBasicBlockRef block)
{
    GPtrArray *found = g_ptr_array_new();
    for (BasicBlock *predecessor : predecessors(unwrap(block)))
        g_ptr_array_add(found, wrap(predecessor));
    return found;
}

void bridge_copy_blocks(GPtrArray *blocks, LLVMValueRef function, GHashTable *map)
{
    ValueToValueMapTy copies;
    GHashTableIter entries;
    gpointer original = nullptr;
    gpointer replacement = nullptr;
    for (g_hash_table_iter_init(&entries, map);
         g_hash_table_iter_next(&entries, &original, &replacement);)
        copies[static_cast<Value *>(original)] = static_cast<Value *>(replacement);

    SmallVector<BasicBlock *> copied;
    for (guint i = 0; i < blocks->len; i++) {
        auto *block = static_cast<BasicBlock *>(blocks->pdata[i]);
        copied.push_back(CloneBasicBlock(block, copies, "", unwrap<Function>(function)));
        copies[block] = copied.back();
        for (Instruction &instruction : *copied.back()) {
            /* Variables are described in the original only. */
            instruction.dropDbgRecords();
            instruction.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
        }
    }
    remapInstructionsInBlocks(copied, copies);
    for (auto entry : copies)
        g_hash_table_insert(map, wrap(entry.first), wrap(entry.second));
}

LLVMBasicBlockRef bridge_split_block(LLVMValueRef instruction)
{
    auto *first = unwrap<Instruction>(instruction);
    return wrap(first->getParent()->splitBasicBlock(first));
}

void bridge_replace_incoming_block(LLVMBasicBlockRef block, LLVMBasicBlockRef old_predecessor,
                                   LLVMBasicBlockRef new_predecessor)
{
    unwrap(block)->replacePhiUsesWith(unwrap(old_predecessor), unwrap(new_predecessor));
}

void bridge_promote_allocas(LLVMValueRef function, GPtrArray *allocas)
{
    DominatorTree dominators(*unwrap<Function>(function));
    PromoteMemToReg(ArrayRef(reinterpret_cast<AllocaInst **>(allocas->pdata), allocas->len),
                    dominators);
}

void bridge_drop_poison_flags(LLVMValueRef instruction)
{
    unwrap<Instruction>(instruction)->dropPoisonGeneratingAnnotations();
}

void bridge_drop_annotations(LLVMValueRef instruction)
{
    bridge_drop_poison_flags(instruction);
    unwrap<Instruction>(instruction)->dropUBImplyingAttrsAndMetadata();
}

void bridge_mark_unlikely(LLVMValueRef branch, unsigned times)
{
    auto *instruction = unwrap<Instruction>(branch);
    instruction->setMetadata(
        LLVMContext::MD_prof,
        MDBuilder(instruction->getContext()).createBranchWeights(1, times - 1));
}

void bridge_mark_harmless(LLVMValueRef call, bool pure)
{
    auto *instruction = unwrap<CallBase>(call);
    instruction->setMemoryEffects(pure ? MemoryEffects::none()
                                       : MemoryEffects::inaccessibleMemOnly());
    instruction->setDoesNotThrow();
    instruction->addFnAttr(Attribute::WillReturn);
}

LLVMValueRef bridge_add_sibling(LLVMValueRef model, const char *name, LLVMTypeRef type)
{
    auto *original = unwrap<Function>(model);
    Function *sibling = Function::Create(unwrap<FunctionType>(type), Function::InternalLinkage,
                                         name, original->getParent());
    for (Attribute attribute : original->getAttributes().getFnAttrs())
        if (attribute.isStringAttribute() || attribute.hasAttribute(Attribute::StrictFP) ||
            attribute.hasAttribute(Attribute::NullPointerIsValid) ||
            attribute.hasAttribute(Attribute::UWTable))
            sibling->addFnAttr(attribute);
    sibling->setDoesNotThrow();

    if (DISubprogram *source = original->getSubprogram()) {
        DIBuilder builder(*original->getParent(), false, source->getUnit());
        sibling->setSubprogram(builder.createFunction(
            source->getFile(), source->getName(), "", source->getFile(), source->getLine(),
            builder.createSubroutineType(builder.getOrCreateTypeArray({})), source->getScopeLine(),
            DINode::FlagZero, DISubprogram::toSPFlags(true, true, true)));
        builder.finalizeSubprogram(sibling->getSubprogram());
    }
    return wrap(sibling);
}

void bridge_adopt_locations(LLVMValueRef function, LLVMMetadataRef fallback)
{
    auto *owner = unwrap<Function>(function);
    DISubprogram *subprogram = owner->getSubprogram();
    if (!subprogram) {
        stripDebugInfo(*owner);
        return;
    }
    DenseMap<const MDNode *, MDNode *> cache;
    auto adopt = [&](const DebugLoc &location) {
        return DebugLoc::replaceInlinedAtSubprogram(location, *subprogram, owner->getContext(),
                                                    cache);
    };
    DebugLoc otherwise =
        fallback ? DILocation::get(owner->getContext(), unwrap<DILocation>(fallback)->getLine(), 0,
                                   subprogram)
                 : DILocation::get(owner->getContext(), 0, 0, subprogram);
    for (Instruction &instruction : instructions(owner)) {
        const DebugLoc &location = instruction.getDebugLoc();
        instruction.setDebugLoc(location ? adopt(location) : otherwise);
        updateLoopMetadataDebugLocations(instruction, [&](Metadata *operand) -> Metadata * {
            auto *bound = dyn_cast_or_null<DILocation>(operand);
            return bound ? adopt(bound).get() : operand;
        });
    }
}

LLVMMetadataRef bridge_call_location(LLVMValueRef function, LLVMMetadataRef wanted)
{
    DISubprogram *subprogram = unwrap<Function>(function)->getSubprogram();
    if (!subprogram)
        return nullptr;
    return wanted ? wanted : wrap(DILocation::get(subprogram->getContext(), 0, 0, subprogram));
}

void bridge_drop_module_flags(LLVMModuleRef module)
{
    unwrap(module)->getModuleFlagsMetadata()->eraseFromParent();
}

bool bridge_is_bitcode_file(const char *path)
{
    auto file = MemoryBuffer::getFile(path);
    if (!file)
        return false;
    file_magic kind = identify_magic((*file)->getBuffer());
    if (kind != file_magic::archive)
        return kind == file_magic::bitcode;

    auto archive = expectedToOptional(object::Archive::create(**file));
    if (!archive)
        return false;
    bool all_bitcode = true;
    Error error = Error::success();
    for (const auto &member : (*archive)->children(error)) {
        auto contents = expectedToOptional(member.getBuffer());
        all_bitcode &= contents && identify_magic(*contents) == file_magic::bitcode;
    }
    return !errorToBool(std::move(error)) && all_bitcode;
}
