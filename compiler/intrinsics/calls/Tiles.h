// All the tiles of one operand: in its source, or in a copy that is laid out for the calls.
#pragma once

#include "compiler/intrinsics/calls/Place.h"
#include "compiler/intrinsics/matching/Match.h"

namespace lockstep::intrinsics {

struct Tiles {
  Place first;   ///< Its offset is not set.
  Linear offset; ///< A loop's variable counts its tiles.

  /// Where they lie in `buffer`, which has the source's shape. None needs the filler.
  static Tiles inSource(mlir::ImplicitLocOpBuilder &builder, const Match &match,
                        const Binding &binding, mlir::Value buffer);
  /// A copy, in which each tile is contiguous and has its filler.
  static Tiles packed(mlir::ImplicitLocOpBuilder &builder, const Match &match,
                      const Binding &binding, mlir::Value buffer);

  /// `values` has one for each variable.
  Place at(mlir::ImplicitLocOpBuilder &builder, llvm::ArrayRef<mlir::Value> values) const;
};

/// `start` with loops that count tiles instead of iterations.
Linear inTiles(const Match &match, const Linear &start);

mlir::OpFoldResult evaluate(mlir::ImplicitLocOpBuilder &builder, const Linear &form,
                            llvm::ArrayRef<mlir::Value> values);

} // namespace lockstep::intrinsics
