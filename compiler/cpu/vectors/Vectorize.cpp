#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cpu/lowering/OutlineLoops.h"
#include "compiler/cpu/tiles/LoopNest.h"
#include "compiler/cpu/vectors/Strip.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "llvm/ADT/bit.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_VECTORIZE
#include "compiler/cpu/Passes.h.inc"

/// The first strip of `lanes`: all of them, unless a whole register would be spare.
static int64_t stripWidth(int64_t lanes, const LoopNest &nest) {
  auto padded = static_cast<int64_t>(llvm::bit_ceil<uint64_t>(lanes));
  return padded - lanes < nest.registerLanes ? lanes : padded / 2;
}

static std::vector<Strip> stripsOf(OpBuilder &builder, linalg::LinalgOp op, const LoopNest &nest,
                                   ArrayRef<Span> spans) {
  SmallVector<Value> corner = llvm::map_to_vector(spans, [](Span span) { return span.start; });
  int64_t rows = nest.rowLoop ? spans[*nest.rowLoop].size : 1;
  int64_t lanes = nest.laneLoop ? spans[*nest.laneLoop].size : 1;
  std::vector<Strip> strips;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t lane = 0, width = 0; lane < lanes; lane += width) {
      width = stripWidth(lanes - lane, nest);
      Strip &strip = strips.emplace_back(builder, op, corner, nest.laneLoop.value_or(0), width);
      for (auto [loop, offset] : {std::pair(nest.rowLoop, row), std::pair(nest.laneLoop, lane)})
        if (loop)
          strip.setIndex(*loop, addOffset(builder, op.getLoc(), corner[*loop], offset));
    }
  }
  return strips;
}

/// Runs `loops` round the body. `values` has each strip's outputs in turn, as has the result.
static SmallVector<Value> accumulate(OpBuilder &builder, Location loc, const LoopNest &nest,
                                     ArrayRef<unsigned> loops, MutableArrayRef<Strip> strips,
                                     ValueRange values) {
  if (loops.empty()) {
    size_t outputs = values.size() / strips.size();
    SmallVector<Value> next;
    for (auto [position, strip] : llvm::enumerate(strips))
      next.append(strip.compute(values.slice(position * outputs, outputs)));
    return next;
  }

  auto inner = [&](Value index, ValueRange current) {
    for (Strip &strip : strips)
      strip.setIndex(loops.front(), index);
    return accumulate(builder, loc, nest, loops.drop_front(), strips, current);
  };
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  if (nest.extents[loops.front()] == 1)
    return inner(zero, values);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  Value extent = arith::ConstantIndexOp::create(builder, loc, nest.extents[loops.front()]);
  auto loop = scf::ForOp::create(builder, loc, zero, extent, one, values);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(builder, loc, inner(loop.getInductionVar(), loop.getRegionIterArgs()));
  return loop.getResults();
}

static void emitRegisterBlock(OpBuilder &builder, linalg::LinalgOp op, const LoopNest &nest,
                              ArrayRef<Span> spans) {
  std::vector<Strip> strips = stripsOf(builder, op, nest, spans);
  SmallVector<Value> values;
  for (Strip &strip : strips) {
    for (OpOperand &output : op.getDpsInitsMutable()) {
      Type element = getElementTypeOrSelf(output.get());
      values.push_back(op.payloadUsesValueFromOperand(&output)
                           ? strip.load(output)
                           : strip.spread(ub::PoisonOp::create(builder, op.getLoc(), element)));
    }
  }
  values = accumulate(builder, op.getLoc(), nest, nest.reducedLoops, strips, values);
  size_t position = 0;
  for (Strip &strip : strips)
    for (OpOperand &output : op.getDpsInitsMutable())
      strip.store(values[position++], output);
}

static LogicalResult emitLoops(RewriterBase &rewriter, linalg::LinalgOp op, VectorUnit unit) {
  rewriter.setInsertionPoint(op);
  std::optional<LoopNest> nest = LoopNest::of(op, unit);
  if (!nest) {
    // Upstream builds loops only for ops whose body has an argument for every operand.
    if (auto generic = linalg::generalizeNamedOp(rewriter, op); succeeded(generic))
      op = *generic;
    rewriter.setInsertionPoint(op);
    if (failed(linalg::linalgOpToLoops(rewriter, op)))
      return emitError(op.getLoc()) << "'" << op->getName() << "' cannot be written as loops";
  } else if (!llvm::is_contained(nest->extents, 0)) {
    SmallVector<Span> spans(nest->extents.size());
    forEachBlock(rewriter, op.getLoc(), *nest, nest->outputLoops, spans,
                 [&] { emitRegisterBlock(rewriter, op, *nest, spans); });
  }
  rewriter.eraseOp(op);
  return success();
}

/// A small op becomes no single loop, and this keeps its code together for outlining.
static void encloseInRegion(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  auto region = scf::ExecuteRegionOp::create(rewriter, op->getLoc(), TypeRange());
  rewriter.createBlock(&region.getRegion());
  op->moveBefore(scf::YieldOp::create(rewriter, op->getLoc()));
}

namespace {

struct Vectorize : impl::VectorizeBase<Vectorize> {
  using Base::Base;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    auto longFunctions =
        llvm::filter_to_vector(collect<FunctionOpInterface>(getOperation()), isLong);
    for (linalg::LinalgOp op : collect<linalg::LinalgOp>(getOperation())) {
      if (!op.hasPureBufferSemantics())
        continue;
      if (auto function = dyn_cast<FunctionOpInterface>(op->getParentOp());
          function && (encloses || llvm::is_contained(longFunctions, function)))
        encloseInRegion(rewriter, op);
      if (failed(emitLoops(rewriter, op, {vectorBits, registers})))
        return signalPassFailure();
    }
    getOperation().walk([](scf::ForOp loop) { moveLoopInvariantCode(loop); });
    // This is what makes the rows of a block share their loads.
    removeRedundantOps(getOperation());
  }
};

} // namespace

} // namespace lockstep::cpu
