// What is known of each pass of MLIR 22.
#pragma once

#include "compiler/Target.h"

namespace lockstep {

struct UpstreamPass {
  PassKind kind = PassKind::Reorders;
  bool reachesOutside = false; ///< It can touch files, run tools or load code.
};

/// Nothing for a pass that is not upstream's.
std::optional<UpstreamPass> findUpstreamPass(llvm::StringRef name);

} // namespace lockstep
