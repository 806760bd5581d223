// Reads a match as an instruction: which element of each port every iteration touches.
#pragma once

#include "compiler/hardware/instructions/Instruction.h"
#include "compiler/intrinsics/matching/Match.h"

namespace lockstep::hardware {

/// Why hardware cannot take the match, and what to change. Empty if it can.
std::string obstacleInHardware(const intrinsics::Match &match);

/// The match has no obstacle.
Instruction instructionOf(const intrinsics::Match &match);

} // namespace lockstep::hardware
