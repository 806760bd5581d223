#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Kernels.h"
#include "compiler/hardware/itensors/Links.h"
#include "compiler/hardware/itensors/Tasks.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_FOLDITENSOR
#include "compiler/hardware/TensorPasses.h.inc"

/// The task's one op of this kind, or null.
template <typename Op>
static Op only(TaskOp task) {
  SmallVector<Op> ops = collect<Op>(task);
  return ops.size() == 1 ? ops.front() : nullptr;
}

/// Whether the task has one input and one output, and does nothing but move tiles.
static bool onlyMoves(TaskOp task) {
  auto read = only<ITensorReadOp>(task);
  auto write = only<ITensorWriteOp>(task);
  return read && write && !read.getGuard() && !write.getGuard() && task.getNumResults() == 1 &&
         !findOp(task,
                 std::not_fn(llvm::IsaPred<TaskOp, YieldOp, scf::ForOp, scf::YieldOp,
                                           arith::ConstantOp, affine::AffineApplyOp, ITensorReadOp,
                                           ITensorWriteOp, tensor::EmptyOp, TensorInstanceOp,
                                           tensor::ExtractSliceOp, tensor::InsertSliceOp>));
}

/// Gives the readers of `last`'s result what `first` reads, and erases the tasks.
static void bypass(TaskOp first, TaskOp last) {
  ImplicitLocOpBuilder builder(last.getLoc(), last);
  Value source = only<ITensorReadOp>(first).getSource();
  Value result = last.getResult(0);
  result.replaceAllUsesWith(source.getType() == result.getType()
                                ? source
                                : ITensorRepackOp::create(builder, result.getType(), source));
  last.erase();
  if (first == last)
    return;
  // What is left of the FIFO between them is a chain of casts.
  SmallVector<Operation *> chain{first};
  while (!chain.back()->use_empty())
    chain.push_back(*chain.back()->user_begin());
  for (Operation *op : llvm::reverse(chain))
    op->erase();
}

/// The task after `drain`, if it puts every tile back where it lay in a block of the same shape.
static TaskOp refillerOf(TaskOp drain) {
  auto write = only<ITensorWriteOp>(drain);
  auto taken = write.getToken().getDefiningOp<tensor::ExtractSliceOp>();
  Operation *read = readerOf(write);
  auto fill = read ? read->getParentOfType<TaskOp>() : nullptr;
  if (!taken || !fill || !onlyMoves(fill) ||
      taken.getSource() != only<ITensorReadOp>(drain).getToken())
    return nullptr;
  auto put = only<tensor::InsertSliceOp>(fill);
  ITensorType before = only<ITensorReadOp>(drain).getSource().getType();
  auto after = cast<ITensorType>(fill.getResult(0).getType());
  if (!put || put.getSource() != read->getResult(0) ||
      before.getTokenType() != after.getTokenType() || put.getType() != after.getTokenType() ||
      before.getTokenCount() != after.getTokenCount())
    return nullptr;
  ScopedDiagnosticHandler quiet(drain.getContext(), [](Diagnostic &) { return success(); });
  FailureOr<ITensorType> from = itensorOfSlice(taken, taken.getType());
  FailureOr<ITensorType> to = itensorOfSlice(put, put.getSourceType());
  return succeeded(from) && succeeded(to) && TileOrder::of(*from).matches(TileOrder::of(*to))
             ? fill
             : nullptr;
}

static bool foldOneFifo(KernelOp kernel) {
  for (auto task : kernel.getOps<TaskOp>()) {
    if (!onlyMoves(task))
      continue;
    auto read = only<ITensorReadOp>(task);
    auto write = only<ITensorWriteOp>(task);
    bool copies = write.getToken() == read.getToken() && write->getBlock() == read->getBlock();
    if (TaskOp last = copies ? task : refillerOf(task)) {
      bypass(task, last);
      return true;
    }
  }
  return false;
}

namespace {

struct FoldITensor : impl::FoldITensorBase<FoldITensor> {
  using Base::Base;

  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      while (foldOneFifo(kernel)) {
      }
      foldConverters(kernel);
    }
  }
};

} // namespace
} // namespace lockstep::hardware
