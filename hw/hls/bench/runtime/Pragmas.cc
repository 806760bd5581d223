#include "Pragmas.h"

#include "Fault.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <vector>

namespace bench {

using Words = std::vector<std::string>;

/// The words of each line, without comments. A `#` is a word, and an `=` only parts two.
static std::vector<Words> wordsByLine(const std::string &source) {
  std::vector<Words> lines(1);
  auto isAt = [&](size_t at, const char *mark) { return source.compare(at, 2, mark) == 0; };
  auto isLetter = [](unsigned char c) { return std::isspace(c) == 0 && c != '=' && c != '#'; };
  bool inWord = false;
  size_t commentEnd = 0;
  for (size_t at = 0; at < source.size(); ++at) {
    if (at >= commentEnd && isAt(at, "//"))
      commentEnd = source.find('\n', at);
    else if (at >= commentEnd && isAt(at, "/*"))
      commentEnd = std::min(source.find("*/", at + 2), source.size()) + 2;
    const char c = at < commentEnd && source[at] != '\n' ? ' ' : source[at];
    if (c == '\n')
      lines.emplace_back();
    else if (inWord && isLetter(c))
      lines.back().back() += c;
    else if (isLetter(c) || c == '#')
      lines.back().emplace_back(1, c);
    inWord = isLetter(c);
  }
  return lines;
}

static bool isKeyword(const std::string &word, const std::string &keyword) {
  return std::equal(word.begin(), word.end(), keyword.begin(), keyword.end(),
                    [](unsigned char given, char wanted) { return std::tolower(given) == wanted; });
}

/// The word after `key`, which is empty at the line's end.
static std::optional<std::string> optionOf(const Words &words, const std::string &key) {
  for (size_t at = 4; at < words.size(); ++at)
    if (isKeyword(words[at], key) && !isKeyword(words[at - 1], "variable"))
      return at + 1 < words.size() ? words[at + 1] : "";
  return std::nullopt;
}

Pragmas::Pragmas(const std::string &path, const std::string &source) {
  int line = 0;
  auto countOf = [&](const Words &words, const std::string &key, const char *otherwise) {
    const std::string given = optionOf(words, key).value_or(otherwise);
    char *end = nullptr;
    const int64_t count = std::strtoll(given.c_str(), &end, 10);
    if (*end != '\0' || count < 1 || count > INT32_MAX)
      throw Fault(path + ":" + std::to_string(line) + ": " + quoted(key) +
                  " needs a positive number, found " + quoted(given));
    return count;
  };
  for (const Words &words : wordsByLine(source)) {
    ++line;
    if (words.size() < 4 || words[0] != "#" || words[1] != "pragma" || !isKeyword(words[2], "hls"))
      continue;
    if (isKeyword(words[3], "stream"))
      depths[optionOf(words, "variable").value_or("")] = countOf(words, "depth", "2");
    else if (isKeyword(words[3], "pipeline") && optionOf(words, "off"))
      intervals[line] = std::nullopt;
    else if (isKeyword(words[3], "pipeline"))
      intervals[line] = countOf(words, "ii", "1");
  }
}

int64_t Pragmas::depthOf(const std::string &variable) const {
  auto found = depths.find(variable);
  return found == depths.end() ? 2 : found->second;
}

std::optional<int64_t> Pragmas::intervalBetween(int firstLine, int lastLine) const {
  auto after = intervals.lower_bound(lastLine);
  if (after == intervals.begin() || (--after)->first < firstLine)
    return std::nullopt;
  return after->second;
}

} // namespace bench
