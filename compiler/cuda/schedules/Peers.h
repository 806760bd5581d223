// Products and convolutions as a vendor's library knows them, so that it can be timed beside them.
#pragma once

#include "compiler/cuda/kernels/Group.h"

namespace lockstep::cuda {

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

/// The value of `peerAttribute`: `kind`, `type` and `sizes`. Null for other ops.
mlir::Attribute peerOf(const Group &group);

} // namespace lockstep::cuda
