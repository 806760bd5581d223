// The GPU that kernels are made for.
#pragma once

#include "semantics/ir/Problem.h"

namespace lockstep::cuda {

inline constexpr int64_t warpSize = 32;

struct Arch {
  static constexpr int64_t mostThreads = 1024;         ///< In a block.
  static constexpr int64_t mostBlocks = INT32_MAX;     ///< Along x, the only axis that is used.
  static constexpr int64_t mostRegisters = 255;        ///< Of a thread.
  static constexpr int64_t registers = 65536;          ///< Of a multiprocessor, and of a block.
  static constexpr int64_t mostSharedBytes = 48 << 10; ///< That a block can declare.

  llvm::StringLiteral name;
  llvm::StringLiteral ptxVersion;       ///< The oldest that knows it, as LLVM's feature.
  int64_t residentThreads, sharedBytes; ///< Of a multiprocessor.

  // The cost model's figures, of the architecture's largest common chip.
  int64_t processors;
  int64_t bytesPerCycle;                    ///< From memory, for the whole chip.
  int64_t singles, doubles, tensorProducts; ///< Multiply-adds of a multiprocessor in a cycle.

  /// An empty name is the default.
  static llvm::Expected<Arch> find(llvm::StringRef name);
};

} // namespace lockstep::cuda
