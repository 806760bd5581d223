// C++ source as it is written: indented lines, and names that cannot clash.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/Twine.h"

#include <string>

namespace lockstep::cxx {

class Code {
public:
  /// A directive stays in the first column.
  void line(const llvm::Twine &text = "");
  /// `head`, the items with commas and `tail`, on as many lines as they need.
  void list(const llvm::Twine &head, llvm::ArrayRef<std::string> items, const llvm::Twine &tail);

  /// Ends the line with a brace, and indents what follows.
  void open(const llvm::Twine &head);
  void openList(const llvm::Twine &head, llvm::ArrayRef<std::string> items);
  /// Closes the block of an `if`, and opens the other.
  void otherwise();
  void close(const llvm::Twine &tail = "");

  const std::string &text() const { return written; }

private:
  std::string written;
  size_t indent = 0;
};

/// The identifiers of a scope. A copy is an inner scope that hides nothing.
class Names {
public:
  /// `wanted` has only lower-case letters, digits and underscores. It is changed if it is taken, or
  /// if C++ or the headers of generated code have a use for it.
  std::string take(const llvm::Twine &wanted);

private:
  llvm::StringSet<> taken;
};

} // namespace lockstep::cxx
