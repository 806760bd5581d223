#include "semantics/ir/dataflow/Functions.h"

#include "semantics/ir/dataflow/Memories.h"

using namespace mlir;

namespace lockstep::dataflow {

bool isKernel(Operation *op) {
  return isa<KernelOp>(op) || (isa<func::FuncOp>(op) && op->hasAttr(kernelAttribute));
}

bool isLaunchable(Operation *op) {
  return isa_and_present<func::FuncOp>(op) &&
         (op->hasAttr(kernelAttribute) || op->hasAttr(wrapperAttribute));
}

func::FuncOp calleeOf(Operation *op) {
  FlatSymbolRefAttr name;
  if (auto call = dyn_cast<func::CallOp>(op))
    name = call.getCalleeAttr();
  else if (auto launch = dyn_cast<LaunchOp>(op))
    name = launch.getKernelAttr();
  auto callee = name ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, name) : nullptr;
  // Verifiers come here before the call itself has been verified.
  return callee && callee.getBody().hasOneBlock() &&
                 callee.getBody().getNumArguments() == op->getNumOperands()
             ? callee
             : nullptr;
}

std::optional<Process> Process::of(Operation *op) {
  if (auto task = dyn_cast<TaskOp>(op))
    return Process{task.getName(), op, task.getBody()};
  func::FuncOp callee = isa<func::CallOp>(op) ? calleeOf(op) : nullptr;
  auto name = callee ? callee->getAttrOfType<StringAttr>(taskAttribute) : nullptr;
  if (!name || op->getNumResults() != 0 || !isKernel(op->getParentOp()))
    return std::nullopt;
  return Process{name, op, &callee.front()};
}

Value Process::outside(Value value) const {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner() == body ? op->getOperand(argument.getArgNumber()) : value;
}

SmallVector<Process> processesOf(Operation *kernel) {
  SmallVector<Process> processes;
  for (Operation &op : kernel->getRegion(0).front())
    if (std::optional<Process> process = Process::of(&op))
      processes.push_back(*process);
  return processes;
}

static LogicalResult verifyPointer(Operation *op, PointerType pointer, MemRefType memory) {
  if (!memory.getLayout().isIdentity() || memory.getElementType() != pointer.getElementType() ||
      memory.getNumElements() != pointer.getLength())
    return op->emitOpError("needs a row-major memref with the elements of ")
           << pointer << ", got " << memory << " [pointer_c1]";
  return success();
}

LogicalResult PointerOfOp::verify() {
  return verifyPointer(*this, getType(), getMemory().getType());
}

LogicalResult ViewOp::verify() { return verifyPointer(*this, getPointer().getType(), getType()); }

LogicalResult ConnectivityOp::verifySymbolUses(SymbolTableCollection &symbolTable) {
  auto kernel = symbolTable.lookupNearestSymbolFrom<func::FuncOp>(*this, getKernelAttr());
  if (!isLaunchable(kernel) || kernel.getNumArguments() != getChannels().size() ||
      llvm::any_of(getChannels(), [](int64_t channel) { return channel < 0; }))
    return emitOpError("needs a kernel's function, and a channel from 0 on for each of its "
                       "arguments [connectivity_c1]");
  return success();
}

static bool isOnDevice(Value memory) {
  return rootMemory(memory).getDefiningOp<DeviceBufferOp>() != nullptr;
}

static LogicalResult verifyTransfer(Operation *op, Value host, Value device) {
  if (isOnDevice(host) || !isOnDevice(device))
    return op->emitOpError("needs memory of the host, then a device buffer [transfer_c1]");
  return success();
}

LogicalResult UploadOp::verify() { return verifyTransfer(*this, getHost(), getDevice()); }

LogicalResult DownloadOp::verify() { return verifyTransfer(*this, getHost(), getDevice()); }

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &) {
  func::FuncOp kernel = calleeOf(*this);
  if (!isLaunchable(kernel) || kernel.getNumResults() != 0 ||
      !llvm::equal(kernel.getArgumentTypes(), getOperandTypes()) ||
      !llvm::all_of(getArguments(), isOnDevice))
    return emitOpError("needs a kernel's function, and a device buffer of the right type for each "
                       "of its arguments [launch_c1]");
  if (!isa_and_present<WaitOp>((*this)->getNextNode()))
    return emitOpError("needs a 'dataflow.wait' right after it [launch_c2]");
  return success();
}

LogicalResult WaitOp::verify() {
  if (!isa_and_present<LaunchOp>((*this)->getPrevNode()))
    return emitOpError("needs a 'dataflow.launch' right before it [launch_c2]");
  return success();
}

} // namespace lockstep::dataflow
