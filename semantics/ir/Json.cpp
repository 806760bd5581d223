#include "semantics/ir/Json.h"

#include "semantics/ir/Files.h"

using llvm::StringRef;

namespace lockstep {

/// The JSON parser recurses, so a text of nothing but brackets would exhaust the stack.
static bool isShallow(StringRef text) {
  constexpr int deepest = 64;
  int depth = 0;
  bool inString = false;
  for (size_t at = 0; at < text.size() && depth < deepest; ++at) {
    char c = text[at];
    if (c == '"')
      inString = !inString;
    else if (inString)
      at += c == '\\' ? 1 : 0;
    else if (c == '[' || c == '{')
      ++depth;
    else if (c == ']' || c == '}')
      --depth;
  }
  return depth < deepest;
}

llvm::Expected<llvm::json::Value> parseJson(StringRef text, StringRef path) {
  if (!isShallow(text))
    return makeProblem(ProblemKind::BadInput, "is damaged: it nests too deeply", path);
  auto value = llvm::json::parse(text);
  if (!value)
    return makeProblem(ProblemKind::BadInput, "is damaged: " + llvm::toString(value.takeError()),
                       path);
  return value;
}

llvm::Expected<llvm::json::Value> readJson(StringRef path) {
  auto file = mapFile(path);
  auto text = file ? decodeText((*file)->getBuffer(), path) : file.takeError();
  if (!text)
    return text.takeError();
  return parseJson(*text, path);
}

std::string asJsonText(const llvm::Twine &text) {
  std::string whole = text.str();
  return llvm::json::isUTF8(whole) ? whole : llvm::json::fixUTF8(whole);
}

} // namespace lockstep
