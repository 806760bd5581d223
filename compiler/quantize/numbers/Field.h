// A number for each element of a tensor, known while compiling.
#pragma once

#include "mlir/IR/AffineMap.h"

#include <vector>

namespace lockstep::quantize {

/// Broadcast along each dimension of extent 1. One with no shape suits a tensor of any rank.
struct Field {
  llvm::SmallVector<int64_t> shape;
  std::vector<double> values;

  Field(double value = 0) : values{value} {}
  Field(llvm::ArrayRef<int64_t> shape, std::vector<double> values)
      : shape(shape), values(std::move(values)) {}

  bool isUniform() const { return values.size() == 1; }
  double least() const;
  double most() const;
  double magnitude() const { return std::max(-least(), most()); }

  Field mapped(llvm::function_ref<double(double)> function) const;
  Field zipped(const Field &other, llvm::function_ref<double(double, double)> function) const;
  /// Folds the elements along `dimensions`, starting from 0. Those get extent 1.
  Field reduced(llvm::ArrayRef<unsigned> dimensions,
                llvm::function_ref<double(double sum, double element)> function) const;

  Field expandedTo(llvm::ArrayRef<int64_t> extents) const;
  /// With extent 1 wherever the numbers do not vary.
  Field compacted() const;
  /// As the loops of `map` see it. Each result of `map` is a loop or 0.
  Field through(mlir::AffineMap map) const;
  /// With `dimension` cut into runs of `size`, the last of them filled up with zeros.
  Field grouped(unsigned dimension, int64_t size) const;
};

Field operator+(const Field &a, const Field &b);
Field operator*(const Field &a, const Field &b);

/// Quotients rounded to nearest and clamped. Division by zero gives 0.
Field codesOf(const Field &numbers, const Field &scales, double least, double most);

/// The root of the summed squares of the differences, over that of `exact`.
double relativeError(const Field &exact, const Field &rounded);

} // namespace lockstep::quantize
