// How a nest is cut into blocks and tiles. docs/tuning.md gives the attribute.
#pragma once

#include "compiler/cpu/kernels/Nest.h"

namespace lockstep::cpu {

inline constexpr llvm::StringLiteral scheduleAttribute = "lockstep.cpu_schedule";

/// Names a key that is unknown or out of its range. Empty if there is none.
std::string objectionToWishes(mlir::Attribute given);
/// What the op's attribute asks for. The cost model chooses the rest.
std::optional<int64_t> wishOf(mlir::Operation *op, llvm::StringRef key);
/// For an op that takes over the work of `from`.
inline void copySchedule(mlir::Operation *from, mlir::Operation *to) {
  if (mlir::Attribute wishes = from->getAttr(scheduleAttribute))
    to->setAttr(scheduleAttribute, wishes);
}

struct Schedule {
  int64_t rows = 1, vectors = 1; ///< Of a tile, which stays in registers.
  int64_t unroll = 1;
  /// A block stays in the caches. It has so many steps of the outermost terms, and so many tiles
  /// across and down.
  int64_t depth = 1, panels = 1, rowTiles = 1;
  int64_t threads = 1;
  bool packs = false;      ///< Whether the panel input is copied into the order of its use.
  bool prefetches = false; ///< The next block of weights.
  bool rowsFirst = false;  ///< Whether the outer loop over blocks is that of the rows.

  static Schedule choose(const Nest &nest, const Processor &processor);
};

/// Estimates the cycles of one thread that does all the work, with every operand in the caches.
double cyclesOf(const Nest &nest, int64_t rows, int64_t vectors);
/// Each is rows and vectors. They fit the registers, and the quickest comes first.
llvm::SmallVector<std::pair<int64_t, int64_t>> tilesFor(const Nest &nest, VectorUnit unit);

/// Whether no thread would get much more than its part of so many equal tasks.
inline bool sharesEvenly(int64_t tasks, int64_t threads) {
  constexpr int64_t manyEach = 8;
  return tasks % threads == 0 || tasks >= manyEach * threads;
}

/// Of the root and its epilogue apart.
std::pair<int64_t, int64_t> opCountsOf(const Group &group);

} // namespace lockstep::cpu
