#include "compiler/hardware/Banking.h"

#include "compiler/hardware/Operators.h"
#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/TileOrder.h"

#include <numeric>

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

std::optional<MemoryAccess> MemoryAccess::of(Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return MemoryAccess{load.getMemRef(), load.getIndices(),
                        SmallVector<int64_t>(load.getIndices().size(), 1)};
  if (auto store = dyn_cast<memref::StoreOp>(op))
    return MemoryAccess{store.getMemRef(), store.getIndices(),
                        SmallVector<int64_t>(store.getIndices().size(), 1)};
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  if (!transfer || transfer.getMask() || !transfer.getPermutationMap().isMinorIdentity() ||
      transfer.hasOutOfBoundsDim())
    return std::nullopt;
  MemoryAccess access{transfer.getBase(), transfer.getIndices(),
                      SmallVector<int64_t>(transfer.getLeadingShapedRank(), 1)};
  llvm::append_range(access.tile, transfer.getVectorType().getShape());
  return access;
}

bool MemoryAccess::isConsecutive() const {
  ArrayRef<int64_t> shape = cast<ShapedType>(memory.getType()).getShape();
  size_t whole = llvm::find_if(tile, [](int64_t size) { return size != 1; }) - tile.begin() + 1;
  return whole >= tile.size() || ArrayRef(tile).drop_front(whole) == shape.drop_front(whole);
}

AffineMap flatteningMap(ShapedType type) {
  AffineExpr offset = getAffineConstantExpr(0, type.getContext());
  for (auto [dimension, stride] : llvm::enumerate(computeStrides(type.getShape())))
    offset = offset + getAffineDimExpr(dimension, type.getContext()) * stride;
  return AffineMap::get(type.getRank(), 0, offset);
}

Value MemoryAccess::flatOffset(ImplicitLocOpBuilder &builder) const {
  return affine::makeComposedAffineApply(builder, builder.getLoc(),
                                         flatteningMap(cast<ShapedType>(memory.getType())),
                                         getAsOpFoldResult(offsets));
}

/// A number that always divides the offset. Zero if the offset is zero.
static int64_t alignmentOf(Value offset) {
  if (std::optional<int64_t> constant = getConstantIntValue(offset))
    return *constant;
  auto apply = offset.getDefiningOp<affine::AffineApplyOp>();
  return apply ? apply.getMap().getResult(0).getLargestKnownDivisor() : 1;
}

/// In how many different banks a tile may start.
static int64_t startingBanks(Value offset, int64_t word, int64_t banks) {
  if (getConstantIntValue(offset))
    return 1;
  auto apply = offset.getDefiningOp<affine::AffineApplyOp>();
  auto trips = counterTrips(apply ? ValueRange(apply.getOperands()) : ValueRange(offset));
  if (!apply)
    return trips ? std::min(banks, trips->front()) : banks;
  auto form = LinearForm::of(apply.getMap().getResult(0), apply.getNumOperands());
  if (!trips || !form)
    return banks / std::gcd(alignmentOf(offset) / word, banks);
  int64_t step = banks;
  int64_t values = 1;
  for (auto [coefficient, count] : llvm::zip(form->coefficients, *trips))
    if (coefficient / word % banks != 0) {
      step = std::gcd(step, coefficient / word);
      values = std::min(banks, values * count);
    }
  return std::min(values, banks / step);
}

Banking Banking::of(const MemoryAccess &write, const MemoryAccess &read, ArrayRef<int64_t> slide) {
  ArrayRef<int64_t> shape = cast<MemRefType>(write.memory.getType()).getShape();
  if (shape.empty())
    return {{1}, {1}, {1}, {1}, {1}, {1}, {1}};
  Banking banking;
  for (auto [dimension, size] : llvm::enumerate(shape)) {
    bool slides = !slide.empty() && std::cmp_equal(slide[0], dimension);
    int64_t extent = slides ? slide[2] : size;
    int64_t word = slides ? slide[1] : 0;
    for (const MemoryAccess *access : {&write, &read})
      word = std::gcd(std::gcd(word, access->tile[dimension]),
                      alignmentOf(access->offsets[dimension]));
    banking.word.push_back(word);
    banking.writeTile.push_back(write.tile[dimension] / word);
    banking.readTile.push_back(read.tile[dimension] / word);
    int64_t words = llvm::divideCeilSigned(extent, word);
    // A power of two makes bank and row plain bit fields of the offset.
    auto banks = static_cast<int64_t>(
        llvm::PowerOf2Ceil(std::max(banking.writeTile.back(), banking.readTile.back())));
    banking.banks.push_back(std::min(banks, words));
    banking.rows.push_back(llvm::divideCeilSigned(words, banking.banks.back()));
    auto grain = [&](const MemoryAccess &access) {
      return slides ? 1
                    : std::gcd(alignmentOf(access.offsets[dimension]) / word, banking.banks.back());
    };
    banking.writeGrain.push_back(grain(write));
    banking.readGrain.push_back(grain(read));
    auto starts = [&](const MemoryAccess &access) {
      return slides ? banking.banks.back()
                    : startingBanks(access.offsets[dimension], word, banking.banks.back());
    };
    banking.writeChoices *=
        llvm::divideCeilSigned(banking.writeTile.back() * starts(write), banking.banks.back());
    banking.readChoices *= starts(read);
  }
  return banking;
}

std::optional<Banking> Banking::of(BufferOp buffer) {
  std::array<std::optional<MemoryAccess>, 2> ends;
  for (const ChannelUse &use : usesOf(buffer)) {
    const std::optional<ChannelAccess> &touch = use.access;
    if (!touch || touch->kind != ChannelAccess::Kind::Touch)
      continue;
    std::optional<MemoryAccess> access = MemoryAccess::of(use.op);
    if (!access || std::exchange(ends[touch->producer ? 1 : 0], access))
      return std::nullopt;
  }
  auto &[read, write] = ends;
  return read && write
             ? std::optional(of(*write, *read, buffer.getSlide().value_or(ArrayRef<int64_t>())))
             : std::nullopt;
}

SmallVector<int64_t> Banking::elementOrder(ArrayRef<int64_t> tileInWords) const {
  SmallVector<int64_t> strides = computeStrides(computeElementwiseMul(tileInWords, word));
  StridedWalk walk;
  for (auto [count, size, stride] : llvm::zip(tileInWords, word, strides))
    walk.addInnerLoop(count, size * stride);
  for (auto [size, stride] : llvm::zip(word, strides))
    walk.addInnerLoop(size, stride);
  return walk.positions();
}

} // namespace lockstep::hardware
