#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Generics.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_CONVERTTENSORPRIMITIVETOLINALG
#include "compiler/hardware/TensorPasses.h.inc"

static bool isStatic(ArrayRef<int64_t> values) { return !ShapedType::isDynamicShape(values); }

/// `part` at `offsets` in a tensor whose other elements are those of `around`. With `strides`, only
/// every so many elements of `part` are taken.
static Value overlay(OpBuilder &builder, Location location, Value part, ArrayRef<int64_t> offsets,
                     Value around, ArrayRef<int64_t> strides = {}) {
  auto type = cast<RankedTensorType>(around.getType());
  ArrayRef<int64_t> sizes = cast<RankedTensorType>(part.getType()).getShape();
  if (llvm::is_contained(sizes, 0))
    return around;
  SmallVector<int64_t> high;
  for (auto [extent, offset, size] : llvm::zip(type.getShape(), offsets, sizes))
    high.push_back(extent - offset - size);
  Value zero =
      arith::ConstantOp::create(builder, location, builder.getZeroAttr(type.getElementType()));
  Value padded = tensor::PadOp::create(builder, location, type, part,
                                       getAsIndexOpFoldResult(builder.getContext(), offsets),
                                       getAsIndexOpFoldResult(builder.getContext(), high), zero);
  return buildElementwise(
      builder, location, type, {padded, around}, [&](OpBuilder &inner, ValueRange elements) {
        SmallVector<Value> inside = buildIndices(inner, location, type.getRank());
        for (auto [dimension, stride] : llvm::enumerate(strides))
          if (stride > 1) {
            Value phase = arith::RemUIOp::create(inner, location, inside[dimension],
                                                 indexConstant(inner, location, stride));
            int64_t wanted = offsets[dimension] % stride;
            inside.push_back(buildInRange(inner, location, phase, wanted, wanted + 1, stride));
          }
        for (auto [index, offset, size, extent] :
             llvm::zip(inside, offsets, sizes, type.getShape()))
          index = buildInRange(inner, location, index, offset, offset + size, extent);
        return buildChoice(inner, location, inside, elements[0], elements[1]);
      });
}

/// A generic that computes each element from its indices, as a pad's or a generator's body does.
static Value generate(OpBuilder &builder, Location location, RankedTensorType type, Block &body) {
  return buildElementwise(builder, location, type, {}, [&](OpBuilder &inner, ValueRange) {
    IRMapping copies;
    copies.map(body.getArguments(), buildIndices(inner, location, type.getRank()));
    for (Operation &op : body.without_terminator())
      inner.clone(op, copies);
    return copies.lookupOrDefault(body.getTerminator()->getOperand(0));
  });
}

static Value convert(OpBuilder &builder, Location location, tensor::ExtractSliceOp slice) {
  if (!isStatic(slice.getStaticOffsets()) || !isStatic(slice.getStaticStrides()))
    return {};
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  SmallVector<AffineExpr> position;
  unsigned loops = 0;
  for (auto [dimension, offset, stride] :
       llvm::enumerate(slice.getStaticOffsets(), slice.getStaticStrides()))
    position.push_back(dropped[dimension] ? builder.getAffineConstantExpr(offset)
                                          : builder.getAffineDimExpr(loops++) * stride + offset);
  AffineMap map = withIdleRemainders(AffineMap::get(loops, 0, position, builder.getContext()),
                                     slice.getType().getShape(), slice.getSourceType().getShape());
  return buildElementwise(
      builder, location, slice.getType(), slice.getSource(),
      [](OpBuilder &, ValueRange elements) { return elements[0]; }, map);
}

static Value convert(OpBuilder &builder, Location location, tensor::InsertSliceOp insert) {
  ArrayRef<int64_t> strides = insert.getStaticStrides();
  if (!isStatic(insert.getStaticOffsets()) ||
      llvm::any_of(strides, [](int64_t stride) { return stride < 1; }))
    return {};
  if (insert.getSourceType().getNumElements() == 0)
    return insert.getDest();
  // The source gets its dropped dimensions back, and repeats each element up to the next.
  llvm::SmallBitVector dropped = insert.getDroppedDims();
  SmallVector<int64_t> spans;
  SmallVector<AffineExpr> position;
  for (auto [dimension, size, stride] : llvm::enumerate(insert.getStaticSizes(), strides)) {
    spans.push_back(((size - 1) * stride) + 1);
    if (!dropped[dimension])
      position.push_back(builder.getAffineDimExpr(dimension).floorDiv(stride));
  }
  auto type = RankedTensorType::get(spans, insert.getType().getElementType());
  Value part = insert.getSource();
  if (type != part.getType())
    part = buildElementwise(
        builder, location, type, part, [](OpBuilder &, ValueRange elements) { return elements[0]; },
        AffineMap::get(spans.size(), 0, position, builder.getContext()));
  return overlay(builder, location, part, insert.getStaticOffsets(), insert.getDest(), strides);
}

static Value convert(OpBuilder &builder, Location location, tensor::ConcatOp concat) {
  RankedTensorType type = concat.getResultType();
  Value whole = arith::ConstantOp::create(builder, location, builder.getZeroAttr(type));
  SmallVector<int64_t> offsets(type.getRank(), 0);
  for (Value part : concat.getInputs()) {
    whole = overlay(builder, location, part, offsets, whole);
    offsets[concat.getDim()] += cast<ShapedType>(part.getType()).getShape()[concat.getDim()];
  }
  return whole;
}

static Value convert(OpBuilder &builder, Location location, tensor::PadOp pad) {
  auto isNegative = [](int64_t amount) { return amount < 0; };
  if (constantPadding(pad) || llvm::any_of(pad.getStaticLow(), isNegative) ||
      llvm::any_of(pad.getStaticHigh(), isNegative))
    return {};
  return overlay(builder, location, pad.getSource(), pad.getStaticLow(),
                 generate(builder, location, pad.getResultType(), pad.getRegion().front()));
}

static Value convert(OpBuilder &builder, Location location, tensor::GenerateOp op) {
  return generate(builder, location, op.getType(), op.getBody().front());
}

static Value convert(OpBuilder &builder, Location location, tensor::SplatOp splat) {
  return buildElementwise(builder, location, splat.getType(), {},
                          [&](OpBuilder &, ValueRange) { return splat.getInput(); });
}

static Value convert(OpBuilder &builder, Location location, tensor::FromElementsOp op) {
  RankedTensorType type = op.getType();
  if (op.getElements().empty())
    return {};
  return buildElementwise(builder, location, type, {}, [&](OpBuilder &inner, ValueRange) {
    SmallVector<Value> indices = buildIndices(inner, location, type.getRank());
    SmallVector<int64_t> strides = computeStrides(type.getShape());
    Value chosen = op.getElements().front();
    for (auto [position, element] : llvm::drop_begin(llvm::enumerate(op.getElements()))) {
      SmallVector<Value> here;
      for (auto [index, at, extent] : llvm::zip(
               indices, delinearize(static_cast<int64_t>(position), strides), type.getShape()))
        here.push_back(buildInRange(inner, location, index, at, at + 1, extent));
      chosen = buildChoice(inner, location, here, element, chosen);
    }
    return chosen;
  });
}

static Value convert(OpBuilder &builder, Location location, tensor::ReshapeOp reshape) {
  Value tensor = reshape.getSource();
  auto from = cast<RankedTensorType>(tensor.getType());
  auto to = cast<RankedTensorType>(reshape.getType());
  if (from.getRank() == 0 || to.getRank() == 0)
    return {};
  return buildReshape(builder, location, tensor, to);
}

static bool hasStaticShapes(Operation *op) {
  auto isDynamic = [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && !shaped.hasStaticShape();
  };
  return llvm::none_of(op->getOperandTypes(), isDynamic) &&
         llvm::none_of(op->getResultTypes(), isDynamic);
}

namespace {

struct ConvertTensorPrimitiveToLinalg
    : impl::ConvertTensorPrimitiveToLinalgBase<ConvertTensorPrimitiveToLinalg> {
  using ConvertTensorPrimitiveToLinalgBase::ConvertTensorPrimitiveToLinalgBase;

  void runOnOperation() override {
    for (Operation *op : collect<Operation *>(getOperation())) {
      if (!isa_and_present<func::FuncOp>(op->getParentOp()) || !hasStaticShapes(op))
        continue;
      OpBuilder builder(op);
      Location location =
          NameLoc::get(builder.getStringAttr(op->getName().stripDialect()), op->getLoc());
      Value result =
          TypeSwitch<Operation *, Value>(op)
              .Case<tensor::ExtractSliceOp, tensor::InsertSliceOp, tensor::ConcatOp, tensor::PadOp,
                    tensor::GenerateOp, tensor::SplatOp, tensor::FromElementsOp, tensor::ReshapeOp>(
                  [&](auto primitive) { return convert(builder, location, primitive); })
              .Default(Value());
      if (result) {
        op->getResult(0).replaceAllUsesWith(result);
        op->erase();
      }
    }
  }
};

} // namespace
} // namespace lockstep::hardware
