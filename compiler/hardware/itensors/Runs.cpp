#include "compiler/hardware/itensors/Runs.h"

#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;

namespace lockstep::hardware {

int64_t countBanks(ArrayRef<int64_t> written, ArrayRef<int64_t> read) {
  int64_t banks = 1;
  for (auto [in, out] : llvm::zip(written, read))
    banks *= std::max(in, out) / std::gcd(in, out);
  return banks;
}

std::optional<SmallVector<int64_t>> runTile(ArrayRef<int64_t> shape, int64_t length) {
  SmallVector<int64_t> tile(shape.size());
  for (size_t dimension = shape.size(); dimension-- > 0;) {
    tile[dimension] = std::min(length, shape[dimension]);
    if (std::max(length, shape[dimension]) % tile[dimension] != 0)
      return std::nullopt;
    length /= tile[dimension];
  }
  return length == 1 ? std::optional(tile) : std::nullopt;
}

bool isRun(ArrayRef<int64_t> tile, ArrayRef<int64_t> shape) {
  auto run = runTile(shape, computeProduct(tile));
  return run && ArrayRef<int64_t>(*run) == tile;
}

SmallVector<int64_t> memoryRuns(ShapedType type, int64_t wordBits) {
  SmallVector<int64_t> lengths{1};
  int64_t bits = 8 * elementBytes(type.getElementType());
  for (int64_t length = 2; length * bits <= wordBits; length *= 2)
    if (runTile(type.getShape(), length))
      lengths.push_back(length);
  return lengths;
}

} // namespace lockstep::hardware
