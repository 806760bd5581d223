// Sums of products, and the convolutions among them.
#pragma once

#include "compiler/groups/Group.h"

namespace lockstep::groups {

/// Whether the body adds the product of its two inputs, which it may widen first.
bool addsProduct(mlir::linalg::GenericOp op);

/// A generic that is a convolution over two dimensions, in any layout.
struct Convolution {
  struct Window {
    unsigned output, filter; ///< Loops.
    int64_t stride, dilation;
  };

  unsigned image = 0, weights = 1; ///< Inputs.
  std::optional<unsigned> batch;   ///< A loop, as are the next two.
  unsigned channels = 0, filters = 0;
  std::array<Window, 2> windows{};

  static std::optional<Convolution> of(mlir::linalg::GenericOp op);
};

} // namespace lockstep::groups
