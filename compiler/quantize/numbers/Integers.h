// Integer arithmetic that cannot overflow: each value carries its bounds, which choose its width.
#pragma once

#include "mlir/IR/Builders.h"

namespace lockstep::quantize {

/// A signed scalar, or a tensor of them, that lies within these bounds on any input.
struct Int {
  mlir::Value value;
  int64_t low = 0, high = 0;

  int64_t magnitude() const { return std::max(-low, high); }
  /// The same bounds, for an element of this tensor.
  Int at(mlir::Value element) const { return {element, low, high}; }
};

/// The narrowest of i8, i16, i32 and i64 that holds both.
mlir::IntegerType typeHolding(mlir::MLIRContext *context, int64_t low, int64_t high);

/// Builds scalar ops in i32, or in i64 where the bounds need it. The caller keeps them below 2^63.
class Arithmetic {
public:
  explicit Arithmetic(mlir::ImplicitLocOpBuilder &builder) : builder(builder) {}

  Int constant(int64_t number);
  Int add(Int a, Int b);
  Int add(Int a, int64_t number) { return add(a, constant(number)); }
  Int multiply(Int a, Int b);
  /// Rounds toward zero. A divisor of 0 counts as 1.
  Int divide(Int a, Int b);
  /// Rounds down.
  Int shiftRight(Int a, unsigned bits);
  Int lowBits(Int a, unsigned bits);
  Int clamp(Int a, int64_t low, int64_t high);
  Int selectIfAtLeast(Int a, int64_t bound, Int then, Int otherwise);

  /// `type` holds the bounds of `a`.
  mlir::Value convert(Int a, mlir::Type type);
  /// In the narrowest type that holds it.
  Int narrow(Int a);

private:
  template <typename Op>
  Int apply(Int a, Int b, int64_t low, int64_t high);
  mlir::Type typeFor(llvm::ArrayRef<Int> operands);

  mlir::ImplicitLocOpBuilder &builder;
};

} // namespace lockstep::quantize
