#include "compiler/intrinsics/calls/Place.h"

#include "compiler/Passes.h"
#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::intrinsics {

bool isWholeBytes(Type element) {
  return !element.isIndex() && elementBits(element) == 8 * elementBytes(element);
}

Value reshapeValue(ImplicitLocOpBuilder &builder, Value value, Type type) {
  auto from = dyn_cast<VectorType>(value.getType());
  if (value.getType() == type)
    return value;
  if (!from)
    return vector::BroadcastOp::create(builder, type, value);
  if (!isa<VectorType>(type))
    return vector::ExtractOp::create(builder, value, SmallVector<int64_t>(from.getRank(), 0));
  return vector::ShapeCastOp::create(builder, type, value);
}

Place Place::whole(Builder &builder, Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  int64_t count = type.getNumElements();
  if (type.getRank() != 1)
    buffer = memref::ReinterpretCastOp::create(
        builder, MemRefType::get(count, type.getElementType()), buffer, 0, {count}, {1});
  return {buffer, builder.getIndexAttr(0), llvm::to_vector(type.getShape()),
          computeStrides(type.getShape())};
}

Place Place::allocate(Builder &builder, ArrayRef<int64_t> shape, MemRefType carrier,
                      int64_t alignment, int64_t gap) {
  SmallVector<int64_t> strides = carrier.getStridesAndOffset().first;
  int64_t span = 1;
  for (auto [stride, size] : llvm::zip(strides, shape))
    if (ShapedType::isStatic(stride))
      span += stride * (size - 1);
  for (auto [stride, size] : llvm::reverse(llvm::zip(strides, shape)))
    if (ShapedType::isDynamic(stride)) {
      stride = span + gap;
      span += stride * (size - 1);
    }
  Value flat =
      memref::AllocOp::create(builder, MemRefType::get(span + gap, carrier.getElementType()),
                              alignment > 1 ? builder.getI64IntegerAttr(alignment) : nullptr);
  return {flat, builder.getIndexAttr(0), llvm::to_vector(shape), strides};
}

std::optional<Place> Place::reshaped(ArrayRef<int64_t> shape) const {
  Place result{flat, offset, llvm::to_vector(shape), SmallVector<int64_t>(shape.size(), 1)};
  // From the innermost: `left` elements, `stride` apart, are yet to be given to a dimension.
  size_t next = sizes.size();
  int64_t left = 1;
  int64_t stride = 1;
  for (auto [size, own] : llvm::reverse(llvm::zip(shape, result.strides))) {
    while (left % size != 0) {
      if (sizes[--next] == 1)
        continue;
      if (left == 1)
        stride = strides[next];
      else if (strides[next] != stride * left)
        return std::nullopt;
      left *= sizes[next];
    }
    own = stride;
    stride *= size;
    left /= size;
  }
  return result;
}

bool Place::suits(MemRefType carrier) const {
  auto [wanted, start] = carrier.getStridesAndOffset();
  if (ShapedType::isStatic(start) && !isZeroInteger(offset))
    return false;
  if (carrier.getLayout().isIdentity())
    wanted = computeStrides(sizes);
  return llvm::all_of(llvm::zip(sizes, strides, wanted), [](const auto &dimension) {
    auto [size, own, asked] = dimension;
    return size == 1 || (own > 0 && (own == asked || ShapedType::isDynamic(asked)));
  });
}

Value Place::as(Builder &builder, MemRefType carrier) const {
  auto [wanted, start] = carrier.getStridesAndOffset();
  SmallVector<int64_t> compact = computeStrides(sizes);
  auto operand = [&](int64_t asked, int64_t own) -> OpFoldResult {
    if (ShapedType::isStatic(asked))
      return builder.getIndexAttr(asked);
    return arith::ConstantIndexOp::create(builder, own).getResult();
  };
  SmallVector<OpFoldResult> extents;
  SmallVector<OpFoldResult> steps;
  for (auto [dimension, size] : llvm::enumerate(sizes)) {
    extents.push_back(operand(carrier.getDimSize(dimension), size));
    steps.push_back(operand(wanted[dimension], carrier.getLayout().isIdentity()
                                                   ? compact[dimension]
                                                   : strides[dimension]));
  }
  OpFoldResult first = ShapedType::isStatic(start)
                           ? offset
                           : getValueOrCreateConstantIndexOp(builder, builder.getLoc(), offset);
  MemRefType plain = MemRefType::Builder(carrier).setMemorySpace(nullptr);
  Value view = memref::ReinterpretCastOp::create(builder, plain, flat, first, extents, steps);
  return plain == carrier ? view : memref::MemorySpaceCastOp::create(builder, carrier, view);
}

std::pair<Value, AffineMap> Place::view(Builder &builder) const {
  Place kept{flat, offset};
  SmallVector<AffineExpr> indices;
  for (auto [dimension, size, stride] : llvm::enumerate(sizes, strides)) {
    if (stride == 0 && size != 1)
      continue;
    kept.sizes.push_back(size);
    kept.strides.push_back(std::max<int64_t>(stride, 1));
    indices.push_back(builder.getAffineDimExpr(dimension));
  }
  auto layout = StridedLayoutAttr::get(builder.getContext(), ShapedType::kDynamic, kept.strides);
  return {kept.as(builder, MemRefType::get(kept.sizes, getElementTypeOrSelf(flat), layout)),
          AffineMap::get(sizes.size(), 0, indices, builder.getContext())};
}

void Place::copyTo(Builder &builder, const Place &target,
                   function_ref<Value(Builder &, Value, Value)> combine) const {
  std::optional<Place> suited = target.reshaped(sizes);
  Place from = suited ? *this : reshaped(target.sizes).value_or(*this);
  Place to = suited.value_or(target);
  // Where the target repeats an element, the first one is written.
  for (auto [stride, size, own] : llvm::zip(to.strides, to.sizes, from.sizes))
    if (stride == 0)
      size = own = 1;
  auto [source, sourceMap] = from.view(builder);
  auto [buffer, map] = to.view(builder);
  auto body = [&](OpBuilder &nested, Location loc, ValueRange elements) {
    Builder inner(loc, nested);
    linalg::YieldOp::create(inner,
                            combine ? combine(inner, elements[1], elements[0]) : elements[0]);
  };
  linalg::GenericOp::create(builder, source, buffer, ArrayRef{sourceMap, map},
                            SmallVector(to.sizes.size(), utils::IteratorType::parallel), body);
}

namespace {

/// Elements in a row, and for each the first lane that it fills.
struct Run {
  int64_t start;
  SmallVector<int64_t> lanes;
};

} // namespace

static SmallVector<int64_t> offsetsOf(const Place &place) {
  SmallVector<int64_t> offsets = {0};
  for (auto [size, stride] : llvm::zip(place.sizes, place.strides)) {
    SmallVector<int64_t> finer;
    for (int64_t outer : offsets)
      for (int64_t step : llvm::seq(size))
        finer.push_back(outer + step * stride);
    offsets = std::move(finer);
  }
  return offsets;
}

static SmallVector<Run> runsOf(const Place &place) {
  std::map<int64_t, int64_t> firstLanes;
  for (auto [lane, offset] : llvm::enumerate(offsetsOf(place)))
    firstLanes.try_emplace(offset, lane);
  SmallVector<Run> runs;
  for (auto [offset, lane] : firstLanes) {
    if (runs.empty() || runs.back().start + std::ssize(runs.back().lanes) != offset ||
        !isWholeBytes(getElementTypeOrSelf(place.flat)))
      runs.push_back({offset});
    runs.back().lanes.push_back(lane);
  }
  return runs;
}

static Value addressOf(ImplicitLocOpBuilder &builder, const Place &place, const Run &run) {
  return builder.createOrFold<arith::AddIOp>(
      getValueOrCreateConstantIndexOp(builder, builder.getLoc(), place.offset),
      arith::ConstantIndexOp::create(builder, run.start));
}

static Value pickLanes(ImplicitLocOpBuilder &builder, Value vector, ArrayRef<int64_t> lanes) {
  if (llvm::equal(lanes, llvm::seq(cast<VectorType>(vector.getType()).getNumElements())))
    return vector;
  return vector::ShuffleOp::create(builder, vector, vector, lanes);
}

Value Place::load(Builder &builder, Type carrier) const {
  Type element = getElementTypeOrSelf(flat);
  SmallVector<Run> runs = runsOf(*this);
  int64_t count = 0;
  for (const Run &run : runs)
    count += std::ssize(run.lanes);
  if (count == 1)
    return reshapeValue(
        builder, memref::LoadOp::create(builder, flat, addressOf(builder, *this, runs.front())),
        carrier);

  auto type = VectorType::get(count, element);
  Value joined = arith::ConstantOp::create(builder, builder.getZeroAttr(type));
  DenseMap<int64_t, int64_t> positions;
  for (const Run &run : runs) {
    auto position = static_cast<int64_t>(positions.size());
    for (int64_t step : llvm::seq(std::ssize(run.lanes)))
      positions[run.start + step] = position + step;
    Value address = addressOf(builder, *this, run);
    if (run.lanes.size() == 1) {
      Value one = memref::LoadOp::create(builder, flat, address);
      joined = vector::InsertOp::create(builder, one, joined, position);
      continue;
    }
    Value part = vector::LoadOp::create(builder, VectorType::get(std::ssize(run.lanes), element),
                                        flat, address);
    joined = runs.size() == 1
                 ? part
                 : vector::InsertStridedSliceOp::create(builder, part, joined, position, 1);
  }
  auto lanes = llvm::map_to_vector(offsetsOf(*this), [&](int64_t at) { return positions[at]; });
  return reshapeValue(builder, pickLanes(builder, joined, lanes), carrier);
}

void Place::store(Builder &builder, Value value) const {
  value = reshapeValue(builder, value,
                       VectorType::get(llvm::product_of(sizes), getElementTypeOrSelf(flat)));
  for (const Run &run : runsOf(*this)) {
    Value address = addressOf(builder, *this, run);
    if (run.lanes.size() == 1)
      memref::StoreOp::create(builder, vector::ExtractOp::create(builder, value, run.lanes.front()),
                              flat, address);
    else
      vector::StoreOp::create(builder, pickLanes(builder, value, run.lanes), flat, address);
  }
}

} // namespace lockstep::intrinsics
