/* LLVM's analysis managers, for the bridge's C++ files. */
#pragma once

#include "compiler-support/bridge/bridge.h"

#include <llvm/Passes/PassBuilder.h>

struct analysis {
    explicit analysis(llvm::TargetMachine *machine) : builder(machine) {}

    llvm::PassBuilder builder;
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager components;
    llvm::ModuleAnalysisManager modules;
};
