#include "compiler/hardware/itensors/ConverterPlan.h"

#include <numeric>

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {
namespace {

/// A loop each of whose iterations stays inside a slab of its own along one dimension.
struct Slabs {
  unsigned dimension = 0;
  int64_t thickness = 0;
};

} // namespace

/// The offsets with the first `loops` counters held at 0 and taken out.
static AffineMap withoutOuterLoops(const TileOrder &order, unsigned loops) {
  MLIRContext *context = order.offsets.getContext();
  SmallVector<AffineExpr> counters(loops, getAffineConstantExpr(0, context));
  unsigned inner = order.trips.size() - loops;
  for (unsigned loop = 0; loop < inner; ++loop)
    counters.push_back(getAffineDimExpr(loop, context));
  return order.offsets.replaceDimsAndSymbols(counters, {}, inner, 0);
}

static std::optional<Slabs> slabsOf(const TileOrder &order, unsigned loop) {
  if (loop >= order.trips.size())
    return std::nullopt;
  std::optional<Slabs> slabs;
  for (auto [dimension, offset] : llvm::enumerate(order.offsets.getResults())) {
    auto form = LinearForm::of(offset, order.trips.size());
    if (!form || (slabs && form->coefficients[loop] != 0))
      return std::nullopt;
    if (form->coefficients[loop] != 0)
      slabs = Slabs{static_cast<unsigned>(dimension), form->coefficients[loop]};
  }
  if (!slabs)
    return std::nullopt;
  auto [least, most] = valueRange(withoutOuterLoops(order, loop + 1).getResult(slabs->dimension),
                                  ArrayRef(order.trips).drop_front(loop + 1));
  bool staysInside = least >= 0 && most + order.tile[slabs->dimension] <= slabs->thickness;
  return staysInside ? slabs : std::nullopt;
}

static void splitLoop(TileOrder &order, unsigned loop, int64_t innerTrips) {
  if (innerTrips == 1)
    return;
  MLIRContext *context = order.offsets.getContext();
  SmallVector<AffineExpr> counters;
  for (unsigned old = 0; old < order.trips.size(); ++old)
    counters.push_back(getAffineDimExpr(old < loop ? old : old + 1, context));
  counters[loop] = counters[loop] + getAffineDimExpr(loop, context) * innerTrips;
  order.trips[loop] /= innerTrips;
  order.trips.insert(order.trips.begin() + loop + 1, innerTrips);
  order.offsets = order.offsets.replaceDimsAndSymbols(counters, {}, order.trips.size(), 0);
}

ConverterPlan ConverterPlan::of(const TileOrder &from, const TileOrder &to,
                                ArrayRef<int64_t> padLow) {
  MLIRContext *context = from.offsets.getContext();
  ConverterPlan plan{.from = from, .to = to, .filledBegin = SmallVector<int64_t>(padLow)};
  size_t rank = from.tile.size();
  plan.filledBegin.resize(rank, 0);

  SmallVector<AffineExpr> blockOffsets(rank, getAffineConstantExpr(0, context));
  unsigned shared = 0;
  for (;; ++shared) {
    std::optional<Slabs> written = slabsOf(plan.from, shared);
    std::optional<Slabs> read = slabsOf(plan.to, shared);
    if (!written || !read || written->dimension != read->dimension ||
        plan.filledBegin[read->dimension] != 0)
      break;
    int64_t extent = written->thickness * plan.from.trips[shared];
    int64_t thickness = std::lcm(written->thickness, read->thickness);
    if (extent != read->thickness * plan.to.trips[shared] || thickness == extent)
      break;
    splitLoop(plan.from, shared, thickness / written->thickness);
    splitLoop(plan.to, shared, thickness / read->thickness);
    plan.blocks.trips.push_back(extent / thickness);
    AffineExpr &offset = blockOffsets[read->dimension];
    offset = offset + getAffineDimExpr(shared, context) * thickness;
  }
  plan.blocks.offsets = AffineMap::get(shared, 0, blockOffsets, context);

  AffineMap unpadded = withoutOuterLoops(plan.from, shared);
  SmallVector<AffineExpr> writeOffsets;
  for (auto [offset, low] : llvm::zip(unpadded.getResults(), plan.filledBegin))
    writeOffsets.push_back(offset + low);
  plan.writeOffsets = AffineMap::get(unpadded.getNumDims(), 0, writeOffsets, context);
  plan.readOffsets = withoutOuterLoops(plan.to, shared);

  auto reach = [&](const TileOrder &order, AffineMap offsets) {
    return TileOrder{order.tile, SmallVector<int64_t>(ArrayRef(order.trips).drop_front(shared)),
                     offsets}
        .fullShape();
  };
  plan.filledEnd = reach(plan.from, plan.writeOffsets);
  for (auto [filled, read] : llvm::zip(plan.filledEnd, reach(plan.to, plan.readOffsets)))
    plan.blocks.tile.push_back(std::max(filled, read));
  return plan;
}

} // namespace lockstep::hardware
