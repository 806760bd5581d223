// The IR's scalar types, constants and ops in C++. What C++ lacks or leaves undefined is a call
// into hw/hls/kernels/lockstep_integers.h or lockstep_floats.h.
#pragma once

#include "compiler/cxx/Expression.h"

#include "mlir/IR/Operation.h"
#include "llvm/IR/ConstantRange.h"

namespace lockstep::cxx {

/// An `ap_int` has up to 1,024 bits, and a product is as wide as both its factors.
inline constexpr unsigned widestInteger = 512;

/// Whether the type, or a shaped type's element, has a C++ type. All below take only such.
bool hasScalarType(mlir::Type type);
std::string scalarType(mlir::Type type);
/// Whether that is one of C++'s own.
bool isBuiltIn(mlir::Type type);

/// `bits` are an integer's, or a float's pattern.
Expression literal(mlir::Type type, const llvm::APInt &bits);

/// The values that an integer can have. Plain operators are written only where these allow.
using RangeOf = llvm::function_ref<llvm::ConstantRange(mlir::Value)>;

/// One lane of an op that works lane by lane: the ops of `arith` and `math` that hardware has.
Expression integerOp(mlir::Operation *op, llvm::ArrayRef<Expression> operands, RangeOf rangeOf);
Expression floatOp(mlir::Operation *op, llvm::ArrayRef<Expression> in);

/// A word for the op's result, as a variable's name.
llvm::StringRef resultWord(mlir::Operation *op);

} // namespace lockstep::cxx
