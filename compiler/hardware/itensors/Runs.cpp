#include "compiler/hardware/itensors/Runs.h"

#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using lockstep::dataflow::TileOrder;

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

SmallVector<int64_t> memoryRuns(ShapedType type, const Board &board) {
  SmallVector<int64_t> lengths{1};
  int64_t bits = 8 * elementBytes(type.getElementType());
  for (int64_t length = 2; length * bits <= board.memory.wordBits; length *= 2)
    if (runTile(type.getShape(), length))
      lengths.push_back(length);
  return lengths;
}

bool suitsMemory(const TileOrder &order, ShapedType type, const Board &board) {
  int64_t length = computeProduct(order.tile);
  if (!isRun(order.tile, type.getShape()) || !llvm::is_contained(memoryRuns(type, board), length) ||
      computeProduct(order.trips) * length > type.getNumElements())
    return false;
  TileOrder starts = order;
  llvm::fill(starts.tile, 1);
  auto walk = starts.elementWalk(type.getShape());
  return walk && walk->start % length == 0 && llvm::all_of(walk->loops, [&](const auto &loop) {
           return loop.stride != 0 && loop.stride % length == 0;
         });
}

TileOrder memoryOrder(ShapedType type, const TileOrder &other, const Board &board) {
  SmallVector<int64_t> tile(type.getRank(), 1);
  for (int64_t length : memoryRuns(type, board))
    if (auto run = runTile(type.getShape(), length);
        run && countBanks(*run, other.tile) <= maxBanks)
      tile = *run;

  // Following the other side's outer loops lets the converter hold a part of the tensor only.
  SetVector<unsigned> dimensions;
  for (unsigned loop = 0; loop < other.trips.size() && other.offsets.isFunctionOfDim(loop); ++loop)
    for (auto [dimension, offset] : llvm::enumerate(other.offsets.getResults()))
      if (offset.isFunctionOfDim(loop))
        dimensions.insert(dimension);
  dimensions.insert_range(llvm::seq<unsigned>(type.getRank()));
  return TileOrder::covering(type.getShape(), tile, type.getContext(), dimensions.getArrayRef());
}

} // namespace lockstep::hardware
