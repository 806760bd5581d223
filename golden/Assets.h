// The files of golden/assets, built into the library.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace lockstep {

/// `path` is that of one of them, such as `page/head.html`.
llvm::StringRef assetText(llvm::StringRef path);

} // namespace lockstep
