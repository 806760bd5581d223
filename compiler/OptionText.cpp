#include "compiler/OptionText.h"

#include "compiler/Target.h"

#include "llvm/ADT/StringExtras.h"

namespace lockstep {

static constexpr llvm::StringLiteral hexMark = "lockstep-hex:";

std::string quoteOption(llvm::StringRef text) {
  // Pass options have no escapes, only two kinds of quotes, and braces count even within those.
  char quote = text.contains('"') ? '\'' : '"';
  if (text.contains(quote) || text.contains('{') || text.contains('}') || text != text.trim() ||
      text.starts_with(hexMark))
    return hexMark.str() + llvm::toHex(text);
  return quote + text.str() + quote;
}

std::string unquoteOption(llvm::StringRef value) {
  std::string text;
  return value.starts_with(hexMark) && llvm::tryGetFromHex(value.drop_front(hexMark.size()), text)
             ? text
             : value.str();
}

} // namespace lockstep
