// The processor that code is compiled for.
#pragma once

#include "compiler/cpu/tiles/LoopNest.h"
#include "semantics/ir/Problem.h"

#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Triple.h"

#include <array>

namespace lockstep::cpu {

struct Machine {
  static constexpr std::array architectures = {llvm::Triple::x86_64, llvm::Triple::aarch64,
                                               llvm::Triple::arm};

  std::unique_ptr<llvm::TargetMachine> codeGenerator;
  VectorUnit unit;
  bool fusesMultiplyAdd = false;
  std::string chosenFeatures; ///< Those that `create` was given, each with its sign.

  /// `cpu` is one of LLVM's processor names. If it is empty, that is the host's processor when the
  /// architecture is the host's, and otherwise the architecture's baseline. `features` changes it,
  /// as in `+dotprod,-sve`. A name of another architecture is `Unsupported`.
  static llvm::Expected<Machine> create(llvm::Triple::ArchType architecture, llvm::StringRef cpu,
                                        llvm::StringRef features = {});

  llvm::Triple::ArchType architecture() const { return codeGenerator->getTargetTriple().getArch(); }
  llvm::StringRef path() const;
  bool multipliesByLane() const { return architecture() == llvm::Triple::aarch64; }

  /// `feature` has no sign. False for one that the architecture does not know.
  bool has(llvm::StringRef feature) const;
  /// Fails unless the architecture knows the feature: as `Unsupported` if another one does.
  llvm::Error checkKnows(llvm::StringRef feature) const;
  std::vector<std::string> features() const;
  /// What only other processors of the architecture have. Those that imply the least come first.
  std::vector<std::string> lackedFeatures() const;
  /// The same processor with these features too.
  Machine with(llvm::ArrayRef<std::string> features) const;
};

} // namespace lockstep::cpu
