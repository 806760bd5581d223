// Users' intrinsics on a GPU: a thread calls one for each element.
#pragma once

#include "compiler/intrinsics/matching/Match.h"

namespace lockstep::cuda {

const intrinsics::Emitter &scalarCallEmitter();

} // namespace lockstep::cuda
