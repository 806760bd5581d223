#include "semantics/ir/dataflow/TileOrder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lockstep::dataflow {

static bool addScaled(AffineExpr expression, int64_t scale, LinearForm &form) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression)) {
    form.constant += scale * constant.getValue();
    return true;
  }
  if (auto dimension = dyn_cast<AffineDimExpr>(expression)) {
    form.coefficients[dimension.getPosition()] += scale;
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (expression.getKind() == AffineExprKind::Add)
    return addScaled(binary.getLHS(), scale, form) && addScaled(binary.getRHS(), scale, form);
  if (expression.getKind() != AffineExprKind::Mul)
    return false;
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return factor && addScaled(binary.getLHS(), scale * factor.getValue(), form);
}

std::optional<LinearForm> LinearForm::of(AffineExpr expression, unsigned dimensions) {
  LinearForm form;
  form.coefficients.resize(dimensions);
  if (!addScaled(expression, 1, form))
    return std::nullopt;
  return form;
}

static int64_t evaluate(AffineExpr expression, ArrayRef<int64_t> point) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return constant.getValue();
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return point[dimension.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expression);
  int64_t left = evaluate(binary.getLHS(), point);
  int64_t right = evaluate(binary.getRHS(), point);
  if (expression.getKind() == AffineExprKind::Add)
    return left + right;
  if (expression.getKind() == AffineExprKind::Mul)
    return left * right;
  if (right <= 0)
    return -1; // Has no meaning; a negative offset is refused.
  if (expression.getKind() == AffineExprKind::Mod)
    return llvm::mod(left, right);
  return expression.getKind() == AffineExprKind::FloorDiv ? llvm::divideFloorSigned(left, right)
                                                          : llvm::divideCeilSigned(left, right);
}

std::pair<int64_t, int64_t> valueRange(AffineExpr expression, ArrayRef<int64_t> trips) {
  if (auto form = LinearForm::of(expression, trips.size())) {
    std::pair range{form->constant, form->constant};
    for (auto [coefficient, count] : llvm::zip(form->coefficients, trips))
      (coefficient < 0 ? range.first : range.second) += coefficient * (count - 1);
    return range;
  }
  // Interval arithmetic overshoots on division and remainder, so visit every point that matters.
  SmallVector<int64_t> used(trips);
  for (auto [loop, count] : llvm::enumerate(used))
    if (!expression.isFunctionOfDim(loop))
      count = 1;
  SmallVector<int64_t> strides = computeStrides(used);
  std::pair range{INT64_MAX, INT64_MIN};
  for (int64_t point = 0, end = computeProduct(used); point < end; ++point) {
    int64_t value = evaluate(expression, delinearize(point, strides));
    range = {std::min(range.first, value), std::max(range.second, value)};
  }
  return range;
}

void StridedWalk::addInnerLoop(int64_t trips, int64_t stride) {
  if (trips == 1)
    return;
  if (!loops.empty() && loops.back().stride == trips * stride)
    loops.back() = {loops.back().trips * trips, stride};
  else
    loops.push_back({trips, stride});
}

SmallVector<int64_t> StridedWalk::positions() const {
  SmallVector<int64_t> visited{start};
  for (const Loop &loop : llvm::reverse(loops)) {
    size_t inner = visited.size();
    visited.reserve(inner * loop.trips);
    for (int64_t counter = 1; counter < loop.trips; ++counter)
      for (size_t position = 0; position < inner; ++position)
        visited.push_back(visited[position] + counter * loop.stride);
  }
  return visited;
}

std::optional<StridedWalk> StridedWalk::through(ArrayRef<int64_t> positions) {
  StridedWalk walk{.start = positions.front()};
  auto count = static_cast<int64_t>(positions.size());
  for (int64_t inner = 1; inner < count;) {
    Loop loop{.trips = 2, .stride = positions[inner] - walk.start};
    while (loop.trips * inner < count &&
           positions[loop.trips * inner] == walk.start + loop.trips * loop.stride)
      ++loop.trips;
    walk.loops.insert(walk.loops.begin(), loop);
    inner *= loop.trips;
  }
  if (ArrayRef<int64_t>(walk.positions()) != positions)
    return std::nullopt;
  return walk;
}

TileOrder TileOrder::of(ITensorType type) {
  MLIRContext *context = type.getContext();
  TileOrder order{.tile = type.getTileShape()};
  SmallVector<AffineExpr> indices;
  for (auto [trips, step] : llvm::zip(type.getTrips(), type.getSteps())) {
    indices.push_back(getAffineDimExpr(order.trips.size(), context) * (trips == 1 ? 0 : step));
    if (trips > 1)
      order.trips.push_back(trips);
  }
  order.offsets = type.getMap().replaceDimsAndSymbols(indices, {}, order.trips.size(), 0);
  return order;
}

TileOrder TileOrder::covering(ArrayRef<int64_t> shape, ArrayRef<int64_t> tile, MLIRContext *context,
                              ArrayRef<unsigned> dimensions) {
  TileOrder order{.tile = SmallVector<int64_t>(tile)};
  SmallVector<AffineExpr> offsets(shape.size(), getAffineConstantExpr(0, context));
  for (unsigned position = 0; position < shape.size(); ++position) {
    unsigned dimension = dimensions.empty() ? position : dimensions[position];
    if (shape[dimension] == tile[dimension])
      continue;
    offsets[dimension] = getAffineDimExpr(order.trips.size(), context) * tile[dimension];
    order.trips.push_back(shape[dimension] / tile[dimension]);
  }
  order.offsets = AffineMap::get(order.trips.size(), 0, offsets, context);
  return order;
}

ITensorType TileOrder::type(Type scalarType) const {
  return ITensorType::get(scalarType.getContext(), RankedTensorType::get(tile, scalarType), trips,
                          SmallVector<int64_t>(trips.size(), 1), offsets, /*depth=*/0);
}

SmallVector<int64_t> TileOrder::fullShape() const {
  SmallVector<int64_t> shape;
  for (auto [offset, size] : llvm::zip(offsets.getResults(), tile))
    shape.push_back(valueRange(offset, trips).second + size);
  return shape;
}

std::optional<StridedWalk> TileOrder::elementWalk(ArrayRef<int64_t> shape) const {
  SmallVector<int64_t> strides = computeStrides(shape);
  LinearForm position;
  position.coefficients.resize(trips.size());
  for (auto [offset, stride] : llvm::zip(offsets.getResults(), strides))
    if (!addScaled(offset, stride, position))
      return std::nullopt;
  StridedWalk walk{.start = position.constant};
  for (auto [count, stride] : llvm::zip(trips, position.coefficients))
    walk.addInnerLoop(count, stride);
  for (auto [count, stride] : llvm::zip(tile, strides))
    walk.addInnerLoop(count, stride);
  return walk;
}

bool TileOrder::matches(const TileOrder &other) const {
  if (tile != other.tile)
    return false;
  if (trips == other.trips && offsets == other.offsets)
    return true;
  SmallVector<int64_t> shape = fullShape();
  auto walk = elementWalk(shape);
  return shape == other.fullShape() && walk && walk == other.elementWalk(shape);
}

} // namespace lockstep::dataflow
