// HLS C++ as a list of words.
#pragma once

#include "semantics/ir/Problem.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

#include <deque>

namespace lockstep::hardware::vitis {

struct Token {
  llvm::StringRef text;
  llvm::StringRef file;
  int line = 0;

  bool operator==(llvm::StringRef other) const { return text == other; }
  bool isName() const;
  std::string place() const { return file.str() + ":" + std::to_string(line); }
};

using Tokens = llvm::ArrayRef<Token>;

/// A file with the headers that it includes in quotes. `::` and `#pragma` are one token, and every
/// other sign is its own. An HLS pragma ends in a `;`, and other directives leave no token.
class TokenFile {
public:
  llvm::Error read(llvm::StringRef path);

  std::vector<Token> tokens;
  /// The macros that stand for one token.
  llvm::StringMap<Token> macros;
  /// Where a header of the vendor's is first included. After that, `AP_INT_MAX_W` has no effect.
  std::optional<Token> vendorInclude;
  /// `AP_INT_MAX_W`'s value at that point.
  std::optional<Token> widthLimit;

private:
  llvm::Error takeDirective(Tokens words);

  std::deque<std::string> paths;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> texts;
};

/// How many tokens the bracket at the front takes with its contents; all, if it is never closed.
/// Angles count only if the first token is one.
size_t bracketLength(Tokens tokens);

/// What the bracket at the front holds, cut at its own commas.
llvm::SmallVector<Tokens> bracketItems(Tokens tokens);

} // namespace lockstep::hardware::vitis
