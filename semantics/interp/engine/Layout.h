// How values of each type lie in bytes.
#pragma once

#include "semantics/interp/engine/Storage.h"

#include "mlir/IR/BuiltinAttributes.h"

#include <optional>

namespace lockstep::interp {

struct Layout {
  int64_t bytes = 0;
  int64_t alignment = 1;

  /// The distance between neighbours in an LLVM array.
  int64_t stride() const { return (bytes + alignment - 1) / alignment * alignment; }
};

/// Of a scalar, pointer, vector or LLVM aggregate that the interpreter can hold. Each scalar takes
/// the least power of two bytes, with unused bits zero, and vectors are row-major without gaps.
std::optional<Layout> layoutOf(mlir::Type type);

/// The integer that holds a quantized type. Any other type is its own.
mlir::Type storageOf(mlir::Type type);

/// The layout's size, for a type that is known to have a layout.
int64_t bytesOf(mlir::Type type);

/// The byte offset and the type of a member of an LLVM array or struct.
std::pair<int64_t, mlir::Type> memberOf(mlir::Type aggregate, int64_t position);

/// The bytes of one element of a shaped type, or of a scalar itself.
int64_t elementBytesOf(mlir::Type type);

/// Empty for a scalar.
llvm::ArrayRef<int64_t> shapeOf(mlir::Type type);

/// Writes a scalar, dense, sparse or resource constant over zeros. False if it is of another kind
/// or size.
bool writeConstant(mlir::Attribute value, llvm::MutableArrayRef<uint8_t> bytes);

} // namespace lockstep::interp
