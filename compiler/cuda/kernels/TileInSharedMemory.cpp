#include "compiler/cuda/Passes.h"
#include "compiler/cuda/kernels/TiledKernel.h"
#include "compiler/cuda/schedules/Scheduled.h"
#include "semantics/ir/Tensor.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_TILEINSHAREDMEMORY
#include "compiler/cuda/Passes.h.inc"

namespace {

/// A thread's rows or columns. They come in runs of one load, and the runs of neighbouring threads
/// are neighbours, so that a warp reads shared memory without conflicts.
struct Share {
  AffineExpr thread;
  int64_t threads, count, run;

  AffineExpr position(int64_t own) const {
    return (thread + own / run * threads) * run + own % run;
  }
};

} // namespace

static void buildKernel(const Plan &plan) {
  const Group &group = plan.group;
  const Schedule &schedule = plan.schedule;
  TiledKernel kernel(plan);
  Indices place = digitsOf(
      kernel.thread, {schedule.tile[0] / schedule.part[0], schedule.tile[1] / schedule.part[1]});
  std::array<Share, 2> shares;
  for (auto [side, factor] : llvm::enumerate(plan.contraction->factors)) {
    int64_t count = schedule.part[side];
    shares[side] = {place[side], schedule.tile[side] / count, count,
                    std::min({count, int64_t{4},
                              widestAccess / elementBytes(group.inputs[factor.input].element)})};
  }
  const Share &rows = shares[0];
  const Share &columns = shares[1];
  int64_t results = rows.count * columns.count;
  auto forEachRun = [&](function_ref<void(int64_t first, const Lanes &)> visit) {
    for (int64_t first = 0; first < results; first += columns.run)
      visit(first, kernel.resultsAt(rows.position(first / columns.count),
                                    columns.position(first % columns.count), columns.run));
  };

  auto addTerm = [&](AffineExpr half, AffineExpr term, Value sums) {
    Values arguments;
    for (const Access &input : group.inputs)
      arguments.push_back(input.source && !input.isInMemory() ? kernel.spread(input.source, results)
                                                              : nullptr);
    for (auto [side, share] : llvm::enumerate(shares)) {
      Values runs;
      for (int64_t first = 0; first < share.count; first += share.run)
        runs.push_back(kernel.load(kernel.shared[side],
                                   kernel.placeOf(side, half, share.position(first), term),
                                   share.run));
      auto lanes = llvm::map_to_vector(llvm::seq(results), [&](int64_t lane) {
        return side == 0 ? lane / columns.count : lane % columns.count;
      });
      arguments[plan.contraction->factors[side].input] = kernel.pick(kernel.join(runs), lanes);
    }
    arguments.push_back(sums);
    return kernel.compute(group.root, {{}, {}, results}, arguments);
  };

  Values starts;
  forEachRun([&](int64_t, const Lanes &lanes) { starts.push_back(kernel.readStarts(lanes)[0]); });
  Values sums =
      kernel.accumulate(kernel.join(starts), [&](AffineExpr half, int64_t terms, ValueRange from) {
        return kernel.loop(terms, from, /*unrolls=*/true, [&](AffineExpr term, ValueRange current) {
          return addTerm(half, term, current[0]);
        });
      });
  forEachRun([&](int64_t first, const Lanes &lanes) {
    kernel.finish({kernel.pick(sums[0], llvm::to_vector(llvm::seq(first, first + lanes.count)))},
                  lanes);
  });
  kernel.complete("tiles");
}

namespace {

struct TileInSharedMemory : impl::TileInSharedMemoryBase<TileInSharedMemory> {
  void runOnOperation() override {
    TensorCores cores;
    if (failed(buildKernels(getOperation(), Schedule::Tiles, cores, buildKernel)))
      signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::cuda
