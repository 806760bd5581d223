// A group as a batch of matrix products, whatever its loops and its arithmetic.
#pragma once

#include "compiler/cuda/Groups.h"

namespace lockstep::cuda {

/// Each of the four indices counts a list of the op's loops, so a convolution is one too.
struct Contraction {
  enum Axis : uint8_t { Batch, Rows, Columns, Terms };

  /// An input that varies along the rows or along the columns.
  struct Factor {
    unsigned input = 0;
    Axis axis = Rows;
    bool runsAlongTerms = false; ///< Whether neighbours in memory are terms.
    int64_t lanes = 1;           ///< Of one load, that way.
    int64_t stride = 1;          ///< Between neighbours that way, in elements.
  };

  std::array<llvm::SmallVector<unsigned>, 4> loops;
  std::array<int64_t, 4> extents{};
  std::array<Factor, 2> factors; ///< Of the rows, and of the columns.

  /// Empty unless the root reads two tensors, and has loops that only the one depends on and loops
  /// that only the other does. The output's last dimension is one of the columns, if of either.
  static std::optional<Contraction> of(const Group &group);

  Indices pointAt(const Group &group, std::array<mlir::AffineExpr, 4> indices) const;
};

} // namespace lockstep::cuda
