// A tensor's values as they cross between rooms: arguments, results and files.
#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/APInt.h"

#include <cstdint>
#include <string>
#include <vector>

namespace lockstep {

/// The bits of an integer, index or float type. An index has 64.
unsigned elementBits(mlir::Type elementType);

/// The bytes that hold one element: the least power of two that fits.
int64_t elementBytes(mlir::Type elementType);

/// Row-major and little-endian. The unused high bits of an element are zero. A scalar has rank 0.
class Tensor {
public:
  Tensor() = default;
  /// All zeros. `type` has a static shape.
  explicit Tensor(mlir::RankedTensorType type);

  mlir::RankedTensorType type() const { return tensorType; }
  mlir::Type elementType() const { return tensorType.getElementType(); }
  llvm::ArrayRef<int64_t> shape() const { return tensorType.getShape(); }
  int64_t size() const { return tensorType.getNumElements(); }

  llvm::ArrayRef<uint8_t> bytes() const { return storage; }
  llvm::MutableArrayRef<uint8_t> mutableBytes() { return storage; }

  /// The bit pattern of the element at a row-major position.
  llvm::APInt bits(int64_t position) const;
  void setBits(int64_t position, const llvm::APInt &value);

  /// Call after filling `mutableBytes` from code that leaves the unused bits unspecified.
  void clearUnusedBits();

private:
  mlir::RankedTensorType tensorType;
  std::vector<uint8_t> storage;
};

} // namespace lockstep
