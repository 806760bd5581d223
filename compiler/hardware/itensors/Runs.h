// Runs: tiles whose elements are consecutive in row-major order. Memory and reshapes move runs.
#pragma once

#include "semantics/ir/Board.h"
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

/// The lengths of run that are one aligned access to the board's memory, rising from 1.
llvm::SmallVector<int64_t> memoryRuns(mlir::ShapedType type, const Board &board);

/// Whether a DMA can move the tiles in this order, each in one access and none twice.
bool suitsMemory(const dataflow::TileOrder &order, mlir::ShapedType type, const Board &board);

/// The order for a DMA that a converter joins to tiles in the order `other`.
dataflow::TileOrder memoryOrder(mlir::ShapedType type, const dataflow::TileOrder &other,
                                const Board &board);

} // namespace lockstep::hardware
