// Maps a program for the interpreter, so that a mapping can be checked before the chip exists.
#pragma once

#include "golden/judge/Lowering.h"

namespace lockstep {

/// Takes the steps up to the mapping onto the user's declarations, and no further.
llvm::Expected<Lowering> mapForInterpreter(const Case &source, const Deadline &deadline = {});

} // namespace lockstep
