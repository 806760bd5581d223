// What became of the intrinsics. A form carries this record through every later pass.
#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace lockstep::intrinsics {

/// One op that was mapped onto an intrinsic.
struct Use {
  std::string name; ///< Of the meaning.
  std::string location, layer;
  int64_t calls = 0; ///< In one run of the op.
  /// How it was fitted, such as the remainders and what is staged. May be empty.
  std::string fit;
  bool isBuiltIn = false;
};

std::vector<Use> usesOf(mlir::ModuleOp module);
void recordUse(mlir::ModuleOp module, const Use &use);

/// A few lines on each declared intrinsic that fits nowhere.
std::vector<std::string> refusalsOf(mlir::ModuleOp module);
void recordRefusals(mlir::ModuleOp module, llvm::ArrayRef<std::string> refusals);

} // namespace lockstep::intrinsics
