// What becomes of the iterations that fill no whole tile.
#pragma once

#include "compiler/intrinsics/matching/Match.h"
#include "compiler/intrinsics/matching/Miss.h"

namespace lockstep::intrinsics {

/// Gives each binding its filler, and finds a loop to peel where padding would change the result.
std::optional<Miss> settleRemainders(Match &match);

} // namespace lockstep::intrinsics
