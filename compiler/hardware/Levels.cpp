#include "compiler/hardware/Levels.h"

#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/Timing.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

bool hasTensors(Operation *op) {
  return llvm::any_of(llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()),
                      llvm::IsaPred<TensorType, ITensorType>);
}

LogicalResult requireMemRefs(ModuleOp module) {
  return forEach<KernelOp>(module, [](KernelOp kernel) -> LogicalResult {
    if (hasTensors(kernel) || findOp(kernel, hasTensors))
      return emitError(kernel.getLoc(), "this kernel still works on tensors; run "
                                        "'streamtensor-comprehensive-bufferize' first");
    return success();
  });
}

LogicalResult requireTasks(ModuleOp module) {
  if (Operation *function = findOp(module, isLaunchable))
    return emitError(function->getLoc(), "this kernel has become a function; run "
                                         "'lockstep-convert-func-to-dataflow' first");
  if (!holds<KernelOp>(module))
    return emitError(module.getLoc(),
                     "there is no kernel; run 'streamtensor-convert-tensor-to-"
                     "kernel', then 'streamtensor-comprehensive-bufferize', first");
  return requireMemRefs(module);
}

LogicalResult requireSchedule(ModuleOp module) {
  if (failed(requireTasks(module)))
    return failure();
  return forEach<KernelOp>(module, [](KernelOp kernel) -> LogicalResult {
    if (!isScheduled(kernel))
      return emitError(kernel.getLoc(),
                       "this kernel has no schedule; run 'lockstep-schedule-tasks' first");
    return success();
  });
}

LogicalResult requireFunctions(ModuleOp module) {
  Operation *kernel = findOp(
      module, [](Operation *op) { return isa<KernelOp>(op) && !isLaunchable(op->getParentOp()); });
  if (kernel || !findOp(module, isLaunchable))
    return emitError(kernel ? kernel->getLoc() : module.getLoc(),
                     "kernels need to be functions; run 'streamtensor-convert-dataflow-to-func' "
                     "first");
  return success();
}

} // namespace lockstep::hardware
