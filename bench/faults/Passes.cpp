#include "bench/faults/Passes.h"

#include "bench/faults/Faults.h"

#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"
#include "mlir/Pass/PassRegistry.h"

#include <random>

using namespace mlir;

namespace lockstep::bench {

namespace {

template <typename Derived>
struct SeededPass : PassWrapper<Derived, OperationPass<ModuleOp>> {
  SeededPass() = default;
  SeededPass(const SeededPass &other) : PassWrapper<Derived, OperationPass<ModuleOp>>(other) {}
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, arith::ArithDialect, linalg::LinalgDialect,
                    scf::SCFDialect, tensor::TensorDialect>();
  }

  Pass::Option<uint64_t> seed{*this, "seed"};
};

struct SeedFault : SeededPass<SeedFault> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SeedFault)
  SeedFault() = default;
  SeedFault(const SeedFault &other) : SeededPass(other) {}
  StringRef getArgument() const override { return "seed-fault"; }
  void runOnOperation() override { seedFault(getOperation(), kind, seed); }

  Option<std::string> kind{*this, "kind"};
};

struct ReorderSums : SeededPass<ReorderSums> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReorderSums)
  StringRef getArgument() const override { return "reorder-sums"; }
  void runOnOperation() override;
};

} // namespace

static bool isPlainSum(linalg::GenericOp op) {
  if (op.getNumDpsInits() != 1 || op.getNumReductionLoops() == 0 || op.hasIndexSemantics() ||
      !op.hasPureTensorSemantics() || op.hasDynamicShape())
    return false;
  Value sum = op.getRegionOutputArgs().front();
  Operation *last = op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  return isa_and_nonnull<arith::AddFOp, arith::AddIOp>(last) && sum.hasOneUse() &&
         *sum.user_begin() == last;
}

void ReorderSums::runOnOperation() {
  std::vector<linalg::GenericOp> sums;
  getOperation().walk([&](linalg::GenericOp op) {
    if (isPlainSum(op))
      sums.push_back(op);
  });
  std::mt19937_64 random(seed);
  IRRewriter rewriter(&getContext());
  for (linalg::GenericOp op : sums) {
    auto order = llvm::to_vector(llvm::seq(op.getNumLoops()));
    llvm::shuffle(order.begin(), order.end(), random);
    std::ignore = linalg::interchangeGenericOp(rewriter, op, order);

    // Upstream's split takes only loops that index their operands directly.
    SmallVector<unsigned> loops;
    op.getReductionDims(loops);
    auto lanes = static_cast<int64_t>(2 + (random() % 7));
    if (loops.size() != 1 || op.getStaticLoopRanges()[loops[0]] <= lanes ||
        !llvm::all_of(op.getIndexingMapsArray(),
                      [](AffineMap map) { return map.isProjectedPermutation(); }))
      continue;
    SmallVector<OpFoldResult> sizes(op.getNumLoops(), rewriter.getIndexAttr(0));
    sizes[loops[0]] = rewriter.getIndexAttr(lanes);
    rewriter.setInsertionPoint(op);
    auto split = scf::tileReductionUsingScf(
        rewriter, cast<PartialReductionOpInterface>(op.getOperation()), sizes);
    if (succeeded(split))
      rewriter.replaceOp(op, split->replacements);
  }
}

void registerPasses() {
  PassRegistration<SeedFault>();
  PassRegistration<ReorderSums>();
}

} // namespace lockstep::bench
