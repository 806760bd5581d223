// The signals of one task's module: each value, in each cycle in which it is needed.
#pragma once

#include "compiler/hardware/Operators.h"
#include "semantics/ir/dataflow/Dataflow.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace lockstep::hardware {

template <typename... Arguments>
std::string text(const char *format, Arguments &&...arguments) {
  return llvm::formatv(false, format, std::forward<Arguments>(arguments)...).str();
}

/// A packed `logic` vector.
std::string logicType(int64_t bits);

/// A list of 32-bit numbers as one parameter, the first in the top bits.
std::string packedList(llvm::ArrayRef<int64_t> numbers);

/// A product with a positive constant as a sum of shifts, which takes no DSP block.
std::string shiftsAndAdds(const std::string &factor, const llvm::APInt &constant);

/// Lanes of two's complement numbers or of floats' bits in one flat vector, lane 0 lowest.
struct Signal {
  std::string name;
  int64_t lanes = 1;
  unsigned bits = 1;
  std::optional<llvm::APInt> constant; ///< If every lane always has this value.

  /// A lane, cut or sign-extended to `width`. `index` is ignored if there is only one.
  std::string lane(llvm::StringRef index, unsigned width) const;
  /// The same for the lane read as an unsigned number of `typeBits`.
  std::string unsignedLane(llvm::StringRef index, unsigned typeBits, unsigned width) const;
  /// `count` bits of a lane from `first` up, cut or extended to `width`.
  std::string field(llvm::StringRef index, unsigned first, unsigned count, bool isSigned,
                    unsigned width) const;
};

class Datapath {
public:
  explicit Datapath(dataflow::PipelineOp pipeline) : pipeline(pipeline) {}

  /// Declares the signal that holds `value` from `cycle` on. The caller drives it.
  Signal define(mlir::Value value, int64_t cycle);
  /// The value as an op in `cycle` sees it, through as many registers as that takes.
  Signal at(mlir::Value value, int64_t cycle);
  /// A signal that is no value of the IR.
  Signal temporary(int64_t lanes, unsigned bits);

  /// The signal as it was `cycles` cycles of the pipeline earlier.
  Signal delayed(Signal signal, int64_t cycles);

  /// Drives each lane with an expression, in which the lane's number is `i`.
  void driveLanes(const Signal &target, const std::string &expression);
  /// Drives lane `n` with lane `positions[n]` of `source`; with zero where that is negative.
  void driveFrom(const Signal &target, const Signal &source, llvm::ArrayRef<int64_t> positions);
  /// Instantiates a cell that works lane by lane, with `Lanes` before its other parameters. The
  /// last port is its result.
  void addLaneCell(llvm::StringRef cell, llvm::StringRef parameters,
                   llvm::ArrayRef<std::pair<std::string, Signal>> ports);
  void addLine(const llvm::Twine &line) { body += "  " + line.str() + "\n"; }

  /// The declarations, the logic and the registers.
  std::string finish();

  ValueRanges ranges;

private:
  struct Chain {
    Signal first;
    int64_t firstCycle = 0;
    int64_t lastCycle = 0;
  };

  Signal declare(std::string name, int64_t lanes, unsigned bits);
  Signal constantSignal(mlir::Value value);
  Chain &chainOf(mlir::Value value);

  dataflow::PipelineOp pipeline;
  llvm::MapVector<mlir::Value, Chain> chains;
  llvm::DenseMap<mlir::Value, Signal> constants;
  unsigned temporaries = 0;
  std::string declarations;
  std::string body;
  std::string registers;
  bool hasGroups = false;
  int64_t cellLanes = 0;
  int64_t heldLanes = 0; ///< In registers.
};

/// The same elements, with floats as the integers that have their bits.
mlir::DenseElementsAttr bitPatterns(mlir::DenseElementsAttr elements);

/// All lanes of a constant as one hexadecimal number.
std::string hexOf(llvm::ArrayRef<llvm::APInt> lanes, unsigned bits);

} // namespace lockstep::hardware
