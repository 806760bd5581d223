// How values cross between the interpreter and its caller.
#pragma once

#include "semantics/interp/dialects/Dialects.h"

namespace lockstep::interp {

/// A copy of `tensor`, laid out as `type` demands if that is a memref.
View viewOf(Machine &machine, const Tensor &tensor, mlir::Type type);
/// The elements of a register of `type`, which may be a scalar or a vector.
View viewOf(Frame &f, Reg reg, mlir::Type type);
/// A copy of `view`. An undefined element fails the run as part of `what`, or with none is zero.
Tensor tensorOf(Frame &f, const View &view, mlir::Type elementType, llvm::StringRef what);

/// Decodes a call of one of `InterpreterOptions::hostFunctions`.
void decodeHostCall(Decoder &d, mlir::Operation *call, llvm::StringRef name);

/// Calls an `llvm.func` that upstream's lowering made of a function of type `declared`, and gives a
/// view of each result.
llvm::SmallVector<View> callLowered(Frame &f, mlir::FunctionOpInterface entry,
                                    mlir::FunctionType declared, llvm::ArrayRef<View> arguments);

} // namespace lockstep::interp
