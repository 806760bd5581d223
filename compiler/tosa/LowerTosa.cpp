#include "compiler/Passes.h"
#include "compiler/Rewriting.h"
#include "compiler/tosa/TosaStep.h"

#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;

namespace lockstep {

#define GEN_PASS_DEF_LOWERTOSA
#include "compiler/Passes.h.inc"

/// Upstream starts a maximum from the least finite number, which would then be the maximum of
/// negative infinities. Such ops get a location of their own, by which their constants are found.
static void markExtrema(ModuleOp module, Attribute mark) {
  module.walk([&](Operation *op) {
    if (isa<tosa::ReduceMaxOp, tosa::ReduceMinOp, tosa::MaxPool2dOp, tosa::ArgMaxOp>(op))
      op->setLoc(FusedLoc::get(op->getContext(), op->getLoc(), mark));
  });
}

static void startExtremaFromInfinity(ModuleOp module, Attribute mark) {
  module.walk([&](arith::ConstantOp op) {
    auto location = dyn_cast<FusedLoc>(op.getLoc());
    auto value = dyn_cast<FloatAttr>(op.getValue());
    if (location && location.getMetadata() == mark && value && value.getValue().isLargest() &&
        APFloat::semanticsHasInf(value.getValue().getSemantics()))
      op.setValueAttr(
          FloatAttr::get(value.getType(), APFloat::getInf(value.getValue().getSemantics(),
                                                          value.getValue().isNegative())));
  });
  AttrTypeReplacer unmarking;
  unmarking.addReplacement([&](FusedLoc location) -> std::optional<Attribute> {
    if (location.getMetadata() != mark)
      return std::nullopt;
    return FusedLoc::get(location.getContext(), location.getLocations());
  });
  unmarking.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/false, /*replaceLocs=*/true);
}

/// Upstream leaves unsigned types on tensors, with casts between them and its signless arithmetic.
static LogicalResult dropSignedness(ModuleOp module) {
  AttrTypeReplacer replacer;
  auto signless = [](IntegerType type) {
    return IntegerType::get(type.getContext(), type.getWidth());
  };
  replacer.addReplacement(signless);
  replacer.addReplacement([&](DenseIntElementsAttr values) -> std::optional<Attribute> {
    auto type = dyn_cast<IntegerType>(values.getElementType());
    return type ? values.bitcast(signless(type)) : values;
  });
  for (auto function : module.getOps<func::FuncOp>()) {
    FunctionType declared = function.getFunctionType();
    replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);
    if (function.isPublic() && declared != function.getFunctionType())
      return emitError(function.getLoc())
             << "a TOSA function is compiled only with signless integers in its signature; apply "
                "'tosa-convert-integer-type-to-signless' first";
  }
  return success();
}

/// Upstream divides toward zero, so on integers it extrapolates before the first row or column.
/// With a copy of that row in front, no position is negative.
static void avoidNegativeOffsets(tosa::ResizeOp op) {
  SmallVector<int64_t> scale;
  SmallVector<int64_t> offset;
  auto type = cast<ShapedType>(op.getInput().getType());
  if (!type.getElementType().isInteger() || !type.hasStaticShape() ||
      !tosa::getConstShapeValues(op.getScale().getDefiningOp(), scale) ||
      !tosa::getConstShapeValues(op.getOffset().getDefiningOp(), offset))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  for (int axis : {1, 2}) {
    if (offset[axis - 1] >= 0 || type.getDimSize(axis) == 1)
      continue;
    offset[axis - 1] += scale[2 * size_t(axis - 1)];
    auto sizes = llvm::to_vector(cast<ShapedType>(op.getInput().getType()).getShape());
    int64_t extent = std::exchange(sizes[axis], 1);
    Value first = tosa::SliceOp::create(builder, type.clone(sizes), op.getInput(),
                                        tosa::getTosaConstShape(builder, {0, 0, 0, 0}),
                                        tosa::getTosaConstShape(builder, sizes));
    sizes[axis] += extent;
    op.getInputMutable().assign(
        tosa::ConcatOp::create(builder, type.clone(sizes), ValueRange{first, op.getInput()}, axis));
  }
  op.getOffsetMutable().assign(tosa::getTosaConstShape(builder, offset));
}

/// Upstream lets a NaN that is to be ignored win over negative infinities.
static void findMaximumFirst(tosa::ArgMaxOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getInput().getType());
  if (!type || !isa<FloatType>(type.getElementType()) ||
      op.getNanMode() != tosa::NanPropagationMode::IGNORE)
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto sizes = llvm::to_vector(type.getShape());
  sizes[op.getAxis()] = 1;
  Value best = tosa::ReduceMaxOp::create(builder, type.clone(sizes), op.getInput(), op.getAxis(),
                                         op.getNanMode());
  Value wins = tosa::EqualOp::create(builder, type.clone(builder.getI1Type()), op.getInput(), best);
  op.getInputMutable().assign(tosa::CastOp::create(builder, type.clone(builder.getI8Type()), wins));
}

/// A window of nothing but NaNs gives a NaN even where they are ignored. Upstream gives its start,
/// the negative infinity, which becomes one when multiplied by "the window has a number".
static void keepWindowsOfNans(tosa::MaxPool2dOp op) {
  auto type = cast<ShapedType>(op.getInput().getType());
  if (!isa<FloatType>(type.getElementType()) || op.getNanMode() != tosa::NanPropagationMode::IGNORE)
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
  builder.setInsertionPointAfter(op);
  Value isNumber =
      tosa::EqualOp::create(builder, type.clone(builder.getI1Type()), op.getInput(), op.getInput());
  Value hasNumber = tosa::MaxPool2dOp::create(builder, op.getType(),
                                              tosa::CastOp::create(builder, type, isNumber),
                                              op.getKernel(), op.getStride(), op.getPad());
  auto noShift = DenseElementsAttr::get(RankedTensorType::get(1, builder.getI8Type()), int8_t{0});
  auto product = tosa::MulOp::create(builder, op.getType(), op, hasNumber,
                                     tosa::ConstOp::create(builder, noShift.getType(), noShift));
  op.getResult().replaceAllUsesExcept(product, product);
}

/// Upstream takes only conditions of rank 0.
static void flattenCondition(OpOperand &condition) {
  ImplicitLocOpBuilder builder(condition.getOwner()->getLoc(), condition.getOwner());
  auto type = cast<ShapedType>(condition.get().getType());
  if (type.hasRank() && type.getRank() > 0)
    condition.set(tosa::ReshapeOp::create(builder, type.clone(ArrayRef<int64_t>()), condition.get(),
                                          tosa::getTosaConstShape(builder, {})));
}

/// Rewrites what upstream's conversions lack or get wrong as other TOSA ops.
static void prepare(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  tosa::populateTosaDecomposeTransposeConv(module.getContext(), patterns);
  applyWithoutFolding(module, std::move(patterns));
  module.walk(avoidNegativeOffsets);
  module.walk(findMaximumFirst);
  module.walk(keepWindowsOfNans);
  module.walk([](tosa::IfOp op) { flattenCondition(op.getConditionMutable()); });
  module.walk(
      [](tosa::WhileOp op) { flattenCondition(op.getCondGraph().front().back().getOpOperand(0)); });
}

namespace {

struct LowerTosa : impl::LowerTosaBase<LowerTosa> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto run = [&](StringRef text) {
      OpPassManager passes = parsePipeline(text);
      return runPipeline(passes, module);
    };
    if (failed(run("lockstep-lower-quant,func.func(tosa-infer-shapes)")))
      return signalPassFailure();
    prepare(module);
    Attribute mark = StringAttr::get(&getContext(), "extremum");
    markExtrema(module, mark);
    if (failed(run("func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,tosa-to-tensor,"
                   "tosa-to-arith{include-apply-rescale=true})")))
      return signalPassFailure();
    startExtremaFromInfinity(module, mark);
    if (failed(dropSignedness(module)) || failed(run("reconcile-unrealized-casts")))
      return signalPassFailure();
    removeRedundantOps(module);
    if (Operation *left = findOp(module, isTosa)) {
      left->emitOpError("cannot be compiled; express it in other TOSA ops, or in linalg");
      signalPassFailure();
    }
  }
};

} // namespace

} // namespace lockstep
