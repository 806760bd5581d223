// A kernel whose blocks bring tiles of a contraction's factors through shared memory.
#pragma once

#include "compiler/cuda/kernels/Kernel.h"
#include "compiler/cuda/schedules/Schedule.h"

namespace lockstep::cuda {

class TiledKernel : public Kernel {
public:
  explicit TiledKernel(const Plan &plan);

  /// Adds the first `terms` terms of the tiles in `half` of the shared memory.
  using Multiply =
      llvm::function_ref<Values(mlir::AffineExpr half, int64_t terms, mlir::ValueRange)>;
  /// While one half is multiplied, the next tiles are on their way to the other. Terms past the end
  /// are zeros.
  Values accumulate(mlir::ValueRange starts, Multiply multiply);

  /// Where a factor's element lies in its shared memory.
  mlir::AffineExpr placeOf(unsigned side, mlir::AffineExpr half, mlir::AffineExpr across,
                           mlir::AffineExpr term) const;
  /// `count` results of the block's tile, from `column` on.
  Lanes resultsAt(mlir::AffineExpr row, mlir::AffineExpr column, int64_t count) const;

  std::array<mlir::Value, 2> shared;
  std::array<SharedLayout, 2> layouts;

private:
  /// A run of neighbours that a thread copies.
  struct Run {
    unsigned side;
    mlir::AffineExpr across, term; ///< Of each lane, in the tile.
    int64_t lanes;
    mlir::AffineExpr exists; ///< Negative for a thread that has nothing to copy.
  };

  void planRuns(unsigned side);
  Values fetch(mlir::AffineExpr step);
  void deposit(mlir::ValueRange values, mlir::AffineExpr half);

  const Plan &plan;
  const Contraction &contraction;
  std::array<mlir::AffineExpr, 3> corner; ///< The block's batch, first row and first column.
  llvm::SmallVector<Run> runs;
};

} // namespace lockstep::cuda
