// The order of an itensor's tiles, in a form that can be compared and built on.
#pragma once

#include "semantics/ir/dataflow/Dataflow.h"

#include <optional>

namespace lockstep::dataflow {

/// `constant + sum(coefficients[i] * d_i)`.
struct LinearForm {
  llvm::SmallVector<int64_t> coefficients;
  int64_t constant = 0;

  /// Empty if `expression` divides, takes a remainder or has a symbol.
  static std::optional<LinearForm> of(mlir::AffineExpr expression, unsigned dimensions);
};

/// The least and the greatest value, both reached, while each `d_i` runs from 0 below `trips[i]`.
std::pair<int64_t, int64_t> valueRange(mlir::AffineExpr expression, llvm::ArrayRef<int64_t> trips);

/// A loop nest that visits `start + sum(counter * stride)`, with no more loops than it needs.
struct StridedWalk {
  struct Loop {
    int64_t trips = 1;
    int64_t stride = 0;
    bool operator==(const Loop &) const = default;
  };
  int64_t start = 0;
  llvm::SmallVector<Loop> loops; ///< Outermost first.

  void addInnerLoop(int64_t trips, int64_t stride);
  llvm::SmallVector<int64_t> positions() const;
  /// The walk that visits `positions`, if there is one.
  static std::optional<StridedWalk> through(llvm::ArrayRef<int64_t> positions);
  bool operator==(const StridedWalk &) const = default;
};

struct TileOrder {
  llvm::SmallVector<int64_t> tile;
  llvm::SmallVector<int64_t> trips; ///< Outermost first, each at least 2.
  mlir::AffineMap offsets;          ///< From loop counters, which have step 1, to a tile's offset.

  static TileOrder of(ITensorType type);
  /// Each tile once. `dimensions` orders the loops, outermost first; empty means row-major.
  static TileOrder covering(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> tile,
                            mlir::MLIRContext *context, llvm::ArrayRef<unsigned> dimensions = {});

  /// An unsized itensor of tensor tiles, with every step 1.
  ITensorType type(mlir::Type scalarType) const;
  llvm::SmallVector<int64_t> fullShape() const;
  /// The row-major position in `shape` of every element of every token, if the offsets are linear.
  std::optional<StridedWalk> elementWalk(llvm::ArrayRef<int64_t> shape) const;
  /// Whether both give the same tiles in the same order.
  bool matches(const TileOrder &other) const;
};

} // namespace lockstep::dataflow
