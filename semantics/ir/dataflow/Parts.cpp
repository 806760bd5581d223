#include "semantics/ir/dataflow/Parts.h"

using namespace mlir;

namespace lockstep::dataflow {

bool isSequence(Operation *op) { return isa<func::FuncOp>(op) && op->hasAttr(sequenceAttribute); }

SmallVector<FunctionOpInterface> runsOf(FunctionOpInterface entry) {
  if (!isSequence(entry))
    return {entry};
  SmallVector<FunctionOpInterface> parts;
  for (auto call : entry.getFunctionBody().getOps<func::CallOp>())
    if (auto part = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
        part && !part.isExternal())
      parts.push_back(part);
  return parts;
}

SmallVector<FunctionOpInterface> runsOf(ModuleOp module) {
  FunctionOpInterface entry;
  for (auto function : module.getOps<FunctionOpInterface>())
    if (isSequence(function) || (!entry && !function.getFunctionBody().getOps<KernelOp>().empty()))
      entry = function;
  return entry ? runsOf(entry) : SmallVector<FunctionOpInterface>();
}

SmallVector<KernelOp> launchesOf(ModuleOp module) {
  SmallVector<KernelOp> kernels;
  for (FunctionOpInterface function : runsOf(module))
    llvm::append_range(kernels, function.getFunctionBody().getOps<KernelOp>());
  return kernels;
}

Resources resourcesOnChip(ModuleOp module, function_ref<Resources(KernelOp)> ofKernel) {
  Resources all;
  for (FunctionOpInterface function :
       SetVector<FunctionOpInterface>(llvm::from_range, runsOf(module))) {
    Resources most;
    for (auto kernel : function.getFunctionBody().getOps<KernelOp>())
      most.raiseTo(ofKernel(kernel));
    all += most;
  }
  return all;
}

} // namespace lockstep::dataflow
