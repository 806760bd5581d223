// A tile order in plain numbers, so that a search can try many without touching the IR.
#pragma once

#include "semantics/ir/dataflow/TileOrder.h"

namespace lockstep::hardware {

using Extents = llvm::SmallVector<int64_t, 4>;

struct Order {
  struct Loop {
    int64_t trips = 1;
    Extents strides; ///< How far one iteration moves the tile along each dimension.

    bool replays() const;
    /// The dimension along which it moves, if it moves along one only, and forward.
    std::optional<unsigned> dimension() const;
    bool operator==(const Loop &) const = default;
  };

  Extents tile;
  Extents start;                 ///< The first tile's offset.
  llvm::SmallVector<Loop> loops; ///< Outermost first.
  /// The offsets, if they are not linear. The strides are then zero, and tiles lie within `bounds`.
  mlir::AffineMap irregular;
  Extents bounds;

  static Order of(const dataflow::TileOrder &order);
  static Order of(dataflow::ITensorType type) { return of(dataflow::TileOrder::of(type)); }
  /// One tile at the origin.
  static Order single(llvm::ArrayRef<int64_t> tile);
  /// Each tile once, row-major.
  static Order covering(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> tile);

  /// From the counters of the loops from `first` on to a tile's offset, with the others at 0.
  mlir::AffineMap offsets(mlir::MLIRContext *context, unsigned first = 0) const;
  dataflow::ITensorType type(mlir::Type element) const;
  Extents trips() const;
  int64_t tokens(unsigned firstLoop = 0) const;
  /// The elements, from and below, that the loops from `first` on touch along a dimension.
  std::pair<int64_t, int64_t> reach(unsigned dimension, unsigned first = 0) const;
  Extents fullShape() const;
  /// Whether each iteration of the loop stays inside a slab of its own along the loop's dimension.
  bool cutsSlabs(unsigned loop) const;

  /// Adds a loop inside the others. One of a single trip is left out.
  void addLoop(int64_t trips, unsigned dimension, int64_t stride);
  void splitLoop(unsigned loop, int64_t innerTrips);
  /// The same order with the fewest loops. Two orders give the same tiles if these are equal.
  Order merged() const;
  /// The same tokens as tiles of a tensor of another shape, if they are boxes there too.
  std::optional<Order> reshaped(llvm::ArrayRef<int64_t> from, llvm::ArrayRef<int64_t> to) const;

  bool operator==(const Order &) const = default;
};

} // namespace lockstep::hardware
