// Reads a constant operand at compile time, and writes new constants.
#pragma once

#include "compiler/cpu/Groups.h"
#include "semantics/ir/Tensor.h"

namespace lockstep::cpu {

/// An element's offset is the sum of one entry for each dimension. It is negative in padding.
class ConstantTable {
public:
  using Offsets = std::vector<int64_t>;

  /// Empty unless the source is a constant of whole bytes, any padding is zero, and each dimension
  /// moves the access on its own.
  static std::optional<ConstantTable> of(const Access &access, const Ranges &loops);

  /// A constant of bytes, for one of fewer bits. Null for any other value.
  static mlir::Value widenedToBytes(mlir::Value narrow, bool isSigned);

  /// The sums over every point of these dimensions, in row-major order.
  Offsets offsetsOf(llvm::ArrayRef<unsigned> dimensions) const;
  /// Zeros in padding.
  const char *at(int64_t offset) const;
  int64_t integerAt(int64_t offset, bool isSigned) const;
  double floatAt(int64_t offset) const;

  /// A constant that stands for this one. It is a weight if this is.
  mlir::Value createLike(mlir::OpBuilder &builder, mlir::Location location, llvm::StringRef role,
                         Tensor value) const;

  int64_t size() const { return std::ssize(data) / bytes; }

private:
  mlir::Attribute constant;
  llvm::ArrayRef<char> data;
  int64_t bytes = 1; ///< Of an element.
  int64_t base = 0;
  Indices moves;                     ///< For each dimension, its part of the offset.
  llvm::SmallVector<Indices> guards; ///< And the guards that depend on it.
  llvm::SmallVector<int64_t> extents;
};

} // namespace lockstep::cpu
