#include "compiler/hardware/linalg/Generics.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;

namespace lockstep::hardware {

Value buildElementwise(OpBuilder &builder, Location location, RankedTensorType type,
                       ValueRange inputs, ElementBuilder element, ArrayRef<AffineMap> maps) {
  SmallVector<AffineMap> allMaps(maps);
  allMaps.resize(inputs.size() + 1, builder.getMultiDimIdentityMap(type.getRank()));
  Value empty = tensor::EmptyOp::create(builder, location, type, ValueRange());
  return linalg::GenericOp::create(
             builder, location, type, inputs, empty, allMaps,
             SmallVector<utils::IteratorType>(type.getRank(), utils::IteratorType::parallel),
             [&](OpBuilder &inner, Location, ValueRange arguments) {
               linalg::YieldOp::create(inner, location, element(inner, arguments));
             })
      .getResult(0);
}

Value buildCopy(OpBuilder &builder, Location location, Value tensor) {
  return buildElementwise(builder, NameLoc::get(builder.getStringAttr("copy"), location),
                          cast<RankedTensorType>(tensor.getType()), tensor,
                          [](OpBuilder &, ValueRange elements) { return elements[0]; });
}

SmallVector<Value> buildIndices(OpBuilder &builder, Location location, int64_t count) {
  SmallVector<Value> indices;
  for (int64_t loop = 0; loop < count; ++loop)
    indices.push_back(linalg::IndexOp::create(builder, location, loop));
  return indices;
}

static Value buildBoth(OpBuilder &builder, Location location, Value first, Value second) {
  if (!first || !second)
    return first ? first : second;
  return arith::AndIOp::create(builder, location, first, second);
}

Value buildInRange(OpBuilder &builder, Location location, Value index, int64_t begin, int64_t end,
                   int64_t extent) {
  auto compare = [&](arith::CmpIPredicate predicate, int64_t bound) -> Value {
    return arith::CmpIOp::create(builder, location, predicate, index,
                                 indexConstant(builder, location, bound));
  };
  Value above = begin > 0 ? compare(arith::CmpIPredicate::sge, begin) : Value();
  Value below = end < extent ? compare(arith::CmpIPredicate::slt, end) : Value();
  return buildBoth(builder, location, above, below);
}

Value buildChoice(OpBuilder &builder, Location location, ArrayRef<Value> conditions, Value inside,
                  Value outside) {
  Value all;
  for (Value condition : conditions)
    all = buildBoth(builder, location, all, condition);
  return all ? arith::SelectOp::create(builder, location, all, inside, outside) : inside;
}

TypedAttr constantPadding(tensor::PadOp pad) {
  auto isNegative = [](int64_t amount) { return amount < 0; }; // Dynamic amounts are too.
  TypedAttr value;
  Value yielded = pad.getConstantPaddingValue();
  if (!yielded || !matchPattern(yielded, m_Constant(&value)) ||
      llvm::any_of(pad.getStaticLow(), isNegative) || llvm::any_of(pad.getStaticHigh(), isNegative))
    return nullptr;
  return value;
}

Value buildReshape(OpBuilder &builder, Location location, Value tensor, RankedTensorType type) {
  auto from = cast<RankedTensorType>(tensor.getType());
  if (from == type)
    return tensor;
  auto oneGroup = [](RankedTensorType of) {
    return SmallVector<ReassociationIndices>{llvm::to_vector<2>(llvm::seq(of.getRank()))};
  };
  if (from.getRank() > 1)
    tensor = tensor::CollapseShapeOp::create(builder, location, tensor, oneGroup(from));
  if (type.getRank() > 1)
    tensor = tensor::ExpandShapeOp::create(builder, location, type, tensor, oneGroup(type));
  return tensor;
}

Value buildSlice(OpBuilder &builder, Location location, Value tensor, ArrayRef<int64_t> offsets,
                 ArrayRef<int64_t> sizes) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (type.getShape() == sizes)
    return tensor;
  if (isEmptyTensor(tensor))
    return tensor::EmptyOp::create(builder, location, sizes, type.getElementType());
  return tensor::ExtractSliceOp::create(builder, location, type.clone(sizes), tensor, ValueRange(),
                                        ValueRange(), ValueRange(), offsets, sizes,
                                        SmallVector<int64_t>(sizes.size(), 1));
}

bool isStaticBox(tensor::ExtractSliceOp slice) {
  return slice && slice->getNumOperands() == 1 && slice.hasUnitStride() &&
         slice.getSourceType().hasStaticShape() && slice.getType().getNumElements() > 0;
}

bool hasSchedule(Operation *op) {
  return op->hasAttr(unrollAttribute) || op->hasAttr(tileAttribute) ||
         op->hasAttr(orderAttribute) || op->hasAttr(interleaveAttribute) ||
         op->hasAttr(instructionAttribute);
}

bool isPlain(AffineMap map, ArrayRef<int64_t> shape) {
  return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
         llvm::all_of_zip(map.getResults(), shape, [](AffineExpr position, int64_t extent) {
           return isa<AffineDimExpr>(position) || extent == 1;
         });
}

bool isReshape(Operation *op) {
  return isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op);
}

bool isView(Operation *op) {
  auto pad = dyn_cast<tensor::PadOp>(op);
  return pad ? constantPadding(pad) != nullptr : isReshape(op);
}

bool isEmptyTensor(Value tensor) {
  return isa_and_present<tensor::EmptyOp, dataflow::TensorInstanceOp>(tensor.getDefiningOp());
}

bool isOnChipConstant(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  return constant && !constant->hasAttr(externalAttribute);
}

AffineMap withIdleRemainders(AffineMap map, ArrayRef<int64_t> extents, ArrayRef<int64_t> shape) {
  SmallVector<AffineExpr> positions(map.getResults());
  for (auto [position, size] : llvm::zip(positions, shape))
    if (auto loop = dyn_cast<AffineDimExpr>(position); loop && extents[loop.getPosition()] != size)
      position = position % extents[loop.getPosition()];
  return AffineMap::get(map.getNumDims(), 0, positions, map.getContext());
}

AffineMap withoutIdleRemainders(AffineMap map, ArrayRef<int64_t> extents) {
  for (auto [position, extent] : llvm::enumerate(extents)) {
    AffineExpr loop = getAffineDimExpr(position, map.getContext());
    if (extent > 1)
      map = map.replace(loop % extent, loop, map.getNumDims(), map.getNumSymbols());
  }
  return map;
}

FailureOr<linalg::GenericOp> generalize(RewriterBase &rewriter, linalg::LinalgOp op) {
  if (auto generic = dyn_cast<linalg::GenericOp>(*op))
    return generic;
  if (!op->getLoc()->findInstanceOf<NameLoc>())
    op->setLoc(NameLoc::get(rewriter.getStringAttr(op->getName().stripDialect()), op->getLoc()));
  DictionaryAttr attributes = op->getDiscardableAttrDictionary();
  rewriter.setInsertionPoint(op);
  FailureOr<linalg::GenericOp> generic = linalg::generalizeNamedOp(rewriter, op);
  for (NamedAttribute attribute : attributes)
    if (succeeded(generic) && attribute.getName().strref().starts_with("lockstep."))
      (*generic)->setAttr(attribute.getName(), attribute.getValue());
  return generic;
}

} // namespace lockstep::hardware
