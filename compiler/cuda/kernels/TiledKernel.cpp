#include "compiler/cuda/kernels/TiledKernel.h"

#include "semantics/ir/Tensor.h"

using namespace mlir;

namespace lockstep::cuda {

TiledKernel::TiledKernel(const Plan &plan)
    : Kernel(plan.group, plan.blocks(), plan.threads()), plan(plan),
      contraction(*plan.contraction) {
  Indices tiles =
      digitsOf(block, {plan.tilesAlong(Contraction::Batch), plan.tilesAlong(Contraction::Rows),
                       plan.tilesAlong(Contraction::Columns)});
  corner = {tiles[0], tiles[1] * plan.schedule.tile[0], tiles[2] * plan.schedule.tile[1]};
  for (auto [side, factor] : llvm::enumerate(contraction.factors)) {
    layouts[side] = plan.layoutOf(factor);
    shared[side] = addSharedMemory(group.inputs[factor.input].element, 2 * layouts[side].size);
    planRuns(side);
  }
}

/// Neighbouring threads take neighbouring runs, so that a warp's loads coalesce.
void TiledKernel::planRuns(unsigned side) {
  const Contraction::Factor &factor = contraction.factors[side];
  int64_t threads = plan.threads();
  int64_t elements = plan.schedule.tile[side] * plan.schedule.tile[2];
  int64_t length = plan.schedule.tile[factor.runsAlongTerms ? 2 : side];
  int64_t lanes = std::min({factor.lanes, length, std::max<int64_t>(elements / threads, 1)});
  int64_t runsInLine = length / lanes;
  // Eight threads store at once. Lines that are four apart leave each other's banks free.
  bool pairsLines = plan.schedule.kind == Schedule::TensorCores &&
                    layouts[side].hasTermsInside == factor.runsAlongTerms && runsInLine == 4 &&
                    lanes * elementBytes(group.inputs[factor.input].element) == widestAccess;
  for (int64_t first = 0; first < elements / lanes; first += threads) {
    AffineExpr number = thread + first;
    AffineExpr line = number.floorDiv(runsInLine);
    if (pairsLines)
      line = line.floorDiv(8) * 8 + line % 2 * 4 + line.floorDiv(2) % 4;
    AffineExpr within = number % runsInLine * lanes + lane;
    runs.push_back({side, factor.runsAlongTerms ? line : within,
                    factor.runsAlongTerms ? within : line, lanes,
                    -number + (elements / lanes - 1)});
  }
}

AffineExpr TiledKernel::placeOf(unsigned side, AffineExpr half, AffineExpr across,
                                AffineExpr term) const {
  const SharedLayout &layout = layouts[side];
  return half * layout.size +
         (layout.hasTermsInside ? across * layout.pitch + term : term * layout.pitch + across);
}

Lanes TiledKernel::resultsAt(AffineExpr row, AffineExpr column, int64_t count) const {
  row = row + corner[1];
  column = column + corner[2] + lane;
  return {contraction.pointAt(group, {corner[0], row, column, constant(0)}),
          {-row + (contraction.extents[Contraction::Rows] - 1),
           -column + (contraction.extents[Contraction::Columns] - 1)},
          count};
}

Values TiledKernel::fetch(AffineExpr step) {
  return llvm::map_to_vector(runs, [&](const Run &run) {
    const Contraction::Factor &factor = contraction.factors[run.side];
    std::array indices{corner[0], constant(0), constant(0),
                       step * plan.schedule.tile[2] + run.term};
    indices[factor.axis] = corner[factor.axis] + run.across;
    Indices bounds{run.exists};
    for (Contraction::Axis axis : {factor.axis, Contraction::Terms})
      bounds.push_back(-indices[axis] + (contraction.extents[axis] - 1));
    return read(group.inputs[factor.input],
                {contraction.pointAt(group, indices), bounds, run.lanes});
  });
}

void TiledKernel::deposit(ValueRange values, AffineExpr half) {
  for (auto [run, value] : llvm::zip(runs, values)) {
    AffineExpr place = placeOf(run.side, half, run.across, run.term);
    bool transposes =
        layouts[run.side].hasTermsInside != contraction.factors[run.side].runsAlongTerms;
    where(run.exists, [&] {
      for (int64_t each = 0; each < (transposes ? run.lanes : 1); ++each)
        store(transposes ? pick(value, each) : value, shared[run.side],
              place.replace(lane, constant(each)));
    });
  }
  gpu::BarrierOp::create(builder);
}

Values TiledKernel::accumulate(ValueRange starts, Multiply multiply) {
  int64_t depth = plan.schedule.tile[2];
  int64_t last = plan.tilesAlong(Contraction::Terms) - 1;
  deposit(fetch(constant(0)), constant(0));
  Values sums = loop(last, starts, /*unrolls=*/false, [&](AffineExpr step, ValueRange current) {
    Values next = fetch(step + 1);
    Values added = multiply(step % 2, depth, current);
    deposit(next, (step + 1) % 2);
    return added;
  });
  return multiply(constant(last % 2), contraction.extents[Contraction::Terms] - last * depth, sums);
}

} // namespace lockstep::cuda
