// Finds, for one choice of loops, the tiles and the parameters that an intrinsic is called with.
#pragma once

#include "compiler/intrinsics/matching/Match.h"
#include "compiler/intrinsics/matching/Pairing.h"

namespace lockstep::intrinsics {

/// By loop of the meaning: the loop of the op that it covers a tile of. Several may share one, as
/// the digits of a number do; the first is the highest.
using LoopChoice = std::map<unsigned, unsigned>;

/// Fills in the inputs and the result of a match that has its tile, or says why not.
std::optional<Miss> bindOperands(Match &match, llvm::ArrayRef<Leaf> leaves,
                                 const LoopChoice &loops);

} // namespace lockstep::intrinsics
