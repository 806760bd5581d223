#include "compiler/hardware/itensors/Order.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

bool Order::Loop::replays() const { return llvm::count(strides, 0) == std::ssize(strides); }

std::optional<unsigned> Order::Loop::dimension() const {
  const auto *moved = llvm::find_if(strides, [](int64_t stride) { return stride > 0; });
  if (moved == strides.end() || llvm::count(strides, 0) + 1 != std::ssize(strides))
    return std::nullopt;
  return moved - strides.begin();
}

Order Order::single(ArrayRef<int64_t> tile) {
  return {.tile = Extents(tile), .start = Extents(tile.size(), 0)};
}

Order Order::of(const TileOrder &order) {
  Order still = single(order.tile);
  for (int64_t trips : order.trips)
    still.loops.push_back({trips, still.start});
  Order linear = still;
  for (auto [dimension, offset] : llvm::enumerate(order.offsets.getResults())) {
    auto form = LinearForm::of(offset, order.trips.size());
    if (!form) {
      still.irregular = order.offsets;
      still.bounds = order.fullShape();
      return still;
    }
    linear.start[dimension] = form->constant;
    for (auto [loop, stride] : llvm::zip(linear.loops, form->coefficients))
      loop.strides[dimension] = stride;
  }
  return linear;
}

Order Order::covering(ArrayRef<int64_t> shape, ArrayRef<int64_t> tile) {
  Order order = single(tile);
  for (auto [dimension, extent, size] : llvm::enumerate(shape, tile))
    order.addLoop(extent / size, dimension, size);
  return order;
}

AffineMap Order::offsets(MLIRContext *context, unsigned first) const {
  if (irregular)
    return irregular;
  ArrayRef<Loop> inner = ArrayRef(loops).drop_front(first);
  SmallVector<AffineExpr> all;
  for (auto [dimension, begin] : llvm::enumerate(start)) {
    AffineExpr offset = getAffineConstantExpr(begin, context);
    for (auto [position, loop] : llvm::enumerate(inner))
      offset = offset + getAffineDimExpr(position, context) * loop.strides[dimension];
    all.push_back(offset);
  }
  return AffineMap::get(inner.size(), 0, all, context);
}

ITensorType Order::type(Type element) const {
  return TileOrder{llvm::to_vector(tile), llvm::to_vector(trips()), offsets(element.getContext())}
      .type(element);
}

Extents Order::trips() const {
  return llvm::map_to_vector<4>(loops, [](const Loop &loop) { return loop.trips; });
}

int64_t Order::tokens(unsigned firstLoop) const {
  int64_t count = 1;
  for (const Loop &loop : llvm::drop_begin(loops, firstLoop))
    count *= loop.trips;
  return count;
}

std::pair<int64_t, int64_t> Order::reach(unsigned dimension, unsigned first) const {
  if (irregular)
    return {0, bounds[dimension]};
  std::pair range{start[dimension], start[dimension] + tile[dimension]};
  for (const Loop &loop : llvm::drop_begin(loops, first)) {
    int64_t stride = loop.strides[dimension];
    (stride < 0 ? range.first : range.second) += stride * (loop.trips - 1);
  }
  return range;
}

Extents Order::fullShape() const {
  Extents shape;
  for (unsigned dimension = 0; dimension < tile.size(); ++dimension)
    shape.push_back(reach(dimension).second);
  return shape;
}

bool Order::cutsSlabs(unsigned loop) const {
  std::optional<unsigned> dimension = loops[loop].dimension();
  if (!dimension)
    return false;
  auto [begin, end] = reach(*dimension, loop + 1);
  return end - begin <= loops[loop].strides[*dimension];
}

void Order::addLoop(int64_t trips, unsigned dimension, int64_t stride) {
  if (trips == 1)
    return;
  loops.push_back({trips, Extents(tile.size(), 0)});
  if (stride != 0)
    loops.back().strides[dimension] = stride;
}

void Order::splitLoop(unsigned loop, int64_t innerTrips) {
  if (innerTrips == 1)
    return;
  Loop inner{innerTrips, loops[loop].strides};
  loops[loop].trips /= innerTrips;
  for (int64_t &stride : loops[loop].strides)
    stride *= innerTrips;
  loops.insert(loops.begin() + loop + 1, std::move(inner));
}

Order Order::merged() const {
  if (irregular)
    return *this;
  Order fewest{.tile = tile, .start = start};
  for (const Loop &loop : loops) {
    auto continues = [&](int64_t outer, int64_t inner) { return outer == inner * loop.trips; };
    if (!fewest.loops.empty() &&
        llvm::all_of_zip(fewest.loops.back().strides, loop.strides, continues))
      fewest.loops.back() = {fewest.loops.back().trips * loop.trips, loop.strides};
    else
      fewest.loops.push_back(loop);
  }
  return fewest;
}

/// Adds to `order` the loops that make a walk through the row-major positions of `shape`.
static bool addFlatLoop(Order &order, StridedWalk::Loop flat, ArrayRef<int64_t> shape) {
  if (flat.stride == 0) {
    order.addLoop(flat.trips, 0, 0);
    return true;
  }
  size_t outer = order.loops.size();
  for (size_t dimension = shape.size(); dimension-- > 0 && flat.trips > 1;) {
    int64_t extent = shape[dimension];
    if (flat.stride >= extent) {
      if (flat.stride % extent != 0)
        return false;
      flat.stride /= extent;
      continue;
    }
    int64_t trips = std::min(flat.trips, extent / flat.stride);
    if (trips < flat.trips && (extent % flat.stride != 0 || flat.trips % trips != 0))
      return false;
    order.addLoop(trips, dimension, flat.stride);
    flat = {flat.trips / trips, 1};
  }
  std::reverse(order.loops.begin() + outer, order.loops.end());
  return flat.trips == 1;
}

std::optional<Order> Order::reshaped(ArrayRef<int64_t> from, ArrayRef<int64_t> to) const {
  if (from == to)
    return *this;
  if (irregular || ArrayRef<int64_t>(fullShape()) != from ||
      llvm::count(start, 0) != std::ssize(start))
    return std::nullopt;
  SmallVector<int64_t> strides = computeStrides(from);
  StridedWalk tiles;
  StridedWalk elements;
  for (const Loop &loop : loops)
    tiles.addInnerLoop(loop.trips, linearize(loop.strides, strides));
  for (auto [size, stride] : llvm::zip(tile, strides))
    elements.addInnerLoop(size, stride);

  Order order = single(Extents(to.size(), 1));
  Order withinTile = order;
  for (auto [walk, target] : {std::pair(&tiles, &order), std::pair(&elements, &withinTile)})
    for (StridedWalk::Loop flat : walk->loops)
      if (flat.stride < 0 || !addFlatLoop(*target, flat, to))
        return std::nullopt;
  order.tile = withinTile.fullShape();
  // The first holds if the tile is a box, and the second if no index carries into the next.
  if (computeProduct(order.tile) != withinTile.tokens() ||
      ArrayRef<int64_t>(order.fullShape()) != to)
    return std::nullopt;
  return order;
}

} // namespace lockstep::hardware
