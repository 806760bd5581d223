// The pragmas in a kernel's source that decide its timing. A C++ compiler drops them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace bench {

class Pragmas {
public:
  Pragmas(const std::string &path, const std::string &source);

  /// Without a pragma, the depth in the stream's type; if that is zero, two, as in Vitis.
  int64_t depthOf(const std::string &variable, int declared = 0) const;
  /// Of the last pipeline pragma between the two lines. Empty if there is none, or it is `off`.
  std::optional<int64_t> intervalBetween(int firstLine, int lastLine) const;

private:
  std::map<std::string, int64_t> depths;
  std::map<int, std::optional<int64_t>> intervals;
};

} // namespace bench
