// As much of JSON as the manifest needs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bench {

class Json {
public:
  static Json parse(const std::string &text);

  bool has(const std::string &key) const;
  const Json &operator[](const std::string &key) const;
  /// Of an array.
  const std::vector<Json> &items() const { return values; }
  /// A string's characters, with escapes left as they are; or how a number or a word is spelled.
  const std::string &text() const { return spelling; }
  int64_t integer() const;
  std::vector<int64_t> integers() const;

private:
  static Json read(const char *&at);

  std::string spelling;
  std::vector<std::string> keys;
  std::vector<Json> values;
};

} // namespace bench
