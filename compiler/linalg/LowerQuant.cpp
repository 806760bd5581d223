#include "compiler/Passes.h"
#include "compiler/Rewriting.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::quant;

namespace lockstep {

#define GEN_PASS_DEF_LOWERQUANT
#include "compiler/Passes.h.inc"

namespace {

/// A table of scales and zero points, and the entry that belongs to each element of a tensor.
struct Parameters {
  SmallVector<double> scales, zeros;
  SmallVector<int64_t> shape;
  SmallVector<AffineExpr> position;
};

} // namespace

/// The table is empty for a type that is not uniformly quantized.
static Parameters parametersOf(QuantizedType type) {
  Parameters table;
  if (auto layer = dyn_cast<UniformQuantizedType>(type)) {
    table.scales = {layer.getScale()};
    table.zeros = {static_cast<double>(layer.getZeroPoint())};
  } else if (auto axis = dyn_cast<UniformQuantizedPerAxisType>(type)) {
    llvm::append_range(table.scales, axis.getScales());
    llvm::append_range(table.zeros, axis.getZeroPoints());
    table.shape = {std::ssize(table.scales)};
    table.position = {getAffineDimExpr(axis.getQuantizedDimension(), type.getContext())};
  } else if (auto grid = dyn_cast<UniformQuantizedSubChannelType>(type)) {
    for (const APFloat &scale : grid.getScales().getValues<APFloat>())
      table.scales.push_back(scale.convertToDouble());
    for (const APInt &zero : grid.getZeroPoints().getValues<APInt>())
      table.zeros.push_back(zero.roundToDouble(type.isSigned()));
    table.shape = llvm::to_vector(grid.getScales().getType().getShape());
    table.position.assign(table.shape.size(), getAffineConstantExpr(0, type.getContext()));
    for (auto [dimension, size] : grid.getBlockSizeInfo())
      table.position[dimension] = getAffineDimExpr(dimension, type.getContext()).floorDiv(size);
  }
  return table;
}

/// `operands` are a real number, its scale and its zero point. The limits of every storage type are
/// exact in f64.
static Value quantize(ImplicitLocOpBuilder &builder, QuantizedType type, ValueRange operands) {
  Value scaled = arith::DivFOp::create(builder, operands[0], operands[1]);
  Value value = arith::AddFOp::create(builder, scaled, operands[2]);
  if (!value.getType().isF64())
    value = arith::ExtFOp::create(builder, builder.getF64Type(), value);
  auto limit = [&](int64_t number) -> Value {
    return arith::ConstantOp::create(builder, builder.getF64FloatAttr(static_cast<double>(number)));
  };
  value = arith::MinimumFOp::create(builder, value, limit(type.getStorageTypeMax()));
  value = arith::MaximumFOp::create(builder, value, limit(type.getStorageTypeMin()));
  if (type.isSigned())
    return arith::FPToSIOp::create(builder, type.getStorageType(), value);
  return arith::FPToUIOp::create(builder, type.getStorageType(), value);
}

static Value dequantize(ImplicitLocOpBuilder &builder, QuantizedType type, ValueRange operands) {
  Type real = type.getExpressedType();
  Value value = type.isSigned() ? Value(arith::SIToFPOp::create(builder, real, operands[0]))
                                : arith::UIToFPOp::create(builder, real, operands[0]);
  return arith::MulFOp::create(builder, arith::SubFOp::create(builder, value, operands[2]),
                               operands[1]);
}

static Value constantOf(ImplicitLocOpBuilder &builder, ArrayRef<double> values,
                        ArrayRef<int64_t> shape, Type element) {
  auto numbers = llvm::map_to_vector(
      values, [&](double value) -> Attribute { return builder.getFloatAttr(element, value); });
  return arith::ConstantOp::create(
      builder, shape.empty()
                   ? cast<TypedAttr>(numbers.front())
                   : DenseElementsAttr::get(RankedTensorType::get(shape, element), numbers));
}

/// Expects the op's types to be storage types already.
static LogicalResult lowerCast(Operation *op, QuantizedType type) {
  Parameters table = parametersOf(type);
  if (table.scales.empty() || isa<UnrankedTensorType>(op->getResult(0).getType()))
    return op->emitOpError("is compiled only for '!quant.uniform' scalars and ranked tensors");
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto compute = isa<QuantizeCastOp>(op) ? quantize : dequantize;
  SmallVector<Value> operands = {op->getOperand(0)};
  for (ArrayRef<double> values : {ArrayRef(table.scales), ArrayRef(table.zeros)})
    operands.push_back(constantOf(builder, values, table.shape, type.getExpressedType()));

  if (auto result = dyn_cast<RankedTensorType>(op->getResult(0).getType())) {
    AffineMap whole = builder.getMultiDimIdentityMap(result.getRank());
    AffineMap entry = AffineMap::get(result.getRank(), 0, table.position, op->getContext());
    Value empty =
        tensor::EmptyOp::create(builder, tensor::getMixedSizes(builder, op->getLoc(), operands[0]),
                                result.getElementType());
    op->replaceAllUsesWith(linalg::GenericOp::create(
        builder, result, operands, empty, ArrayRef{whole, entry, entry, whole},
        SmallVector(result.getRank(), utils::IteratorType::parallel),
        [&](OpBuilder &inner, Location loc, ValueRange elements) {
          ImplicitLocOpBuilder body(loc, inner);
          linalg::YieldOp::create(body, compute(body, type, elements));
        }));
  } else {
    op->getResult(0).replaceAllUsesWith(compute(builder, type, operands));
  }
  op->erase();
  return success();
}

namespace {

struct LowerQuant : impl::LowerQuantBase<LowerQuant> {
  void runOnOperation() override {
    SmallVector<std::pair<Operation *, QuantizedType>> casts;
    for (auto op : collect<QuantizeCastOp>(getOperation()))
      casts.emplace_back(op, op.getQuantizedType());
    for (auto op : collect<DequantizeCastOp>(getOperation()))
      casts.emplace_back(op, op.getQuantizedType());

    AttrTypeReplacer replacer;
    replacer.addReplacement([](QuantizedType type) { return type.getStorageType(); });
    replacer.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false, /*replaceTypes=*/true);
    for (auto op : collect<StorageCastOp>(getOperation())) {
      op->replaceAllUsesWith(op->getOperands());
      op.erase();
    }
    for (auto [op, type] : casts)
      if (failed(lowerCast(op, type)))
        return signalPassFailure();
  }
};

} // namespace

} // namespace lockstep
