#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Merging.h"
#include "compiler/hardware/itensors/Tasks.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_MERGEDATADRIVENTASK
#include "compiler/hardware/TensorPasses.h.inc"

/// Whether every iteration takes a token from each input, and gives outputs of those alone.
static bool isDataDriven(const TaskUses &task) {
  auto isInnermost = [&](Operation *op) { return loopsAround(op).size() == task.loops.size(); };
  auto isStateless = [](scf::ForOp loop) {
    return loop.getInductionVar().use_empty() &&
           llvm::all_of(loop.getResultTypes(), llvm::IsaPred<ITensorType>);
  };
  return !task.readsTables && !task.reads.empty() && llvm::all_of(task.reads, isInnermost) &&
         llvm::all_of(task.writes, isInnermost) && llvm::all_of(task.loops, isStateless);
}

namespace {

struct MergeDataDrivenTask : impl::MergeDataDrivenTaskBase<MergeDataDrivenTask> {
  using Base::Base;

  void runOnOperation() override {
    mergeTasks(getOperation(), [](const TaskUses &writer, const TaskUses &reader) {
      return isDataDriven(writer) && isDataDriven(reader);
    });
  }
};

} // namespace
} // namespace lockstep::hardware
