// JSON from users' files, and users' text in JSON.
#pragma once

#include "semantics/ir/Problem.h"

#include "llvm/Support/JSON.h"

namespace lockstep {

/// Fails as bad input at `path`.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef text, llvm::StringRef path);

/// The same for a file, in any encoding that `decodeText` takes.
llvm::Expected<llvm::json::Value> readJson(llvm::StringRef path);

/// Names and paths need not be UTF-8, and JSON must be.
std::string asJsonText(const llvm::Twine &text);

} // namespace lockstep
