#include "semantics/ir/Tensor.h"

#include "llvm/Support/MathExtras.h"

namespace lockstep {

unsigned elementBits(mlir::Type elementType) {
  return elementType.isIndex() ? 64 : elementType.getIntOrFloatBitWidth();
}

int64_t elementBytes(mlir::Type elementType) {
  return static_cast<int64_t>(llvm::PowerOf2Ceil(llvm::divideCeil(elementBits(elementType), 8)));
}

Tensor::Tensor(mlir::RankedTensorType type)
    : tensorType(type), storage(type.getNumElements() * elementBytes(type.getElementType())) {}

llvm::APInt Tensor::bits(int64_t position) const {
  int64_t width = elementBytes(elementType());
  llvm::APInt value(8 * width, 0);
  llvm::LoadIntFromMemory(value, &storage[position * width], width);
  return value.trunc(elementBits(elementType()));
}

void Tensor::setBits(int64_t position, const llvm::APInt &value) {
  int64_t width = elementBytes(elementType());
  llvm::StoreIntToMemory(value.zext(8 * width), &storage[position * width], width);
}

void Tensor::clearUnusedBits() {
  if (elementBits(elementType()) == 8 * elementBytes(elementType()))
    return;
  for (int64_t position = 0; position < size(); ++position)
    setBits(position, bits(position));
}

} // namespace lockstep
