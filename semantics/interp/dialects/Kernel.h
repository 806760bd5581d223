// What the dataflow dialect's files share.
#pragma once

#include "semantics/interp/dialects/Dialects.h"
#include "semantics/interp/engine/Scheduler.h"
#include "semantics/ir/dataflow/Dataflow.h"

namespace lockstep::interp {

/// A stream, a port's queue of answers, or a ping-pong buffer.
struct Queue : Channel {
  mlir::Operation *op = nullptr;
  std::deque<View> views; ///< Tensor tokens, or a buffer's filled halves.
  BufferRef ring;         ///< Other tokens.
  View lastBlock;         ///< What the writer of a sliding buffer released last.
  int64_t head = 0;       ///< The byte in `ring` of the oldest.
};

/// A kernel's state, which its instructions share.
struct Kernel {
  Scheduler scheduler;
  llvm::MapVector<mlir::Value, std::unique_ptr<Queue>> queues;
  /// Each `itensor_read`, and the register that counts its tokens.
  llvm::SmallVector<std::pair<dataflow::ITensorReadOp, Reg>> readers;
  /// The operands of the call being decoded, by the arguments of its task function.
  llvm::DenseMap<mlir::Value, mlir::Value> operands;
  llvm::DenseSet<mlir::Block *> calledBodies;
  int taskCount = 0; ///< Of those that have been decoded and will be spawned.

  /// Null if the channel is not declared in the kernel's body.
  Queue *queueOf(mlir::Value channel) {
    auto *found = queues.find(operands.lookup_or(channel, channel));
    return found == queues.end() ? nullptr : found->second.get();
  }
};

/// Decodes the body of a kernel or a kernel's function, between `enter` and `leave`.
void emitKernel(Decoder &d, mlir::Operation *op, llvm::function_ref<void()> enter,
                llvm::function_ref<void(mlir::Operation *terminator)> leave);

/// Spawns what `decode` emits. With `isAwaited`, the kernel goes on once the task has ended.
void emitTask(Decoder &d, llvm::StringRef name, bool isAwaited, llvm::function_ref<void()> decode);

void addChannelOps(OpTable &table);
void addFunctionOps(OpTable &table);
void addITensorOps(OpTable &table);
void addBridgeOps(OpTable &table);
void addDataflowTensorOps(OpTable &table);

/// Copies all but the first `step` rows of `from` along a dimension to the start of `to`.
void slideRows(Frame &f, View to, View from, int64_t dimension, int64_t step);

/// Gives the task being decoded its own view of each buffer, which shows the half that it holds.
void emitBufferViews(Decoder &d, dataflow::TaskOp task);
void emitBufferView(Decoder &d, mlir::Value buffer);

/// Moves `from` into `to`, where one of them may be an itensor of the other.
void emitBoundary(Decoder &d, mlir::Value to, mlir::OpOperand &from);

} // namespace lockstep::interp
