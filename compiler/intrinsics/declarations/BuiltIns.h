// The instructions that Lockstep declares itself, as a user would.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace lockstep::intrinsics {

/// Those of a processor of the path `target`. `has` says whether it has a feature.
std::vector<std::string> builtInFamilies(llvm::StringRef target,
                                         llvm::function_ref<bool(llvm::StringRef)> has);

/// The family of a built-in declaration, by its name. Empty if it has none.
std::string familyOf(llvm::StringRef name);

/// A file of declarations. Empty if there is no such family.
std::string builtInText(llvm::StringRef family);

} // namespace lockstep::intrinsics
