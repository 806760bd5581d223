// Looks for the best way in which an intrinsic computes an op.
#pragma once

#include "compiler/intrinsics/Uses.h"
#include "compiler/intrinsics/matching/Match.h"
#include "compiler/intrinsics/matching/Miss.h"

namespace lockstep::intrinsics {

struct Finding {
  std::optional<Match> match;
  Miss miss; ///< The nearest, if there is no match.
  /// Without a match: a part of the body that has the meaning's arithmetic, and the op's formula.
  TermRef part;
  Formula formula;
};

Finding search(const Declaration &declaration, mlir::linalg::GenericOp op, const Emitter &emitter);

/// The record of calls that `op` has become.
Use useOf(const Declaration &declaration, mlir::Operation *op, int64_t calls, std::string fit);

/// Whether `first` takes fewer calls, or else fewer copies.
bool isCheaper(const Match &first, const Match &second);

} // namespace lockstep::intrinsics
