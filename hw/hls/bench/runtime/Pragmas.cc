#include "Pragmas.h"

#include "Fault.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <utility>
#include <vector>

namespace bench {

using Words = std::vector<std::string>;

/// Joins each line that ends in a backslash to the next. Later lines keep their numbers.
static std::string joinLines(const std::string &source) {
  std::string joined;
  size_t heldBack = 0;
  for (char c : source) {
    if (c == '\r')
      continue;
    if (c != '\n') {
      joined += c;
    } else if (!joined.empty() && joined.back() == '\\') {
      joined.pop_back();
      ++heldBack;
    } else {
      joined.append(1 + std::exchange(heldBack, 0), '\n');
    }
  }
  return joined;
}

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
  int conditions = 0;
  for (const Words &words : wordsByLine(joinLines(source))) {
    ++line;
    if (words.size() < 2 || words[0] != "#")
      continue;
    conditions += words[1].compare(0, 2, "if") == 0 ? 1 : words[1] == "endif" ? -1 : 0;
    if (words.size() < 4 || words[1] != "pragma" || !isKeyword(words[2], "hls"))
      continue;
    const bool isStream = isKeyword(words[3], "stream");
    if (!isStream && !isKeyword(words[3], "pipeline"))
      continue;
    if (conditions > 0)
      throw Fault(
          path + ":" + std::to_string(line) +
          ": the model cannot tell whether a pragma under '#if' counts; remove one or the other");
    if (isStream) {
      if (optionOf(words, "depth"))
        depths[optionOf(words, "variable").value_or("")] = countOf(words, "depth", "");
    } else if (const auto off = optionOf(words, "off"); off && !isKeyword(*off, "false")) {
      intervals[line] = std::nullopt;
    } else {
      intervals[line] = countOf(words, "ii", "1");
    }
  }
}

int64_t Pragmas::depthOf(const std::string &variable, int declared) const {
  auto found = depths.find(variable);
  return found != depths.end() ? found->second : declared > 0 ? declared : 2;
}

std::optional<int64_t> Pragmas::intervalBetween(int firstLine, int lastLine) const {
  auto after = intervals.lower_bound(lastLine);
  if (after == intervals.begin() || (--after)->first < firstLine)
    return std::nullopt;
  return after->second;
}

} // namespace bench
