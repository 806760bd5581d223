// Sums of variables with whole factors: the indices of a formula.
#pragma once

#include "mlir/IR/AffineExpr.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>
#include <optional>
#include <string>

namespace lockstep::intrinsics {

/// Both ends are included.
struct Interval {
  int64_t low = 0, high = 0;

  bool holds(const Interval &other) const { return low <= other.low && other.high <= high; }
};

/// No factor, constant or extent is larger, so that their products fit 64 bits.
inline constexpr int64_t largestNumber = int64_t{1} << 29;

struct Linear {
  int64_t constant = 0;
  std::map<unsigned, int64_t> factors; ///< By variable. None is zero.

  static Linear variable(unsigned number) { return {0, {{number, 1}}}; }
  /// `operands` stand for the dimensions, then the symbols. Empty if the expression divides.
  static std::optional<Linear> of(mlir::AffineExpr expression, llvm::ArrayRef<Linear> operands,
                                  unsigned dimensions);

  int64_t factorOf(unsigned variable) const;
  bool isConstant() const { return factors.empty(); }
  bool isModest() const;

  Linear operator+(const Linear &other) const;
  Linear operator-(const Linear &other) const { return *this + other * -1; }
  Linear operator*(int64_t factor) const;
  bool operator==(const Linear &) const = default;

  /// The terms of the chosen variables, without the constant.
  Linear part(llvm::function_ref<bool(unsigned)> chosen) const;
  Linear replace(llvm::function_ref<Linear(unsigned)> replacement) const;
  Interval range(llvm::function_ref<Interval(unsigned)> rangeOf) const;

  /// Variable `n` becomes dimension `n`.
  mlir::AffineExpr toAffine(mlir::MLIRContext *context) const;
  std::string text(llvm::function_ref<std::string(unsigned)> nameOf) const;
};

} // namespace lockstep::intrinsics
