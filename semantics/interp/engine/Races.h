// Finds memory that two iterations of a parallel loop both touch.
#pragma once

#include "semantics/interp/engine/Storage.h"

#include "mlir/IR/Operation.h"

#include <optional>

namespace lockstep::interp {

/// Iterations run one after another, and a clock ticks at the start of each. An earlier access
/// could have happened at the same time as the present one if, for some loop that is still running,
/// it came after the loop began and before the present iteration did.
class RaceDetector {
public:
  bool isActive() const { return !loops.empty(); }
  uint64_t now() const { return clock; }
  uint64_t tick() { return ++clock; }

  void beginLoop(mlir::Operation *loop) { loops.push_back({loop, clock + 1, clock + 1}); }
  void beginIteration() { loops.back().iterationStart = ++clock; }
  void endLoop() { loops.pop_back(); }

  /// Whether accesses to the buffer can race at all.
  bool watches(const Buffer &buffer) const {
    return isActive() && buffer.isMemory && !buffer.isConstant &&
           buffer.birth < loops.back().iterationStart;
  }

  struct Race {
    mlir::Operation *loop;
    std::string message;
  };
  /// Records that `op` accesses whole elements of `elementBytes` each.
  std::optional<Race> record(Buffer &buffer, int64_t at, int64_t bytes, int64_t elementBytes,
                             Access access, mlir::Operation *op);

private:
  struct Loop {
    mlir::Operation *op;
    uint64_t start, iterationStart;
  };
  /// The loop in which the stamp's access and the present one are in different iterations.
  const Loop *loopBetween(uint64_t stamp) const;

  /// A stamp is a time above the number of an op.
  static constexpr unsigned opBits = 24;
  llvm::SmallVector<Loop> loops;
  uint64_t clock = 0;
  std::vector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, uint64_t> opNumbers;
};

} // namespace lockstep::interp
