#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Links.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_SIMPLIFYTASKSTRUCTURE
#include "compiler/hardware/TensorPasses.h.inc"

/// Whether the task's own ops only declare things, for the tasks in it if there are any.
static bool doesNoWork(TaskOp task) {
  return llvm::all_of(task.getBody()->without_terminator(), [](Operation &op) {
    return isRetype(&op) || op.hasTrait<OpTrait::ConstantLike>() ||
           isa<TaskOp, ITensorEmptyOp, ITensorInstanceOp, TensorInstanceOp, tensor::EmptyOp>(op);
  });
}

static void dissolve(TaskOp task) {
  IRRewriter rewriter(task);
  Operation *yield = task.getBody()->getTerminator();
  rewriter.inlineBlockBefore(task.getBody(), task, task.getInits());
  rewriter.replaceOp(task, yield->getOperands());
  rewriter.eraseOp(yield);
}

namespace {

struct SimplifyTaskStructure : impl::SimplifyTaskStructureBase<SimplifyTaskStructure> {
  using Base::Base;

  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      eraseDeadOps(kernel);
      for (TaskOp task : collect<TaskOp>(kernel))
        if (doesNoWork(task))
          dissolve(task);
      eraseDeadOps(kernel);
    }
  }
};

} // namespace
} // namespace lockstep::hardware
