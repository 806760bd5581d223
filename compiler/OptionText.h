// A user's names and paths, as a pass reads them from its options.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace lockstep {

/// The text that `quoteOption` was given, from the value that the pass got.
std::string unquoteOption(llvm::StringRef value);

} // namespace lockstep
