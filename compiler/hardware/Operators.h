// The operators that hardware has: how wide their values are, and what they take and cost.
#pragma once

#include "semantics/ir/Board.h"

#include "mlir/IR/Operation.h"
#include "llvm/IR/ConstantRange.h"

#include <optional>

namespace lockstep::hardware {

/// The values that integers can take, over all lanes. Hardware keeps only the bits that vary.
/// A float counts as any pattern of its bits.
class ValueRanges {
public:
  llvm::ConstantRange of(mlir::Value value);
  /// The least width that holds the value in two's complement.
  unsigned bits(mlir::Value value) { return std::max(1U, of(value).getMinSignedBits()); }
  /// The same for a signed number equal to the value read as unsigned.
  unsigned unsignedBits(mlir::Value value) { return of(value).getActiveBits() + 1; }

private:
  llvm::ConstantRange infer(mlir::Value value);
  llvm::DenseMap<mlir::Value, llvm::ConstantRange> known;
};

/// For each operand of an `affine.apply`, its loop's trips. Empty unless all are pipeline counters.
std::optional<llvm::SmallVector<int64_t>> counterTrips(mlir::ValueRange operands);

/// Whether hardware has this op, which works lane by lane.
bool isLaneOperator(mlir::Operation *op);

/// Whether the op gives an integer quotient or remainder.
bool isDivision(mlir::Operation *op);

/// Whether the op only moves or extends bits.
bool isWiring(mlir::Operation *op);

/// The width at which a division or remainder is done, as a signed one.
unsigned dividerBits(mlir::Operation *op, ValueRanges &ranges);

/// Empty if a pipeline cannot hold the op.
std::optional<int64_t> operatorLatency(mlir::Operation *op, const Board &board,
                                       ValueRanges &ranges);

/// What one lane of the op takes, without the registers that the schedule puts after it.
Resources costPerLane(mlir::Operation *op, const Board &board, ValueRanges &ranges);

/// The DSP blocks that one lane of the op takes.
int64_t dspPerLane(mlir::Operation *op, const Board &board, ValueRanges &ranges);

/// The elements of a vector; 1 for a scalar.
int64_t laneCount(mlir::Type type);

} // namespace lockstep::hardware
