// Keeps simulators that have been built, so that the same design is built only once.
#pragma once

#include "semantics/ir/Problem.h"

#include <string>
#include <vector>

namespace lockstep {

/// All that decides what a build makes.
struct BuildRecipe {
  std::vector<std::string> tools;     ///< Paths of programs, told apart by their size and age.
  std::vector<std::string> arguments; ///< With no path that differs from build to build.
  /// Every file under these counts, but the `.hex` files, which a simulator reads when it runs.
  std::vector<std::string> folders;
};

/// Copies to `program` what the same recipe made before, or else calls `build` to make it there.
/// The cache is in `LOCKSTEP_CACHE`, unless that is `off`, or else in the user's cache folder. One
/// that cannot be used only costs time.
llvm::Error buildOnce(const BuildRecipe &recipe, llvm::StringRef program,
                      llvm::function_ref<llvm::Error()> build);

} // namespace lockstep
