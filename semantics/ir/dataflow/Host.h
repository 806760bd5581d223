// Work that hardware cannot do is a function that the host runs between two kernels.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lockstep::dataflow {

/// On such a function: the name of the op that put it there.
inline constexpr llvm::StringLiteral hostWorkAttribute = "lockstep.host_work";

inline bool isHostFunction(mlir::Operation *op) {
  return llvm::isa<mlir::func::FuncOp>(op) &&
         op->hasAttrOfType<mlir::StringAttr>(hostWorkAttribute);
}

/// The host function that `op` calls. Null for any other op, and for no op.
inline mlir::func::FuncOp hostCallee(mlir::Operation *op) {
  auto call = llvm::dyn_cast_if_present<mlir::func::CallOp>(op);
  auto callee = call ? mlir::SymbolTable::lookupNearestSymbolFrom<mlir::func::FuncOp>(
                           call, call.getCalleeAttr())
                     : nullptr;
  return callee && isHostFunction(callee) ? callee : nullptr;
}

} // namespace lockstep::dataflow
