#include "compiler/hardware/linalg/Constants.h"

#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/weights/Weights.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/Weights.h"
#include "semantics/ir/dataflow/TileOrder.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

DenseElementsAttr elementsOf(Value value) {
  DenseResourceElementsAttr resource;
  if (!matchPattern(value, m_Constant(&resource)))
    return denseConstant(value);
  ShapedType type = resource.getType();
  ArrayRef<char> data = dataOf(resource);
  if (!type.getElementType().isIntOrIndexOrFloat())
    return nullptr;
  unsigned bits = elementBits(type.getElementType());
  if (bits < 8 && type.getElementType().isInteger() && std::ssize(data) == type.getNumElements()) {
    // A file may extend the sign of a narrow element through its byte.
    auto narrowed = llvm::map_to_vector(
        data, [&](char byte) { return APInt(8, static_cast<uint8_t>(byte)).trunc(bits); });
    return DenseElementsAttr::get(type, narrowed);
  }
  bool isSplat = false;
  return DenseElementsAttr::isValidRawBuffer(type, data, isSplat)
             ? DenseElementsAttr::getFromRawBuffer(type, data)
             : nullptr;
}

DenseElementsAttr gatherElements(DenseElementsAttr source, ArrayRef<int64_t> positions,
                                 ShapedType type, Attribute padding) {
  if (source.isSplat() || type.getElementType().isInteger(1)) {
    auto values = source.getValues<Attribute>();
    return DenseElementsAttr::get(type, llvm::map_to_vector(positions, [&](int64_t position) {
                                    return position < 0 ? padding : values[position];
                                  }));
  }
  // An attribute for each element would take a second for every million.
  ArrayRef<char> data = source.getRawData();
  size_t bytes = data.size() / source.getNumElements();
  const char *pad =
      padding
          ? DenseElementsAttr::get(type.clone(ArrayRef<int64_t>{1}), padding).getRawData().data()
          : nullptr;
  std::vector<char> gathered(positions.size() * bytes);
  for (auto [number, position] : llvm::enumerate(positions))
    std::copy_n(position < 0 ? pad : &data[position * bytes], bytes, &gathered[number * bytes]);
  return DenseElementsAttr::getFromRawBuffer(type, gathered);
}

/// The row-major positions in `shape` that `map` visits as its loops run through `extents`.
static std::optional<SmallVector<int64_t>> positionsOf(AffineMap map, ArrayRef<int64_t> extents,
                                                       ArrayRef<int64_t> shape) {
  auto walk =
      TileOrder{SmallVector<int64_t>(shape.size(), 1), llvm::to_vector(extents), map}.elementWalk(
          shape);
  return walk ? std::optional(walk->positions()) : std::nullopt;
}

static AffineMap boxMap(MLIRContext *context, ArrayRef<int64_t> offsets,
                        ArrayRef<int64_t> strides) {
  SmallVector<AffineExpr> position;
  for (auto [dimension, offset] : llvm::enumerate(offsets))
    position.push_back(
        getAffineDimExpr(dimension, context) * (strides.empty() ? 1 : strides[dimension]) + offset);
  return AffineMap::get(offsets.size(), 0, position, context);
}

/// For each element of the op's result, the position in its first operand that it comes from.
static std::optional<SmallVector<int64_t>> sourcePositions(Operation *op, ArrayRef<int64_t> from,
                                                           ArrayRef<int64_t> to) {
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op); slice && op->getNumOperands() == 1)
    return positionsOf(boxMap(op->getContext(), slice.getStaticOffsets(), slice.getStaticStrides()),
                       slice.getStaticSizes(), from);
  if (auto pad = dyn_cast<tensor::PadOp>(op); pad && constantPadding(pad)) {
    SmallVector<int64_t> positions(computeProduct(to), -1);
    auto places = positionsOf(boxMap(op->getContext(), pad.getStaticLow(), {}), from, to);
    for (auto [number, place] : llvm::enumerate(places.value_or(SmallVector<int64_t>())))
      positions[place] = static_cast<int64_t>(number);
    return positions;
  }
  auto move = dyn_cast<linalg::LinalgOp>(op);
  if (!move || op->getNumOperands() != 2 || move.getNumDpsInputs() != 1 ||
      computeProduct(to) > computeProduct(from) ||
      move.getBlock()->getTerminator()->getOperand(0) != move.getBlock()->getArgument(0))
    return std::nullopt;
  SmallVector<AffineMap> maps = move.getIndexingMapsArray();
  if (!maps[1].isPermutation())
    return std::nullopt;
  AffineMap read = withoutIdleRemainders(maps[0], move.getStaticLoopRanges());
  return positionsOf(read.compose(inversePermutation(maps[1])), to, from);
}

Value foldedMove(Operation *op) {
  Value result = op->getResult(0);
  if (op->getNumOperands() == 0 || !op->getOperand(0).getDefiningOp<arith::ConstantOp>())
    return result;
  auto type = dyn_cast<RankedTensorType>(result.getType());
  auto from = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  if (!type || !from || !type.hasStaticShape() || type.getNumElements() == 0 ||
      from.getNumElements() == 0)
    return result;
  auto positions = sourcePositions(op, from.getShape(), type.getShape());
  DenseElementsAttr source = positions || isReshape(op) ? elementsOf(op->getOperand(0)) : nullptr;
  if (!source)
    return result;
  auto pad = dyn_cast<tensor::PadOp>(op);
  OpBuilder builder(op);
  return arith::ConstantOp::create(
      builder, op->getLoc(),
      positions ? gatherElements(source, *positions, type, pad ? constantPadding(pad) : nullptr)
                : source.reshape(type));
}

void foldConstantMove(Operation *op) {
  if (op->getNumResults() != 1 || op->use_empty())
    return;
  if (Value folded = foldedMove(op); folded != op->getResult(0))
    op->getResult(0).replaceAllUsesWith(folded);
}

void foldWeightSlice(tensor::ExtractSliceOp slice) {
  auto positions = isa<BlockArgument>(slice.getSource()) && isExternalWeight(slice.getSource())
                       ? sourcePositions(slice, slice.getSourceType().getShape(), {})
                       : std::nullopt;
  if (!positions)
    return;
  auto cut = [&](const Tensor &whole) {
    Tensor part(slice.getType());
    int64_t bytes = elementBytes(whole.elementType());
    for (auto [number, position] : llvm::enumerate(*positions))
      std::copy_n(&whole.bytes()[position * bytes], bytes, &part.mutableBytes()[number * bytes]);
    return std::vector{std::move(part)};
  };
  for (Value part : deriveWeights(slice.getSource(), cut))
    slice.replaceAllUsesWith(part);
}

TypedAttr fillValue(Value tensor) {
  if (DenseElementsAttr constant = denseConstant(tensor))
    return constant.isSplat() ? dyn_cast<TypedAttr>(constant.getSplatValue<Attribute>()) : nullptr;
  auto fill = tensor.getDefiningOp<linalg::LinalgOp>();
  if (!fill || fill->getNumResults() != 1 || !fill.getIndexingMapsArray().back().isPermutation())
    return nullptr;
  Value yielded = fill.getBlock()->getTerminator()->getOperand(0);
  if (auto argument = dyn_cast<BlockArgument>(yielded);
      argument && argument.getOwner() == fill.getBlock())
    yielded = fill->getOperand(argument.getArgNumber());
  TypedAttr value;
  return matchPattern(yielded, m_Constant(&value)) && !isa<ShapedType>(value.getType()) ? value
                                                                                        : nullptr;
}

} // namespace lockstep::hardware
