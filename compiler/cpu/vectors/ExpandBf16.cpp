#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_EXPANDBF16
#include "compiler/cpu/Passes.h.inc"

static bool isBf16(Type type) {
  return !isa<TensorType>(type) && getElementTypeOrSelf(type).isBF16();
}

namespace {

/// Conversions to and from bf16 as integer arithmetic, on scalars or vectors.
class Converter {
public:
  explicit Converter(Operation *before) : builder(before->getLoc(), before) {}

  Value extend(Value half) {
    Value bits = convert<arith::BitcastOp>(half, builder.getI16Type());
    bits = convert<arith::ExtUIOp>(bits, builder.getI32Type());
    return convert<arith::BitcastOp>(with<arith::ShLIOp>(bits, 16), builder.getF32Type());
  }

  /// To nearest, ties to even.
  Value round(Value value) {
    if (getElementTypeOrSelf(value).isF64())
      value = roundToOddF32(value);
    Value bits = convert<arith::BitcastOp>(value, builder.getI32Type());
    Value high = with<arith::ShRUIOp>(bits, 16);
    Value bias = with<arith::AddIOp>(with<arith::AndIOp>(high, 1), 0x7fff);
    Value rounded = with<arith::ShRUIOp>(arith::AddIOp::create(builder, bits, bias), 16);
    Value isNan = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, value, value);
    Value quiet = with<arith::OrIOp>(high, 0x40);
    bits = convert<arith::TruncIOp>(arith::SelectOp::create(builder, isNan, quiet, rounded),
                                    builder.getI16Type());
    return convert<arith::BitcastOp>(bits, builder.getBF16Type());
  }

  template <typename OpType>
  Value convert(Value value, Type element) {
    return OpType::create(builder, withElement(value.getType(), element), value);
  }

  ImplicitLocOpBuilder builder;

private:
  template <typename OpType>
  Value with(Value bits, int32_t constant) {
    TypedAttr value = builder.getI32IntegerAttr(constant);
    if (auto type = dyn_cast<VectorType>(bits.getType()))
      value = DenseElementsAttr::get(type, constant);
    return OpType::create(builder, bits, arith::ConstantOp::create(builder, value));
  }

  /// Truncates, and sets the last bit if anything was lost, so that rounding again is harmless.
  Value roundToOddF32(Value wide) {
    Value nearest = convert<arith::TruncFOp>(wide, builder.getF32Type());
    Value kept =
        math::AbsFOp::create(builder, convert<arith::ExtFOp>(nearest, builder.getF64Type()));
    Value wanted = math::AbsFOp::create(builder, wide);
    auto flag = [&](arith::CmpFPredicate predicate) {
      return convert<arith::ExtUIOp>(arith::CmpFOp::create(builder, predicate, kept, wanted),
                                     builder.getI32Type());
    };
    Value bits = convert<arith::BitcastOp>(nearest, builder.getI32Type());
    bits = arith::SubIOp::create(builder, bits, flag(arith::CmpFPredicate::OGT));
    bits = arith::OrIOp::create(builder, bits, flag(arith::CmpFPredicate::ONE));
    return convert<arith::BitcastOp>(bits, builder.getF32Type());
  }
};

} // namespace

static LogicalResult expand(Operation *op) {
  Converter converter(op);
  OpBuilder &builder = converter.builder;
  Value result = op->getResult(0);
  Type source = getElementTypeOrSelf(op->getOperand(0));
  bool fromInteger = isa<arith::SIToFPOp, arith::UIToFPOp>(op);
  // These would round twice, and could then be an ulp off.
  if (isa<math::FmaOp, vector::FMAOp, vector::ReductionOp>(op) ||
      (fromInteger && source.getIntOrFloatBitWidth() > 53))
    return emitError(op->getLoc()) << "a CPU cannot round this '" << op->getName()
                                   << "' straight to bf16; compute it in f32 and truncate";

  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return isBf16(operand.getType()) ? converter.extend(operand) : operand;
  });
  Value wide = operands.front();
  if (!isa<arith::TruncFOp>(op) &&
      !(isa<arith::ExtFOp>(op) && wide.getType() == result.getType())) {
    Operation *clone = builder.clone(*op);
    clone->setOperands(operands);
    wide = clone->getResult(0);
    if (isBf16(result.getType()))
      wide.setType(
          withElement(wide.getType(), fromInteger ? builder.getF64Type() : builder.getF32Type()));
  }
  result.replaceAllUsesWith(isBf16(result.getType()) ? converter.round(wide) : wide);
  op->erase();
  return success();
}

static bool computesInBf16(Operation *op) {
  bool computes = isa_and_nonnull<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
                  isa<vector::FMAOp, vector::ReductionOp>(op);
  return computes && !isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp>(op) &&
         op->getNumResults() == 1 &&
         (llvm::any_of(op->getOperandTypes(), isBf16) || isBf16(op->getResult(0).getType()));
}

namespace {

struct ExpandBf16 : impl::ExpandBf16Base<ExpandBf16> {
  void runOnOperation() override {
    for (Operation *op : collect<Operation *>(getOperation()))
      if (computesInBf16(op) && failed(expand(op)))
        return signalPassFailure();
    removeRedundantOps(getOperation());
  }
};

} // namespace

} // namespace lockstep::cpu
