// JSON from users' files.
#pragma once

#include "semantics/ir/Problem.h"

#include "llvm/Support/JSON.h"

namespace lockstep {

/// Fails as bad input at `path`.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef text, llvm::StringRef path);

/// The same for a file, in any encoding that `decodeText` takes.
llvm::Expected<llvm::json::Value> readJson(llvm::StringRef path);

} // namespace lockstep
