// A mapped program calls stand-ins: functions with an implementation's signature that compute its
// meaning. So every level can be interpreted, and only the emitter sees an implementation.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace lockstep::intrinsics {

/// On a stand-in, at every level: the declaration's name, and its digest.
inline constexpr llvm::StringLiteral standsForAttribute = "lockstep.stands_for";
inline constexpr llvm::StringLiteral digestAttribute = "lockstep.digest";

/// Whether `op` is a stand-in, or lies in one.
bool isInStandIn(mlir::Operation *op);

/// Adds it to the module on first use.
mlir::func::FuncOp standInFor(mlir::ModuleOp module, const Declaration &declaration);

/// One call, with the operands and the result in the meaning's own types. Dynamic dimensions may be
/// static in `operands`. No load is called. Memrefs have gaps, and a stray write fails an
/// assertion.
mlir::Value callOnTensors(mlir::ImplicitLocOpBuilder &builder, const Declaration &declaration,
                          mlir::ValueRange operands);

} // namespace lockstep::intrinsics
