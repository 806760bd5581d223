// Runs: tiles whose elements are consecutive in row-major order. Memory and reshapes move runs.
#pragma once

#include "semantics/ir/dataflow/TileOrder.h"

namespace lockstep::hardware {

/// Converters with more banks than this are avoided.
inline constexpr int64_t maxBanks = 256;

/// The banks that let a buffer take one tile and give the other in the same cycle.
int64_t countBanks(llvm::ArrayRef<int64_t> written, llvm::ArrayRef<int64_t> read);

/// The tile that cuts `shape` into runs of `length`, if there is one.
std::optional<llvm::SmallVector<int64_t>> runTile(llvm::ArrayRef<int64_t> shape, int64_t length);

/// Whether each tile of this size is a run of `shape`.
bool isRun(llvm::ArrayRef<int64_t> tile, llvm::ArrayRef<int64_t> shape);

/// The lengths of run that are one aligned access to a memory of such words, rising from 1.
llvm::SmallVector<int64_t> memoryRuns(mlir::ShapedType type, int64_t wordBits);

} // namespace lockstep::hardware
