#include "golden/rounding/TosaRounding.h"

#include "compiler/Rewriting.h"
#include "compiler/tosa/TosaStep.h"
#include "golden/rounding/Precision.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::tosa;

namespace lockstep {

Rounding roundingOfTosa(Operation *op) {
  if (isa<AddOp, SubOp>(op))
    return Rounding::Sum;
  if (isa<MulOp, ReciprocalOp, CastOp>(op))
    return Rounding::Once;
  if (isa<CosOp, ErfOp, ExpOp, LogOp, PowOp, RsqrtOp, SigmoidOp, SinOp, TanhOp>(op))
    return Rounding::Function;
  auto resize = dyn_cast<ResizeOp>(op);
  bool sums = isa<AvgPool2dOp, Conv2DOp, Conv3DOp, DepthwiseConv2DOp, MatMulOp, ReduceProductOp,
                  ReduceSumOp, TransposeConv2DOp>(op);
  return sums || (resize && resize.getMode() == ResizeMode::BILINEAR) ? Rounding::Many
                                                                      : Rounding::None;
}

int64_t termsOfTosa(Operation *op) {
  // An extent that is not static counts as a long one.
  auto product = [](Value operand, size_t first, size_t count = SIZE_MAX) {
    constexpr int64_t unknown = 1024;
    auto type = dyn_cast<RankedTensorType>(operand.getType());
    int64_t terms = type ? 1 : unknown;
    for (int64_t extent :
         type ? type.getShape().drop_front(first).take_front(count) : ArrayRef<int64_t>())
      terms *= ShapedType::isDynamic(extent) ? unknown : extent;
    return terms;
  };
  return TypeSwitch<Operation *, int64_t>(op)
      .Case<Conv2DOp, Conv3DOp, TransposeConv2DOp>(
          [&](auto conv) { return product(conv.getWeight(), 1); })
      .Case([&](DepthwiseConv2DOp conv) { return product(conv.getWeight(), 0, 2); })
      .Case([&](MatMulOp matmul) { return product(matmul.getB(), 1, 1); })
      .Case([](AvgPool2dOp pool) { return pool.getKernel()[0] * pool.getKernel()[1]; })
      .Case<ReduceSumOp, ReduceProductOp>(
          [&](auto reduce) { return product(reduce.getInput(), reduce.getAxis(), 1); })
      .Default(int64_t{4});
}

bool jumpsInTosa(Operation *op) {
  if (isa<CastOp>(op))
    return isFloatLike(op->getOperand(0).getType()) && !isFloatLike(op->getResult(0).getType());
  return isa<ArgMaxOp, CeilOp, EqualOp, FloorOp, GreaterEqualOp, GreaterOp>(op);
}

LogicalResult verifyAroundTosa(ModuleOp module) {
  if (!findOp(module, isTosa))
    return verify(module);
  return failure(findOp(module, [](Operation *op) {
    return !isTosa(op) && failed(op->getName().verifyInvariants(op));
  }));
}

} // namespace lockstep
