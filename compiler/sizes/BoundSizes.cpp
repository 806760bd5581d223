#include "compiler/Rewriting.h"
#include "compiler/sizes/Padder.h"
#include "semantics/ir/Problem.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep {

#define GEN_PASS_DEF_BOUNDSIZES
#include "compiler/Passes.h.inc"

/// Brings all arithmetic on extents into the function's own block, as ops of arith.
static void exposeExtents(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
  applyWithoutFolding(function, std::move(patterns));
  for (auto generic : function.getOps<linalg::GenericOp>())
    for (Operation &op : llvm::make_early_inc_range(generic.getBody()->without_terminator())) {
      auto isOutside = [&](Value value) { return value.getParentBlock() != generic.getBody(); };
      if (isPure(&op) && op.getNumResults() == 1 && op.getResult(0).getType().isIntOrIndex() &&
          !isa<linalg::IndexOp, tensor::ExtractOp>(op) && op.getNumRegions() == 0 &&
          llvm::all_of(op.getOperands(), isOutside))
        op.moveBefore(generic);
    }
  for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
    if (!isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
      continue;
    ImplicitLocOpBuilder builder(op.getLoc(), &op);
    AffineMap map = cast<AffineMapAttr>(op.getInherentAttr("map").value_or(nullptr)).getValue();
    auto terms = affine::expandAffineMap(builder, op.getLoc(), map, op.getOperands());
    if (!terms)
      continue;
    Value result = terms->front();
    for (Value term : llvm::drop_begin(*terms))
      result = isa<affine::AffineMinOp>(op) ? Value(arith::MinSIOp::create(builder, result, term))
                                            : arith::MaxSIOp::create(builder, result, term);
    op.getResult(0).replaceAllUsesWith(result);
    op.erase();
  }
}

static Block *addPaddedBlock(func::FuncOp function, const RunTimeSizes &declared) {
  auto most = llvm::map_to_vector(declared.sizes, [](const auto &size) { return size.most; });
  Block *block = &function.getBody().emplaceBlock();
  for (auto [old, shape] : llvm::zip(function.getArguments(), declared.inputs)) {
    auto type = dyn_cast<RankedTensorType>(old.getType());
    block->addArgument(type ? type.clone(RunTimeSizes::shapeAt(shape, most)) : old.getType(),
                       old.getLoc());
  }
  Builder builder(function);
  for (const RunTimeSizes::Size &size : declared.sizes)
    block->addArgument(RankedTensorType::get({}, builder.getI32Type()),
                       NameLoc::get(builder.getStringAttr(size.name), function.getLoc()));
  return block;
}

static LogicalResult padFunction(func::FuncOp function, RunTimeSizes &declared) {
  if (!function.getBody().hasOneBlock() ||
      llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<BaseMemRefType, UnrankedTensorType>))
    return function.emitError("run-time sizes need a function of one block, on ranked tensors");
  if (!sizes::SizeTables::canHold(declared.sizes))
    return function.emitError() << "the run-time sizes may have at most "
                                << sizes::SizeTables::mostChoices
                                << " combinations; narrow their bounds";
  exposeExtents(function);
  Block &old = function.front();
  Block *block = addPaddedBlock(function, declared);
  sizes::Padder padder(declared, old.getArguments(), block);
  DenseMap<Value, Value> cleared;
  auto clear = [&](Value result) {
    Value &copy = cleared[result];
    return copy = copy ? copy : padder.zeroPadded(result);
  };
  for (Operation &op : old.without_terminator()) {
    if (failed(padder.copy(&op)))
      return failure();
    // At once, so that layers which repeat each other still do.
    for (Value result : op.getResults())
      if (llvm::is_contained(result.getUsers(), old.getTerminator()))
        clear(result);
  }

  SmallVector<Value> results;
  for (auto [position, result] : llvm::enumerate(old.getTerminator()->getOperands())) {
    declared.outputs.emplace_back();
    for (sizes::Table table : padder.shapeOf(result)) {
      std::optional<RunTimeSizes::Extent> extent = padder.tables.asLinear(table);
      if (!extent)
        return old.getTerminator()->emitError()
               << "result " << position
               << " needs extents that are a constant plus multiples of the run-time sizes";
      declared.outputs.back().push_back(*extent);
    }
    results.push_back(clear(result));
  }
  padder.passSizesAsOperands();
  auto builder = OpBuilder::atBlockEnd(block);
  func::ReturnOp::create(builder, old.getTerminator()->getLoc(), results);
  old.erase();
  function.removeArgAttrsAttr();
  function->removeAttr(sizesAttribute);
  function.setType(builder.getFunctionType(block->getArgumentTypes(), ValueRange(results)));
  IRRewriter rewriter(function.getContext());
  std::ignore = runRegionDCE(rewriter, function->getRegions());
  removeRedundantOps(function);
  return success();
}

namespace {

struct BoundSizes : impl::BoundSizesBase<BoundSizes> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FunctionOpInterface chosen = entryOrDiagnose(module, entry);
    if (!chosen)
      return signalPassFailure();
    auto declared = RunTimeSizes::of(chosen);
    if (!declared) {
      chosen.emitError(takeProblem(declared.takeError()).message);
      return signalPassFailure();
    }
    auto function = dyn_cast<func::FuncOp>(*chosen);
    if (!function || declared->sizes.empty() || declared->isPadded)
      return;
    OpPassManager first(ModuleOp::getOperationName());
    first.addPass(createIsolateEntry({.entry = entry}));
    first.addPass(createGeneralizeOps({.keepConcats = true}));
    if (failed(runPipeline(first, module)) || failed(padFunction(function, *declared)))
      return signalPassFailure();
    module->setAttr(paddedAttribute,
                    StringAttr::get(&getContext(), llvm::formatv("{0}", declared->toJson()).str()));
  }
};

} // namespace
} // namespace lockstep
