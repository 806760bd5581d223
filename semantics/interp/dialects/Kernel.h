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
  int64_t head = 0;       ///< The byte in `ring` of the oldest.
};

/// A kernel's state, which its instructions share.
struct Kernel {
  Scheduler scheduler;
  llvm::MapVector<mlir::Value, std::unique_ptr<Queue>> queues;
  /// Each `itensor_read`, and the register that counts its tokens.
  llvm::SmallVector<std::pair<dataflow::ITensorReadOp, Reg>> readers;
};

void addChannelOps(OpTable &table);
void addITensorOps(OpTable &table);

/// Gives the task being decoded its own view of each buffer, which shows the half that it holds.
void emitBufferViews(Decoder &d, dataflow::TaskOp task);

/// Moves `from` into `to`, where one of them may be an itensor of the other.
void emitBoundary(Decoder &d, mlir::Value to, mlir::OpOperand &from);

} // namespace lockstep::interp
