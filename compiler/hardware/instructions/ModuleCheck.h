// Holds a user's module against the ports that its declaration implies.
#pragma once

#include "semantics/ir/Problem.h"

#include <vector>

namespace lockstep::hardware {

struct ModuleSource {
  std::string path, text;
};

struct ModuleUse {
  std::string name;
  mlir::Operation *declared = nullptr;
  llvm::SmallVector<int64_t> portBits; ///< Of the operands, then the result.
  std::vector<ModuleSource> sources;
};

/// Has Verilator read the sources, and connect a signal to each port. Without Verilator it passes:
/// a design can be compiled with none, and is then not simulated.
llvm::Error checkModule(const ModuleUse &use);

} // namespace lockstep::hardware
