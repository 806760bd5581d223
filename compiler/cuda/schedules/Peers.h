// Products and convolutions as a vendor's library knows them, so that it can be timed beside them.
#pragma once

#include "compiler/cuda/Groups.h"
#include "compiler/groups/Convolution.h"

namespace lockstep::cuda {

/// The value of `peerAttribute`: `kind`, `type` and `sizes`. Null for other ops.
mlir::Attribute peerOf(const Group &group);

} // namespace lockstep::cuda
