#include "compiler/cuda/Passes.h"
#include "compiler/cuda/kernels/Kernel.h"
#include "compiler/cuda/schedules/CostModel.h"
#include "compiler/cuda/schedules/Scheduled.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_MAPTOTHREADS
#include "compiler/cuda/Passes.h.inc"

/// Runs the reduced `loops` in the op's order.
static Values accumulate(Kernel &kernel, Lanes lanes, ArrayRef<unsigned> loops, ValueRange values) {
  const Group &group = kernel.group;
  if (loops.empty()) {
    Values arguments = kernel.read(group.inputs, lanes);
    llvm::append_range(arguments, values);
    return kernel.compute(group.root, lanes, arguments);
  }
  return kernel.loop(group.loops.extents[loops.front()], values, /*unrolls=*/false,
                     [&](AffineExpr counter, ValueRange current) {
                       lanes.loops[loops.front()] = counter;
                       return accumulate(kernel, lanes, loops.drop_front(), current);
                     });
}

static void buildKernel(const Plan &plan) {
  const Group &group = plan.group;
  Kernel kernel(group, plan.blocks(), plan.threads());
  int64_t width = plan.schedule.lanes;
  int64_t count = group.countOf(group.parallel) / width;
  AffineExpr number = kernel.block * plan.threads() + kernel.thread;
  kernel.where(-number + (count - 1), [&] {
    Lanes lanes{group.origin(), {}, width};
    group.setLoops(lanes.loops, group.parallel, kernel.name(number, count) * width + kernel.lane);
    kernel.finish(accumulate(kernel, lanes, group.reduced, kernel.readStarts(lanes)), lanes);
  });
  bool copies = llvm::hasSingleElement(*linalg::GenericOp(group.root).getBody());
  kernel.complete(!group.reduced.empty()             ? "loops"
                  : copies && group.epilogue.empty() ? "copy"
                                                     : "elementwise");
}

namespace {

struct MapToThreads : impl::MapToThreadsBase<MapToThreads> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Arch> gpu = archOrDiagnose(getOperation(), arch);
    if (!gpu)
      return signalPassFailure();
    // Bufferizing leaves fills and maps.
    IRRewriter rewriter(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      for (auto op : llvm::to_vector(function.getOps<linalg::LinalgOp>())) {
        rewriter.setInsertionPoint(op);
        std::ignore = linalg::generalizeNamedOp(rewriter, op);
      }
    }
    for (linalg::GenericOp op : outermostGenerics(getOperation())) {
      std::optional<Group> group = Group::of(op);
      std::optional<Schedule> given = Schedule::read(op->getAttr(scheduleAttribute));
      if (!group)
        op->removeAttr(scheduleAttribute);
      else if (!given || given->kind != Schedule::Threads)
        op->setAttr(
            scheduleAttribute,
            chooseSchedule(*group, *gpu, Schedule::Threads).schedule.toAttribute(&getContext()));
    }
    TensorCores cores;
    if (failed(buildKernels(getOperation(), Schedule::Threads, cores, buildKernel)))
      signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::cuda
