// Lets a copy of a program call back into Lockstep while it is interpreted.
#pragma once

#include "semantics/interp/Interpreter.h"

#include "mlir/IR/Builders.h"

namespace lockstep {

/// Declares a function in the module that `builder` is in, adds `function` to `options` as its
/// body, and builds a call.
mlir::ValueRange callHost(mlir::ImplicitLocOpBuilder &builder, mlir::ValueRange operands,
                          mlir::TypeRange results, HostFunction function,
                          InterpreterOptions &options);

} // namespace lockstep
