#include "compiler/cuda/Passes.h"
#include "compiler/cuda/kernels/TiledKernel.h"
#include "compiler/cuda/schedules/Scheduled.h"
#include "compiler/intrinsics/matching/Search.h"
#include "semantics/ir/Tensor.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_TILEFORTENSORCORES
#include "compiler/cuda/Passes.h.inc"

static constexpr int64_t coreRows = 16;
static constexpr int64_t coreColumns = 8;

namespace {

/// A warp holds its part of the block's tile as fragments of 16 by 8 results. Of each, a lane has
/// two neighbouring columns in two rows that are eight apart.
class CoreKernel : TiledKernel {
public:
  explicit CoreKernel(const Plan &plan)
      : TiledKernel(plan), element(group.inputs[0].element), result(group.starts[0].element),
        sum(isa<FloatType>(result) ? builder.getF32Type() : result),
        depth(32 / elementBytes(element)), rowCores(plan.schedule.part[0] / coreRows),
        columnCores(plan.schedule.part[1] / coreColumns), inWarp(thread % warpSize) {
    const Schedule &schedule = plan.schedule;
    Indices warp = digitsOf(thread.floorDiv(warpSize), {schedule.tile[0] / schedule.part[0],
                                                        schedule.tile[1] / schedule.part[1]});
    first = {warp[0] * schedule.part[0], warp[1] * schedule.part[1]};
  }

  void build() {
    Values sums;
    for (int64_t core : llvm::seq(rowCores * columnCores)) {
      Value upper = readStarts(pairOf(core, 0))[0];
      Value start = join({upper, readStarts(pairOf(core, 1))[0]});
      if (sum != result)
        start = builder.createOrFold<arith::ExtFOp>(VectorType::get(4, sum), start);
      sums.push_back(
          builder.createOrFold<vector::ShapeCastOp>(VectorType::get({2, 2}, sum), start));
    }
    sums = accumulate(sums, [&](AffineExpr half, int64_t terms, ValueRange current) {
      return loop(
          llvm::divideCeilSigned(terms, depth), current, /*unrolls=*/true,
          [&](AffineExpr step, ValueRange from) { return multiply(half, step * depth, from); });
    });
    for (Value &fragment : sums)
      fragment = vector::ShapeCastOp::create(builder, VectorType::get(4, sum), fragment);
    // A row of one fragment would fill only half a sector of narrow results.
    bool joins = columnCores > 1 && elementBytes(group.outputs[0].element) <= 2;
    for (int64_t core = 0; core < std::ssize(sums); core += joins ? 2 : 1) {
      for (int64_t row : {0, 1}) {
        Value values = joins ? joinPairs(sums[core], sums[core + 1], row)
                             : pick(sums[core], {2 * row, 2 * row + 1});
        if (sum != result)
          values = arith::TruncFOp::create(
              builder, cast<VectorType>(values.getType()).clone(result), values);
        finish({values}, joins ? fourOf(core, row) : pairOf(core, row));
      }
    }
    complete("tensor_cores");
  }

  /// The instructions of one warp.
  int64_t calls(int64_t terms) const {
    return rowCores * columnCores * llvm::divideCeilSigned(terms, depth);
  }

private:
  Lanes pairOf(int64_t core, int64_t row) const {
    return resultsAt(first[0] + inWarp.floorDiv(4) + (core / columnCores * coreRows + 8 * row),
                     first[1] + inWarp % 4 * 2 + core % columnCores * coreColumns, 2);
  }

  /// Of two neighbouring fragments, an even lane has four columns of the first.
  Lanes fourOf(int64_t core, int64_t row) const {
    return resultsAt(first[0] + inWarp.floorDiv(4) + (core / columnCores * coreRows + 8 * row),
                     first[1] + inWarp % 2 * coreColumns + (inWarp % 4).floorDiv(2) * 4 +
                         core % columnCores * coreColumns,
                     4);
  }

  /// Neighbouring lanes trade pairs, to have what `fourOf` says.
  Value joinPairs(Value left, Value right, int64_t row) {
    Value isEven = holds(-(inWarp % 2));
    auto choose = [&](Value even, Value odd) -> Value {
      return arith::SelectOp::create(builder, isEven, even, odd);
    };
    Values four(4);
    for (int64_t column : {0, 1}) {
      Value own = pick(left, 2 * row + column);
      Value other = pick(right, 2 * row + column);
      Value got =
          gpu::ShuffleOp::create(builder, choose(other, own), 1, warpSize, gpu::ShuffleMode::XOR)
              .getShuffleResult();
      four[column] = choose(own, got);
      four[column + 2] = choose(got, other);
    }
    return join(four);
  }

  /// A fragment is four or two matrices of 8 lines by 16 bytes, and each lane names one line.
  Value loadFragment(unsigned side, AffineExpr half, int64_t core, AffineExpr term) {
    AffineExpr matrix = inWarp.floorDiv(8);
    AffineExpr across =
        first[side] + (side == 0 ? matrix % 2 * 8 + core * coreRows : constant(core * coreColumns));
    term = term + (side == 0 ? matrix.floorDiv(2) : matrix % 2) * (depth / 2);
    bool transposes = !layouts[side].hasTermsInside;
    AffineExpr &line = transposes ? term : across;
    line = line + inWarp % 8;
    int64_t matrices = side == 0 ? 4 : 2;
    return nvgpu::LdMatrixOp::create(builder, VectorType::get({matrices, depth / 8}, element),
                                     shared[side], valueOf(placeOf(side, half, across, term)),
                                     transposes, matrices);
  }

  Values multiply(AffineExpr half, AffineExpr term, ValueRange sums) {
    Values columns = llvm::map_to_vector(
        llvm::seq(columnCores), [&](int64_t core) { return loadFragment(1, half, core, term); });
    Values added;
    for (int64_t core : llvm::seq(rowCores)) {
      Value rows = loadFragment(0, half, core, term);
      for (Value column : columns)
        added.push_back(nvgpu::MmaSyncOp::create(builder, rows, column, sums[added.size()],
                                                 ArrayRef<int64_t>{coreRows, coreColumns, depth}));
    }
    return added;
  }

  Type element, result, sum;
  int64_t depth, rowCores, columnCores;
  AffineExpr inWarp;
  std::array<AffineExpr, 2> first; ///< The warp's first row and column in the block's tile.
};

struct TileForTensorCores : impl::TileForTensorCoresBase<TileForTensorCores> {
  void runOnOperation() override {
    TensorCores cores;
    auto build = [&](const Plan &plan) {
      const auto &[batch, rows, columns, terms] = plan.contraction->extents;
      CoreKernel kernel(plan);
      intrinsics::recordUse(
          getOperation(),
          intrinsics::useOf(*cores.match(plan.group, plan.contraction), plan.group.root,
                            kernel.calls(terms) * plan.blocks() * plan.threads() / warpSize,
                            llvm::formatv("{0}x{1}x{2} as blocks of {3:$[x]}", rows, columns, terms,
                                          llvm::iterator_range(plan.schedule.tile))));
      kernel.build();
    };
    if (failed(buildKernels(getOperation(), Schedule::TensorCores, cores, build)))
      signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::cuda
