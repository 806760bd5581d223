// What the integer arguments and results of a quantized program stand for.
#pragma once

#include "compiler/quantize/numbers/Grid.h"
#include "semantics/ir/Problem.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/JSON.h"

namespace lockstep::quantize {

/// Kept in an attribute of the module, so that it goes wherever the program goes.
struct Interface {
  /// A slot for each argument and result, empty where the source had integers too.
  std::vector<std::optional<Grid>> inputs, outputs;

  /// With no slots if the program has no such attribute.
  static llvm::Expected<Interface> of(mlir::ModuleOp module);
  void attachTo(mlir::ModuleOp module) const;
  /// The attribute's fields, with the scales as numbers and null for an empty slot.
  llvm::json::Value toJson() const;
};

} // namespace lockstep::quantize
