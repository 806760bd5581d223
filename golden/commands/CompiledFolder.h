// Writes the folder that `compile` gives a user, who may keep other files in it.
#pragma once

#include "golden/judge/Lowering.h"

namespace lockstep {

/// What an earlier compilation left in the output folder goes. Nothing else is touched: where that
/// would be needed, nothing is written. If `lowering` failed, `--keep` still writes its forms.
llvm::Error writeCompiledFolder(const Case &source, const Target &target, const Lowering &lowering);

} // namespace lockstep
