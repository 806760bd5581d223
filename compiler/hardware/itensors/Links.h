// The two ends of a FIFO, whether it is still an itensor or already a stream.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

/// Whether the op gives the tokens of its operand under another type.
bool isRetype(mlir::Operation *op);

/// The task's result that a write is threaded to, or null.
mlir::Value writtenITensor(dataflow::ITensorWriteOp write);

/// The one op that reads what an `itensor_write` or a `stream_write` pushes, or null.
mlir::Operation *readerOf(mlir::Operation *write);

/// Takes a write's itensor out of the loops and the task around it, which are replaced. The write
/// stays, and goes straight to the instance.
void unthread(dataflow::ITensorWriteOp write);

/// Writes each token to a new FIFO of its type, just before `beside` and under its guard. Gives the
/// task's new results. The loops and the task around it are replaced.
llvm::SmallVector<mlir::Value> writeBeside(dataflow::ITensorWriteOp beside, mlir::ValueRange tokens,
                                           mlir::TypeRange types);

} // namespace lockstep::hardware
