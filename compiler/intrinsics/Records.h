// Lists that a module carries in an attribute.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace lockstep::intrinsics {

/// The entries of that kind.
template <typename Kind>
llvm::SmallVector<Kind> recordsOf(mlir::ModuleOp module, llvm::StringRef name) {
  llvm::SmallVector<Kind> records;
  if (auto list = module->getAttrOfType<mlir::ArrayAttr>(name))
    for (mlir::Attribute entry : list)
      if (auto record = llvm::dyn_cast<Kind>(entry))
        records.push_back(record);
  return records;
}

inline void addRecord(mlir::ModuleOp module, llvm::StringRef name, mlir::Attribute record) {
  auto records = recordsOf<mlir::Attribute>(module, name);
  records.push_back(record);
  module->setAttr(name, mlir::ArrayAttr::get(module.getContext(), records));
}

} // namespace lockstep::intrinsics
