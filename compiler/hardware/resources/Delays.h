// The registers in which a pipeline's values wait for their users.
#pragma once

#include "compiler/hardware/Operators.h"
#include "semantics/ir/dataflow/Dataflow.h"

namespace lockstep::hardware {

/// Follows each use back through wiring to the op that made its bits, as synthesis does: a bit
/// waits once however many lanes it fans out to, and not at all if nothing reads it.
class Delays {
public:
  Delays(dataflow::PipelineOp pipeline, ValueRanges &ranges);

  /// The low bits of an op's result that vary and that something reads.
  unsigned liveBits(mlir::Value value);

  /// What it takes to hold the value from the cycle in which it leaves its operator.
  Resources cost(mlir::Value value, int64_t born);

private:
  /// A use in some cycle, of the bits from `low` and below `high`.
  struct Tap {
    int64_t cycle = 0;
    unsigned low = 0;
    unsigned high = 0;
  };

  void trace(mlir::Value value, llvm::ArrayRef<int64_t> lanes, Tap tap);
  bool isFollowed(mlir::Operation *op);
  unsigned varyingBits(mlir::Value value);

  dataflow::PipelineOp pipeline;
  ValueRanges &ranges;
  llvm::DenseMap<mlir::Value, std::vector<llvm::SmallVector<Tap, 2>>> tapsByLane;
};

/// A row of registers. From three on it is a shift register in LUTs.
Resources delayLine(int64_t bits, int64_t cycles);

} // namespace lockstep::hardware
