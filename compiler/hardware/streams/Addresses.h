// The addresses that an access in a loop nest goes through.
#pragma once

#include "compiler/hardware/Banking.h"
#include "semantics/ir/dataflow/TileOrder.h"

namespace lockstep::hardware {

/// The values of an index as the loops around `op` run. Empty unless it is linear in them.
std::optional<dataflow::StridedWalk> walkOf(mlir::Value index, mlir::Operation *op);

/// The row-major positions at which the tiles of `op`'s access start.
std::optional<dataflow::StridedWalk> walkOf(const MemoryAccess &access, mlir::Operation *op);

/// The same, by the counters of the loops around `op`.
std::optional<dataflow::LinearForm> startOf(const MemoryAccess &access, mlir::Operation *op);

/// Of the loops around `op`, outermost first. One whose count is not known has 1.
llvm::SmallVector<int64_t> tripsAround(mlir::Operation *op);

/// Whether `size` divides every value of the walk.
bool isAligned(const dataflow::StridedWalk &walk, int64_t size);

} // namespace lockstep::hardware
