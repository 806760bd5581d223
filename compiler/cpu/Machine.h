// The processor that code is compiled for.
#pragma once

#include "compiler/cpu/tiles/LoopNest.h"
#include "semantics/ir/Problem.h"

#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Triple.h"

namespace lockstep::cpu {

struct Machine {
  std::unique_ptr<llvm::TargetMachine> codeGenerator;
  VectorUnit unit;
  bool fusesMultiplyAdd = false;

  /// `cpu` is one of LLVM's processor names. If it is empty, that is the host's processor when the
  /// architecture is the host's, and otherwise the architecture's baseline.
  static llvm::Expected<Machine> create(llvm::Triple::ArchType architecture, llvm::StringRef cpu);
};

} // namespace lockstep::cpu
