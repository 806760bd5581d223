// What a pass has to tell the user. A form carries it through every later pass.
#pragma once

#include "compiler/intrinsics/Records.h"

namespace lockstep {

inline constexpr llvm::StringLiteral remarksAttribute = "lockstep.remarks";

inline void addRemark(mlir::ModuleOp module, const llvm::Twine &text) {
  intrinsics::addRecord(module, remarksAttribute, mlir::StringAttr::get(module.getContext(), text));
}

inline llvm::SmallVector<mlir::StringAttr> remarksOf(mlir::ModuleOp module) {
  return intrinsics::recordsOf<mlir::StringAttr>(module, remarksAttribute);
}

} // namespace lockstep
