// The loops of a linalg op, and how they map to vector registers.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <optional>

namespace lockstep::cpu {

struct VectorUnit {
  unsigned bits = 128;
  unsigned registers = 16;
};

/// A linalg op on buffers whose output elements can be computed in any order. Loops are numbered as
/// the op numbers them.
struct LoopNest {
  llvm::SmallVector<int64_t> extents;
  llvm::SmallVector<unsigned> outputLoops;  ///< Those that index the output, outermost first.
  llvm::SmallVector<unsigned> reducedLoops; ///< The others, in the order that the op gives them.

  /// A register block is `rows` by `lanes` output elements. Its rows share their vector loads.
  std::optional<unsigned> laneLoop, rowLoop;
  int64_t lanes = 1, rows = 1;
  int64_t registerLanes = 1; ///< The lanes that one register holds.

  /// Empty if shapes are dynamic, operands may overlap or the body does more than compute.
  static std::optional<LoopNest> of(mlir::linalg::LinalgOp op, VectorUnit unit);

  /// How many iterations of `loop` a register block covers.
  int64_t blockSize(unsigned loop) const {
    return loop == laneLoop ? lanes : loop == rowLoop ? rows : 1;
  }
};

/// How far `index` moves with each step of `loop`; empty if that varies.
std::optional<int64_t> stepAlong(mlir::AffineExpr index, unsigned loop);

/// A range of one loop's iterations.
struct Span {
  mlir::Value start;
  int64_t size = 1;
};

/// Covers `[0, extent)` with spans of `size` in a loop, then one shorter span for the remainder.
/// `emit` runs once for each, with `builder` where the code belongs.
void forEachSpan(mlir::OpBuilder &builder, mlir::Location loc, int64_t extent, int64_t size,
                 llvm::function_ref<void(Span)> emit);

/// Nests `forEachSpan` over `loops` by register blocks, keeping `spans` current for `emit`.
void forEachBlock(mlir::OpBuilder &builder, mlir::Location loc, const LoopNest &nest,
                  llvm::ArrayRef<unsigned> loops, llvm::MutableArrayRef<Span> spans,
                  llvm::function_ref<void()> emit);

} // namespace lockstep::cpu
