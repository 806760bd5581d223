// With what a program calls an intrinsic, so that its implementation is tried on the same.
#pragma once

#include "compiler/intrinsics/formulas/Linear.h"

#include "mlir/IR/BuiltinOps.h"

#include <vector>

namespace lockstep::intrinsics {

struct CallShape {
  std::vector<mlir::Type> types; ///< Of the meaning's arguments, all static.
  /// By argument: the values of a parameter. Empty for data.
  std::vector<std::optional<Interval>> ranges;
};

/// Loads and resets have theirs too. A form carries them through every later pass.
std::vector<CallShape> callShapesOf(mlir::ModuleOp module, llvm::StringRef name);
void recordCallShape(mlir::ModuleOp module, llvm::StringRef name, const CallShape &shape);

} // namespace lockstep::intrinsics
