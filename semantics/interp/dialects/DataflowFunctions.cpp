// Calls that are tasks or kernels, pointers, and the host's ops, as docs/functions.md has them.
#include "semantics/interp/dialects/Kernel.h"
#include "semantics/ir/dataflow/Functions.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::interp {

// A task waits in the middle of its code, and the tasks of a kernel share one frame. So these
// functions are decoded in place of their calls.

static void decodeTaskCall(Decoder &d, const Process &task) {
  // Two calls of one function run side by side, so the second needs registers of its own.
  if (!d.kernel->calledBodies.insert(task.body).second)
    task.body->walk([&](Operation *op) {
      SmallVector<Value> values(op->getResults());
      for (Region &region : op->getRegions())
        for (Block &block : region)
          llvm::append_range(values, block.getArguments());
      for (Value value : values)
        d.bind(value, d.scratch(value.getType()));
    });
  emitTask(d, task.name, /*isAwaited=*/false, [&] {
    for (auto [argument, operand] : llvm::zip(task.body->getArguments(), task.op->getOperands())) {
      d.kernel->operands[argument] = operand;
      if (operand.getDefiningOp<BufferOp>())
        emitBufferView(d, argument);
      else
        d.bind(argument, d.reg(operand));
    }
    d.decodeBody(*task.body);
  });
}

static void decodeKernelCall(Decoder &d, Operation *call, func::FuncOp kernel) {
  if (d.kernel || kernel.getNumResults() != 0)
    return d.unsupported("a kernel's function returns nothing, and is not called in a kernel");
  auto enter = [&] {
    for (auto [argument, operand] : llvm::zip(kernel.getArguments(), call->getOperands()))
      d.bind(argument, d.reg(operand));
  };
  emitKernel(d, kernel, enter, [](Operation *) {});
}

/// The kernel runs at its launch, since the wait comes right after that.
static void decodeLaunch(Decoder &d, LaunchOp op) {
  func::FuncOp callee = calleeOf(op);
  if (isKernel(callee))
    decodeKernelCall(d, op, callee);
  else
    decodeCall(d, op, callee);
}

/// A pointer is held as a flat view, so an access beyond its length is caught.
static void emitReshape(Decoder &d, Value to, Value from, ArrayRef<int64_t> shape) {
  d.emit([to = d.reg(to), from = d.reg(from), shape = Extents(shape)](Frame &f) {
    f.view(to) = f.view(from);
    f.view(to).reshape(shape);
  });
}

static void decodePointerOf(Decoder &d, PointerOfOp op) {
  emitReshape(d, op, op.getMemory(), op.getType().getLength());
}

static void decodeView(Decoder &d, ViewOp op) {
  emitReshape(d, op, op.getPointer(), op.getType().getShape());
}

static void decodeDeviceBuffer(Decoder &d, DeviceBufferOp op) {
  d.emit([result = d.reg(op), type = op.getType(), mark = d.mark()](Frame &f) {
    f.view(result) = allocateMemRef(f.machine, type, type.getShape(), mark);
  });
}

static void emitCopy(Decoder &d, Value to, Value from) {
  d.emit([to = d.reg(to), from = d.reg(from)](Frame &f) { copyView(f, f.view(to), f.view(from)); });
}

static void decodeUpload(Decoder &d, UploadOp op) { emitCopy(d, op.getDevice(), op.getHost()); }

static void decodeDownload(Decoder &d, DownloadOp op) { emitCopy(d, op.getHost(), op.getDevice()); }

void addFunctionOps(OpTable &table) {
  table.add("func.call", [plain = table.rules.at("func.call")](Decoder &d, Operation *call) {
    func::FuncOp callee = calleeOf(call);
    if (std::optional<Process> task = d.kernel ? Process::of(call) : std::nullopt)
      decodeTaskCall(d, *task);
    else if (callee && isKernel(callee))
      decodeKernelCall(d, call, callee);
    else
      plain(d, call);
  });
  table.add("dataflow.pragma", decodeNothing);
  table.add("dataflow.wait", decodeNothing);
  table.addAll(decodeLaunch, decodePointerOf, decodeView, decodeDeviceBuffer, decodeUpload,
               decodeDownload);
}

} // namespace lockstep::interp
