// A mapped generic on one tile as calls of its instruction, side by side.
#pragma once

#include "compiler/hardware/tiles/Nest.h"

namespace lockstep::hardware {

/// What `spreadOverLanes` does to a generic that has an instruction. A module becomes a
/// `dataflow.instruction`, and a meaning that stands in becomes plain ops on lanes.
mlir::LogicalResult spreadOverCalls(mlir::linalg::GenericOp generic, const Nest &nest);

} // namespace lockstep::hardware
