// What the hardware targets make of a match with an intrinsic.
#pragma once

#include "compiler/intrinsics/matching/Match.h"

namespace lockstep::hardware {

/// Replaces the op by a generic that records its `Instruction`, and whose loops are whole tiles.
const intrinsics::Emitter &instructionEmitter();

} // namespace lockstep::hardware
