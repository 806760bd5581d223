// Writes a match as loops on buffers that call stand-ins.
#pragma once

#include "compiler/intrinsics/matching/Match.h"

namespace lockstep::intrinsics {

const Emitter &callEmitter();

} // namespace lockstep::intrinsics
