// Takes files of declarations along into a folder. It parses no MLIR, so it is safe after a crash.
#pragma once

#include "semantics/ir/Problem.h"

#include <vector>

namespace lockstep {

/// Where a reproducer or a compiled folder has the copies.
inline constexpr llvm::StringLiteral declarationsFolder = "declarations";

/// Copies `files`, the sources that they name by relative paths, and what those include, to `inner`
/// in `folder`. Gives the names that `files` have within `folder`.
llvm::Expected<std::vector<std::string>>
copyWithSources(llvm::ArrayRef<std::string> files, llvm::StringRef folder,
                llvm::StringRef inner = declarationsFolder);

} // namespace lockstep
