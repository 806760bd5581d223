#include "compiler/hardware/vitis/rules/Tokens.h"

#include "semantics/ir/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace lockstep::hardware::vitis {

static bool isWordLetter(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

bool Token::isName() const { return isWordLetter(text.front()) && !llvm::isDigit(text.front()); }

/// The length of the token, comment or blank at the front.
static size_t pieceLength(StringRef text) {
  if (isWordLetter(text.front()))
    return text.take_while(isWordLetter).size();
  if (text.starts_with("//"))
    return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*"))
    return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.front() == '"' || text.front() == '\'') {
    size_t end = 1;
    while (end < text.size() && text[end] != text.front() && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return end < text.size() && text[end] == text.front() ? end + 1 : 1;
  }
  return text.starts_with("::") || text.starts_with("\\\n") ? 2 : 1;
}

llvm::Error TokenFile::takeDirective(Tokens words) {
  if (words.size() < 3)
    return llvm::Error::success();
  const Token &subject = words[2];
  if (words[1] == "pragma" && subject.text.equals_insensitive("HLS")) {
    tokens.push_back({"#pragma", subject.file, subject.line});
    llvm::append_range(tokens, words.drop_front(3));
    tokens.push_back({";", subject.file, subject.line});
  } else if (words[1] == "define" && words.size() == 4) {
    macros[subject.text] = words[3];
    if (subject == "AP_INT_MAX_W" && !vendorInclude)
      widthLimit = words[3];
  } else if (words[1] == "include") {
    StringRef name = subject == "<" && words.size() > 3 ? words[3].text : subject.text.trim('"');
    if (!vendorInclude && (name.starts_with("ap_") || name.starts_with("hls_")))
      vendorInclude = subject;
    llvm::SmallString<128> path(joinPath(llvm::sys::path::parent_path(subject.file), name));
    llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
    // Other files hold a ROM's numbers, which may be millions.
    bool isHeader = subject != "<" && (name.ends_with(".h") || name.ends_with(".hpp"));
    if (isHeader && llvm::sys::fs::is_regular_file(path) && !llvm::is_contained(paths, path))
      return read(path);
  }
  return llvm::Error::success();
}

llvm::Error TokenFile::read(StringRef path) {
  if (llvm::Error error = readFile(path).moveInto(texts.emplace_back()))
    return error;
  StringRef file = paths.emplace_back(path);
  StringRef rest = texts.back()->getBuffer();
  std::vector<Token> directive;
  for (int line = 1; !rest.empty();) {
    StringRef piece = rest.take_front(pieceLength(rest));
    rest = rest.substr(piece.size());
    if (!piece.ltrim("\\ \t\r\n\f").empty() && !piece.starts_with("//") && !piece.starts_with("/*"))
      (piece == "#" || !directive.empty() ? directive : tokens).push_back({piece, file, line});
    line += static_cast<int>(piece.count('\n'));
    if (piece == "\n" || rest.empty())
      if (llvm::Error error = takeDirective(std::exchange(directive, {})))
        return error;
  }
  return llvm::Error::success();
}

static int depthChange(const Token &token, bool countsAngles) {
  if (token.text.size() != 1)
    return 0;
  if (StringRef(countsAngles ? "([{<" : "([{").contains(token.text))
    return 1;
  return StringRef(countsAngles ? ")]}>" : ")]}").contains(token.text) ? -1 : 0;
}

size_t bracketLength(Tokens tokens) {
  int depth = 0;
  for (auto [position, token] : llvm::enumerate(tokens)) {
    depth += depthChange(token, tokens.front() == "<");
    if (depth <= 0)
      return position + 1;
  }
  return tokens.size();
}

llvm::SmallVector<Tokens> bracketItems(Tokens tokens) {
  llvm::SmallVector<Tokens> items;
  size_t end = std::max<size_t>(bracketLength(tokens), 1) - 1;
  int depth = 0;
  for (size_t first = 1, next = 1; next <= end; ++next) {
    if (next < end && (depth > 0 || tokens[next] != ",")) {
      depth += depthChange(tokens[next], /*countsAngles=*/true);
      continue;
    }
    if (next > first)
      items.push_back(tokens.slice(first, next - first));
    first = next + 1;
  }
  return items;
}

} // namespace lockstep::hardware::vitis
