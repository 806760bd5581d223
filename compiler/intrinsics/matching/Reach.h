// How the tiles of a binding lie in its source.
#pragma once

#include "compiler/intrinsics/matching/Match.h"

namespace lockstep::intrinsics {

/// The indices that all calls touch along one dimension of the source.
Interval reachOf(const Match &match, const Binding &binding, unsigned dimension);

/// Whether the axis runs past the end of a reduction, so that it must hold the filler there.
bool isMasked(const Match &match, const Axis &axis);

/// Whether some element of some tile is the filler.
bool needsFiller(const Match &match, const Binding &binding);

/// Of an axis, in elements of a row-major source.
int64_t strideOf(const Binding &binding, const Axis &axis);

/// Whether neighbours along the last axis that moves are apart in the source.
bool isScattered(const Binding &binding);

/// Whether the tile changes from one iteration of the op's outer `loop` to the next.
bool movesWith(const Binding &binding, unsigned loop);

/// How many calls take each tile.
int64_t reuseOf(const Match &match, const Binding &binding);

} // namespace lockstep::intrinsics
