// What a mistyped name may have been meant as.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace lockstep {

/// `; did you mean 'a' or 'b'?`, with the nearest few of `known`. Empty if none is near.
std::string suggestNames(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> known);

} // namespace lockstep
