// Accesses to on-chip memory, and the banks that serve them.
#pragma once

#include "semantics/ir/dataflow/Dataflow.h"

namespace lockstep::hardware {

/// A load or store of a box of elements.
struct MemoryAccess {
  mlir::Value memory;
  llvm::SmallVector<mlir::Value> offsets;
  llvm::SmallVector<int64_t> tile; ///< With the memory's rank.

  /// Empty unless `op` is a scalar load or store, or a plain vector transfer.
  static std::optional<MemoryAccess> of(mlir::Operation *op);
  /// Whether the elements follow each other in row-major memory.
  bool isConsecutive() const;
  /// The row-major position of the first.
  mlir::Value flatOffset(mlir::ImplicitLocOpBuilder &builder) const;
};

/// From the indices of an element to its row-major position.
mlir::AffineMap flatteningMap(mlir::ShapedType type);

/// How a buffer is cut so that a tile can be written and another read in every cycle. Elements that
/// always move together form a word. Each list has one entry per dimension, and at least one.
struct Banking {
  llvm::SmallVector<int64_t> word;                ///< In elements.
  llvm::SmallVector<int64_t> banks, rows;         ///< Words go round the banks, then down the rows.
  llvm::SmallVector<int64_t> writeTile, readTile; ///< In words.
  /// A tile starts in a bank that is a multiple of this, which divides the count of banks.
  llvm::SmallVector<int64_t> writeGrain, readGrain;
  int64_t writeChoices = 1; ///< How many words of a tile may come to one bank.
  int64_t readChoices = 1;  ///< From how many banks one word of a tile may come.

  static Banking of(const MemoryAccess &write, const MemoryAccess &read,
                    llvm::ArrayRef<int64_t> slide);
  /// Empty unless the buffer has one plain access at each end.
  static std::optional<Banking> of(dataflow::BufferOp buffer);
  /// For each element of a tile as the memory orders them, word by word, its row-major position.
  llvm::SmallVector<int64_t> elementOrder(llvm::ArrayRef<int64_t> tileInWords) const;
};

} // namespace lockstep::hardware
