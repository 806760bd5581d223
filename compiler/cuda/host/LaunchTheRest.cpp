#include "compiler/Remarks.h"
#include "compiler/Rewriting.h"
#include "compiler/cuda/Passes.h"
#include "compiler/cuda/host/Buffers.h"
#include "compiler/cuda/kernels/Kernel.h"
#include "semantics/ir/Problem.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_LAUNCHTHEREST
#include "compiler/cuda/Passes.h.inc"

/// Leaves `scf` loops, and of the affine dialect only what indices are computed with.
static LogicalResult writeAsLoops(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  for (linalg::LinalgOp op : collect<linalg::LinalgOp>(module)) {
    rewriter.setInsertionPoint(op);
    if (auto generic = linalg::generalizeNamedOp(rewriter, op); succeeded(generic))
      op = *generic;
    rewriter.setInsertionPoint(op);
    bool isEmpty = llvm::is_contained(op.getStaticLoopRanges(), 0);
    if (!isEmpty && failed(linalg::linalgOpToLoops(rewriter, op)))
      return emitError(op.getLoc()) << "'" << op->getName() << "' cannot be written as loops";
    op.erase();
  }
  for (auto loop : collect<scf::ForallOp>(module))
    if (failed(scf::forallToParallelLoop(rewriter, loop)))
      return emitError(loop.getLoc(), "this loop cannot be written as 'scf.parallel'");

  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    auto apply = dyn_cast<affine::AffineApplyOp>(op);
    return apply ? apply.getMap().getResult(0).isPureAffine()
                 : !isa_and_present<affine::AffineDialect>(op->getDialect());
  });
  RewritePatternSet patterns(module.getContext());
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  return applyPartialConversion(module, target, std::move(patterns));
}

/// Gives each iteration a thread, if the loop's size is known and it needs no memory of its own.
static void launchIterations(scf::ParallelOp loop) {
  constexpr int64_t threads = 256;
  SmallVector<int64_t> trips;
  auto lower = getConstantIntValues(getAsOpFoldResult(loop.getLowerBound()));
  auto upper = getConstantIntValues(getAsOpFoldResult(loop.getUpperBound()));
  auto steps = getConstantIntValues(getAsOpFoldResult(loop.getStep()));
  if (!lower || !upper || !steps || loop.getNumResults() > 0 ||
      findOp(loop, llvm::IsaPred<memref::AllocOp, memref::AllocaOp>))
    return;
  int64_t count = 1;
  for (auto [from, to, step] : llvm::zip(*lower, *upper, *steps)) {
    trips.push_back(llvm::divideCeilSigned(to - from, step));
    if (trips.back() <= 0 || llvm::MulOverflow(count, trips.back(), count))
      return;
  }
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  int64_t blocks = llvm::divideCeilSigned(count, threads);
  createLaunch(builder, blocks, threads, "parallel");
  Values ids{gpu::BlockIdOp::create(builder, gpu::Dimension::x, builder.getIndexAttr(blocks)),
             gpu::ThreadIdOp::create(builder, gpu::Dimension::x, builder.getIndexAttr(threads))};
  auto valueOf = [&](AffineExpr index) -> Value {
    return affine::AffineApplyOp::create(builder, AffineMap::get(2, 0, index), ids);
  };
  AffineExpr number = builder.getAffineDimExpr(0) * threads + builder.getAffineDimExpr(1);
  Value end = arith::ConstantIndexOp::create(builder, count);
  auto inside = scf::IfOp::create(
      builder, arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, valueOf(number), end));
  builder.setInsertionPoint(inside.thenYield());
  IRMapping values;
  for (auto [counter, digit, from, step] :
       llvm::zip(loop.getInductionVars(), digitsOf(number, trips), *lower, *steps))
    values.map(counter, valueOf(digit * step + from));
  for (Operation &op : loop.getBody()->without_terminator())
    builder.clone(op, values);
  loop.erase();
}

static void runInOrder(scf::ParallelOp loop) {
  OpBuilder builder(loop);
  auto body = [&](OpBuilder &nested, Location, ValueRange counters, ValueRange sums) {
    IRMapping values;
    values.map(loop.getInductionVars(), counters);
    for (Operation &op : loop.getBody()->without_terminator())
      nested.clone(op, values);
    Operation *reduce = loop.getBody()->getTerminator();
    scf::ValueVector next;
    for (auto [sum, term, region] : llvm::zip(sums, reduce->getOperands(), reduce->getRegions())) {
      values.map(region.getArguments(), ValueRange{sum, values.lookupOrDefault(term)});
      for (Operation &op : region.front().without_terminator())
        nested.clone(op, values);
      next.push_back(values.lookupOrDefault(region.front().getTerminator()->getOperand(0)));
    }
    return next;
  };
  loop.replaceAllUsesWith(scf::buildLoopNest(builder, loop.getLoc(), loop.getLowerBound(),
                                             loop.getUpperBound(), loop.getStep(),
                                             loop.getInitVals(), body)
                              .results);
  loop.erase();
}

/// Importers assert that static shapes agree, which is not worth a launch.
static bool alwaysHolds(cf::AssertOp check) {
  auto compare = check.getArg().getDefiningOp<arith::CmpIOp>();
  APInt left;
  APInt right;
  return matchPattern(check.getArg(), m_One()) ||
         (compare && matchPattern(compare.getLhs(), m_ConstantInt(&left)) &&
          matchPattern(compare.getRhs(), m_ConstantInt(&right)) &&
          arith::applyCmpPredicate(compare.getPredicate(), left, right));
}

static bool outlivesItsRegion(Value buffer) {
  return llvm::any_of(buffer.getUsers(), [](Operation *user) {
    return user->hasTrait<OpTrait::IsTerminator>() ||
           llvm::any_of(user->getResults(), [](Value result) {
             return isa<MemRefType>(result.getType()) && outlivesItsRegion(result);
           });
  });
}

/// One thread runs these regions, so each of their buffers is needed only once at a time.
static void hoistBuffers(func::FuncOp entry) {
  for (auto release : collect<memref::DeallocOp>(entry))
    release.erase();
  for (Operation *op : collect<Operation *>(entry)) {
    bool allocates = isa<memref::AllocOp, memref::AllocaOp>(op) && op->getNumOperands() == 0 &&
                     !op->getParentOfType<gpu::LaunchOp>() &&
                     (op->getParentOp() == entry || !outlivesItsRegion(op->getResult(0)));
    if (allocates || isa<memref::GetGlobalOp>(op))
      op->moveBefore(&entry.front().front());
  }
}

namespace {

/// Pure ops are computed anew by each kernel that needs them. The others keep their order.
class Launcher {
public:
  explicit Launcher(func::FuncOp entry) : block(entry.front()) {}

  LogicalResult run() {
    gpu::LaunchOp open;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block.without_terminator()))) {
      if (isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(op) || isRepeatable(op))
        continue;
      auto launch = dyn_cast<gpu::LaunchOp>(op);
      if (!launch && !open) {
        ImplicitLocOpBuilder builder(op->getLoc(), op);
        serial.push_back(open = createLaunch(builder, 1, 1, "serial"));
      }
      if (launch) {
        open = nullptr;
      } else {
        open->moveBefore(op);
        op->moveBefore(open.getBody().front().getTerminator());
      }
    }
    for (gpu::LaunchOp launch : llvm::to_vector(block.getOps<gpu::LaunchOp>()))
      if (failed(makeSelfContained(launch)))
        return failure();
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
      if (isOpTriviallyDead(&op))
        op.erase();
    return success();
  }

  SmallVector<gpu::LaunchOp> serial;

private:
  static bool isRepeatable(Operation *op) {
    return op->getNumRegions() == 0 && isMemoryEffectFree(op);
  }

  LogicalResult makeSelfContained(gpu::LaunchOp launch) {
    SmallVector<OpOperand *> uses;
    launch.getBody().walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (!launch.getBody().isAncestor(use.get().getParentRegion()))
          uses.push_back(&use);
    });
    IRMapping copies;
    for (OpOperand *use : uses) {
      OpBuilder builder(launch.getBody().front().findAncestorOpInBlock(*use->getOwner()));
      Value own = bringIn(use->get(), launch, builder, copies);
      if (!own)
        return failure();
      use->set(own);
    }
    return success();
  }

  Value bringIn(Value value, gpu::LaunchOp launch, OpBuilder &builder, IRMapping &copies) {
    Operation *maker = value.getDefiningOp();
    if (isHostBuffer(value) || launch->isProperAncestor(maker))
      return value;
    if (Value known = copies.lookupOrNull(value))
      return known;
    if (maker->getBlock() == &block && isRepeatable(maker)) {
      for (Value operand : maker->getOperands())
        if (!bringIn(operand, launch, builder, copies))
          return nullptr;
      builder.clone(*maker, copies);
      return copies.lookup(value);
    }
    if (!value.getType().isIntOrIndexOrFloat()) {
      emitError(value.getLoc()) << "CUDA cannot pass this " << value.getType()
                                << " from one kernel to another; a buffer needs a static size, and "
                                   "must not be chosen by a loop or a branch";
      return nullptr;
    }
    copies.map(value, memref::LoadOp::create(builder, value.getLoc(), spill(value), ValueRange()));
    return copies.lookup(value);
  }

  Value spill(Value scalar) {
    Value &buffer = spilled[scalar];
    if (!buffer) {
      auto builder = ImplicitLocOpBuilder::atBlockBegin(scalar.getLoc(), &block);
      buffer = memref::AllocOp::create(builder, MemRefType::get({}, scalar.getType()));
      builder.setInsertionPointAfterValue(scalar);
      memref::StoreOp::create(builder, scalar, buffer, ValueRange());
    }
    return buffer;
  }

  Block &block;
  DenseMap<Value, Value> spilled;
};

struct LaunchTheRest : impl::LaunchTheRestBase<LaunchTheRest> {
  LogicalResult run(ModuleOp module) {
    if (failed(writeAsLoops(module)))
      return failure();
    for (auto check : collect<cf::AssertOp>(module))
      if (alwaysHolds(check))
        check.erase();
    auto entries = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(), [](func::FuncOp function) { return function.isPublic(); });
    for (func::FuncOp entry : entries)
      for (auto loop : llvm::to_vector(entry.getOps<scf::ParallelOp>()))
        launchIterations(loop);
    for (auto loop : collect<scf::ParallelOp>(module))
      runInOrder(loop);
    for (func::FuncOp entry : entries) {
      if (!entry.getBody().hasOneBlock())
        return emitError(entry.getLoc(), "CUDA takes no branches between blocks; use 'scf' ops");
      hoistBuffers(entry);
      Launcher launcher(entry);
      if (failed(launcher.run()))
        return failure();
      for (gpu::LaunchOp launch : launcher.serial)
        if (Operation *loop = findOp(launch, llvm::IsaPred<LoopLikeOpInterface>))
          addRemark(module,
                    "the loop at " + describeLocation(loop->getLoc()) +
                        " runs on one thread, since its iterations may depend on each other");
    }
    return success();
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::cuda
